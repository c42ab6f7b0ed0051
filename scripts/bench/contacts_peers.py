"""Times a peer on models/contacts.yaml, on one core: WAY EDGES PEOPLE SEED.

It prints a line of JSON: the processor seconds, and the outcome of each replica. Building the graph
does not count. Nor does the setting up of each of FastGEMF's replicas.
"""

import json
import random
import sys
import time

import EoN
import fastgemf
import networkx as nx
import numpy as np

BETA, GAMMA, END, SECONDS = 0.06, 0.2, 100, 5


def by_eon(graph: nx.Graph) -> tuple[float, int]:
    cases = random.sample(range(len(graph)), len(graph) // 1000)
    started = time.process_time()
    *_, recovered = EoN.fast_SIR(graph, BETA, GAMMA, initial_infecteds=cases, tmax=END)
    return time.process_time() - started, int(recovered[-1])


def by_fastgemf(graph: nx.Graph, clocks: str) -> tuple[float, int]:
    schema = (
        fastgemf.ModelSchema("SIR")
        .define_compartment(["S", "I", "R"])
        .add_network_layer("contacts")
        .add_node_transition("recovery", "I", "R", "gamma")
        .add_edge_interaction("infection", "S", "I", "I", "contacts", "beta")
    )
    model = (
        fastgemf.ModelConfiguration(schema)
        .add_parameter(beta=BETA, gamma=GAMMA)
        .get_networks(contacts=nx.to_scipy_sparse_array(graph))
    )
    start = np.zeros(len(graph), int)
    start[random.sample(range(len(graph)), len(graph) // 1000)] = 1
    simulation = fastgemf.Simulation(model, clocks, {"exact": start}, {"time": END})
    started = time.process_time()
    while not simulation.stop_condition():
        simulation.forward()
    seconds = time.process_time() - started
    _, counts = simulation.get_results()
    return seconds, int(counts[2, -1])


def main() -> None:
    way, edges, people, seed = sys.argv[1:]
    random.seed(int(seed))
    graph = nx.empty_graph(int(people))
    graph.add_edges_from((np.loadtxt(edges, int, delimiter=",", skiprows=1) - 1).tolist())
    counted, figures = 0.0, []
    while counted < SECONDS:
        seconds, size = by_eon(graph) if way == "fast_SIR" else by_fastgemf(graph, way)
        counted += seconds
        figures.append({"final_size": size})
    print(json.dumps([counted, figures]))


main()
