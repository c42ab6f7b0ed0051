// Products are multiplied out from the leaves up. The result equals the expression but for
// rounding. A search that gives up leaves a larger part whole, which is never wrong.
#include "expr/separate.h"

#include "expr/build.h"

// Definitions that each read the one before twice would take for ever to multiply out.
enum { MOST_VISITS = 1000000, MOST_CROSSED = 64, DEEPEST_FACTOR = 10 };

typedef struct {
    Separation rules;
    int visits;
} Walk;

static Products split(Walk *walk, NodeId id);

static Products only(const Walk *walk, Product product) {
    Products products = {0};
    VECTOR_PUSH(walk->rules.graph->arena, products, product);
    return products;
}

static Products whole(const Walk *walk, NodeId id) {
    return only(walk, (Product){NODE_ONE, id, NODE_ONE});
}

static bool reads_linear(const Walk *walk, NodeId id) {
    return graph_depends(walk->rules.graph, id, walk->rules.linear);
}

// As one product that is linear in nothing.
static Products fold(Walk *walk, NodeId id) {
    Graph *graph = walk->rules.graph;
    const Products products = split(walk, id);
    if (products.count != 1) {
        return whole(walk, id);
    }
    const Product product = products.items[0];
    return only(walk, (Product){product.common, MULTIPLY(product.own, product.linear), NODE_ONE});
}

static Products split_product(Walk *walk, NodeId a, NodeId b) {
    Graph *graph = walk->rules.graph;
    const bool both = reads_linear(walk, a) && reads_linear(walk, b);
    Products left = (both ? fold : split)(walk, a);
    Products right = (both ? fold : split)(walk, b);
    if (left.count > 1 && right.count > 1 && left.count * right.count > MOST_CROSSED) {
        left = reads_linear(walk, a) ? left : whole(walk, a);
        right = reads_linear(walk, b) ? right : whole(walk, b);
    }
    Products products = {0};
    for (size_t i = 0; i < left.count; i++) {
        for (size_t k = 0; k < right.count; k++) {
            const Product x = left.items[i], y = right.items[k];
            VECTOR_PUSH(graph->arena, products,
                        (Product){MULTIPLY(x.common, y.common), MULTIPLY(x.own, y.own),
                                  MULTIPLY(x.linear, y.linear)});
        }
    }
    return products;
}

// The factor that a divisor or a condition goes into.
static NodeId *factor_for(const Walk *walk, Product *product, NodeId id) {
    return graph_depends(walk->rules.graph, id, walk->rules.own) ? &product->own : &product->common;
}

static Products split_quotient(Walk *walk, NodeId a, NodeId b) {
    Graph *graph = walk->rules.graph;
    const Products products = (reads_linear(walk, b) ? fold : split)(walk, a);
    for (size_t i = 0; i < products.count; i++) {
        NodeId *factor = factor_for(walk, &products.items[i], b);
        *factor = DIVIDE(*factor, b);
    }
    return products;
}

static Products split_choice(Walk *walk, NodeId id) {
    Graph *graph = walk->rules.graph;
    const NodeId condition = graph_operand(graph, id, 0);
    const bool folds = reads_linear(walk, condition);
    Products products = {0};
    for (int side = 1; side <= 2; side++) {
        const Products branch = (folds ? fold : split)(walk, graph_operand(graph, id, side));
        for (size_t i = 0; i < branch.count; i++) {
            Product product = branch.items[i];
            NodeId *factor = factor_for(walk, &product, condition);
            *factor =
                side == 1 ? IF(condition, *factor, NODE_ZERO) : IF(condition, NODE_ZERO, *factor);
            VECTOR_PUSH(graph->arena, products, product);
        }
    }
    return products;
}

static Products split_sum(Walk *walk, NodeId id) {
    Graph *graph = walk->rules.graph;
    const Node node = *graph_node(graph, id);
    Products products = {0};
    for (int i = 0; i < node.count; i += node.op == OP_DOT ? 2 : 1) {
        const NodeId operand = graph_operand(graph, id, i);
        const Products part = node.op == OP_DOT
                                  ? split_product(walk, operand, graph_operand(graph, id, i + 1))
                                  : split(walk, operand);
        const bool negated = node.op == OP_NEGATE || (node.op == OP_SUBTRACT && i == 1);
        for (size_t k = 0; k < part.count; k++) {
            Product product = part.items[k];
            product.common = negated ? NEGATE(product.common) : product.common;
            VECTOR_PUSH(graph->arena, products, product);
        }
    }
    return products;
}

static Products split(Walk *walk, NodeId id) {
    Graph *graph = walk->rules.graph;
    const Op op = graph_node(graph, id)->op;
    if (!graph_depends(graph, id, walk->rules.own)) {
        return only(walk, (Product){id, NODE_ONE, NODE_ONE});
    }
    if (reads_linear(walk, id) && (op == OP_CELL || graph_has(graph, id, TRAIT_HEADCOUNT))) {
        return only(walk, (Product){NODE_ONE, NODE_ONE, id});
    }
    if (++walk->visits > MOST_VISITS) {
        return whole(walk, id);
    }
    if (op == OP_MULTIPLY || op == OP_DIVIDE) {
        return (op == OP_MULTIPLY ? split_product : split_quotient)(
            walk, graph_operand(graph, id, 0), graph_operand(graph, id, 1));
    }
    // What stays as it is during a run costs least as one factor.
    const unsigned changing = walk->rules.linear | DEPENDS_EPOCH | DEPENDS_STATE | DEPENDS_TIME;
    if (!graph_depends(graph, id, changing)) {
        return whole(walk, id);
    }
    if (op == OP_IF) {
        return split_choice(walk, id);
    }
    const bool is_difference = op == OP_SUBTRACT || op == OP_NEGATE;
    return op == OP_ADD || op == OP_SUM || op == OP_DOT || (is_difference && walk->rules.subtracts)
               ? split_sum(walk, id)
               : whole(walk, id);
}

Products separate(const Separation *separation, NodeId id) {
    Graph *graph = separation->graph;
    const Products products = split(&(Walk){*separation, 0}, id);
    Arena scratch = {0};
    Map places = {.arena = &scratch};
    Products merged = {0};
    for (size_t i = 0; i < products.count; i++) {
        const Product product = products.items[i];
        const NodeId key[] = {product.own, product.linear};
        const int place = map_get(&places, key, sizeof key);
        if (place != MAP_ABSENT && merged.items) {
            merged.items[place].common = ADD(merged.items[place].common, product.common);
        } else if (product.common != NODE_ZERO && product.own != NODE_ZERO) {
            map_put(&places, key, sizeof key, (int)merged.count);
            VECTOR_PUSH(graph->arena, merged, product);
        }
    }
    arena_free(&scratch);
    return merged;
}

static NodeId cancel(Graph *graph, NodeId id, NodeId count, int depth) {
    if (id == count || id == NODE_ZERO) {
        return id == count ? NODE_ONE : NODE_ZERO;
    }
    const Op op = graph_node(graph, id)->op;
    if (depth == 0 ||
        (op != OP_MULTIPLY && op != OP_DIVIDE && op != OP_ADD && op != OP_ABS && op != OP_IF)) {
        return NODE_NONE;
    }
    const NodeId first = graph_operand(graph, id, 0);
    if (op == OP_IF) {
        const NodeId chosen = cancel(graph, graph_operand(graph, id, 1), count, depth - 1);
        return IF(first, chosen, cancel(graph, graph_operand(graph, id, 2), count, depth - 1));
    }
    const NodeId left = cancel(graph, first, count, depth - 1);
    if (op == OP_ABS) {
        return UNARY(OP_ABS, left);
    }
    const NodeId second = graph_operand(graph, id, 1);
    if (op == OP_ADD) {
        return ADD(left, cancel(graph, second, count, depth - 1));
    }
    if (left != NODE_NONE || op == OP_DIVIDE) {
        return graph_binary(graph, op, left, second);
    }
    return MULTIPLY(first, cancel(graph, second, count, depth - 1));
}

NodeId separate_factor(Graph *graph, NodeId id, NodeId count) {
    return cancel(graph, id, count, DEEPEST_FACTOR);
}
