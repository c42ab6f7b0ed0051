"""Builds the model file."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import libsbml

from sbml_import import events
from sbml_import.document import RefusedError, Sbml, describe
from sbml_import.formula import (
    ONE,
    ZERO,
    Binding,
    Formula,
    call,
    convert,
    infix,
    negation,
    number,
    product,
)
from sbml_import.net_rates import Network, Reaction
from sbml_import.symbols import RESERVED, Symbols, is_species, local_parameters
from sbml_import.values import value_of

SECTIONS = (
    "parameters",
    "variables",
    "compartments",
    "continuous",
    "define",
    "transitions",
    "events",
    "outputs",
)
UNITS_IN_SECONDS = {1: "s", 60: "minute", 3600: "hour", 86400: "day", 604800: "week"}
SEED_SHARE = 0.01

Tree = dict[str, "str | Tree"]


@dataclass(frozen=True)
class Options:
    source: str
    end: float
    step: float
    population: float | None


def _is_whole(value: float) -> bool:
    return math.isfinite(value) and value >= 0 and abs(value - round(value)) <= 1e-9 * value


def _literal(formula: Formula) -> float | None:
    try:
        # float() also reads the names "inf" and "nan".
        return None if formula.text[0].isalpha() else float(formula.text)
    except ValueError:
        return None


class Translator:
    def __init__(self, model: Sbml, population: float | None) -> None:
        self.model = model
        self.symbols = Symbols(model, scaled=population is not None)
        self.sections: dict[str, Tree] = {section: {} for section in SECTIONS}
        self.reasons: list[str] = []
        self.counted: set[str] = set()
        self.footprints: list[events.Footprint] = []
        self.starts: dict[str, Formula] = {}
        self.rules: dict[str, Formula] = {}
        self.reactions: dict[str, Reaction] = {}
        self.rounded: list[tuple[Sbml, Formula]] = []
        if population is not None:
            self.declare("parameters", self.symbols.population.text, number(population))

    def declare(self, section: str, name: str, value: Formula) -> None:
        self.starts[name] = value
        self.sections[section][name] = value.text

    def add_each(self, elements: Iterable[Sbml], add: Callable[[Sbml], None]) -> None:
        for element in elements:
            try:
                add(element)
            except RefusedError as refused:
                self.reasons.append(f"{describe(element)} {refused}")

    def whole(self, count: Formula, element: Sbml) -> Formula:
        population = self.symbols.population
        if population != ONE:
            self.rounded.append((element, count))
            rounded = count if count == ZERO else call("round", count)
            # A seed stays one if the user makes the population smaller later.
            is_seed = 0 < value_of(count, {population.text: 1}) < SEED_SHARE
            return call("max", rounded, ONE) if is_seed else rounded
        value = _literal(count)
        if value is not None and not _is_whole(value):
            raise RefusedError(
                f"has the count {count.text}, which is not a whole number of individuals; "
                "if the states are fractions, give --population"
            )
        return count

    def multiplied_out(self, species: Sbml) -> Formula | None:
        """A plain concentration times a plain size, as a number that can be checked."""
        size = self.model.getCompartment(species.getCompartment())
        computed = {species.getId(), size.getId()} & {*self.symbols.starts, *self.symbols.rules}
        if computed or not species.isSetInitialConcentration():
            return None
        return number(species.getInitialConcentration() * size.getSize())

    def add_quantity(self, element: Sbml) -> None:
        symbols, sid = self.symbols, element.getId()
        unsized = element.getTypeCode() == libsbml.SBML_COMPARTMENT and not element.isSetSize()
        unused = unsized and sid not in symbols.starts and sid not in symbols.assigned
        if sid in symbols.rules or symbols.is_unit_size(sid) or unused:
            return
        value = symbols.initial(sid)
        if is_species(element) and symbols.population == ONE:
            value = self.multiplied_out(element) or value
        if sid in symbols.continuous:
            self.starts[symbols.names[sid]] = value
            return
        section = "variables" if sid in symbols.assigned else "parameters"
        if is_species(element):
            resized = symbols.varies(element.getCompartment())
            if element.getConstant() and symbols.is_concentration(element) and resized:
                raise RefusedError("is a constant concentration in a volume that changes")
            # A species that no reaction changes may hold any real amount.
            fixed = element.getBoundaryCondition() or element.getConstant()
            literal = _literal(value)
            if not fixed or (
                section == "parameters" and literal is not None and _is_whole(literal)
            ):
                self.counted.add(sid)
                section, value = "compartments", self.whole(value, element)
        self.declare(section, symbols.names[sid], value)

    def side(self, references: Iterable[Sbml], are_products: bool) -> tuple[Counter[str], str]:
        """The counts at the start, and the text. Only a product's count can be a formula."""
        symbols = self.symbols
        plain: Counter[str] = Counter()
        computed: Counter[str] = Counter()
        members = []
        for reference in references:
            sid = reference.getSpecies()
            if self.model.getSpecies(sid).getBoundaryCondition():
                continue
            name = symbols.names[sid]
            count = value_of(symbols.stoichiometry(reference, symbols.at_start), self.starts)
            if not _is_whole(count):
                raise RefusedError(
                    f"has the stoichiometry {count:g} for '{sid}', which is not a count"
                )
            if not are_products and not symbols.is_fixed(reference):
                raise RefusedError(f"takes a number of '{sid}' that changes during the run")
            formula = symbols.stoichiometry(reference, symbols.running) if are_products else ONE
            if _literal(formula) is None:
                members.append(f"{formula.operand(Binding.POWER)} {name}")
                computed[name] += round(count)
            else:
                plain[name] += round(count)
        members = [name if n == 1 else f"{n} {name}" for name, n in (+plain).items()] + members
        return plain + computed, " + ".join(members)

    def add_reaction(self, reaction: Sbml) -> None:
        symbols, sid = self.symbols, reaction.getId()
        for local in local_parameters(reaction):
            value = local.getValue() if local.isSetValue() else math.nan
            self.declare("parameters", symbols.local_names[sid, local.getId()], number(value))
        rate = product([symbols.population, symbols.rate(reaction, symbols.running)])
        reactants, source = self.side(reaction.getListOfReactants(), are_products=False)
        products, target = self.side(reaction.getListOfProducts(), are_products=True)
        if sorted(source.split(" + ")) != sorted(target.split(" + ")):
            self.reactions[sid] = Reaction(rate, reactants, products, reaction.getReversible())
            sides = {"from": source, "to": target}
            transition: Tree = {key: side for key, side in sides.items() if side}
            name = symbols.fresh(sid) if sid in RESERVED else sid
            self.sections["transitions"][name] = transition | {"rate": rate.text}

    def condition(self, event: Sbml, name: str) -> str:
        """With initialValue true, a trigger that holds at the start has to turn false first."""
        symbols, trigger = self.symbols, events.trigger_of(event)
        holds = convert(trigger, symbols.running, self.model)
        if event.getLevel() >= 3 and not event.getTrigger().getInitialValue():
            return holds.text
        armed = symbols.fresh(f"{name}_armed")
        at_start = convert(trigger, symbols.at_start, self.model)
        self.sections["variables"][armed] = call("if", at_start, ZERO, ONE).text
        self.sections["events"][symbols.fresh(f"arm_{name}")] = {
            "when": negation(holds).text,
            "once": "true",
            "set": {armed: "1"},
        }
        return infix("and", Binding.LOGIC, [Formula(f"{armed} == 1"), holds]).text

    def add_event(self, event: Sbml) -> None:
        symbols = self.symbols
        name = symbols.fresh(event.getId() or f"event_{len(self.footprints) + 1}")
        footprint = events.footprint(event, name, symbols)
        events.check_independent(footprint, self.footprints)
        self.footprints.append(footprint)
        changes: Tree = {}
        for assignment in event.getListOfEventAssignments():
            sid = assignment.getVariable()
            value = symbols.stored(sid, assignment.getMath(), symbols.running)
            changes[symbols.names[sid]] = (
                self.whole(value, event) if sid in self.counted else value
            ).text
        if changes and footprint.time is not None:
            self.sections["events"][name] = {"at": number(footprint.time).text, "set": changes}
        elif changes:
            self.sections["events"][name] = {"when": self.condition(event, name), "set": changes}

    def add_rate_rule(self, rule: Sbml) -> None:
        symbols, sid = self.symbols, rule.getVariable()
        element = symbols.quantities[sid]
        is_concentration = is_species(element) and symbols.is_concentration(element)
        if is_concentration and symbols.drifts(element.getCompartment()):
            raise RefusedError("changes a concentration in a volume that changes too")
        name = symbols.names[sid]
        self.sections["continuous"][name] = {
            "initial": self.starts.get(name, ZERO).text,  # one without a value has been refused
            "change": symbols.stored(sid, rule.getMath(), symbols.running).text,
        }

    def add_rule(self, rule: Sbml) -> None:
        symbols, sid = self.symbols, rule.getVariable()
        if rule.isRate():
            self.add_rate_rule(rule)
            return
        value = symbols.stored(sid, rule.getMath(), symbols.running)
        self.rules[sid] = value
        self.sections["outputs"][symbols.names[sid]] = value.text

    def check_net_rates(self) -> None:
        symbols = self.symbols
        sizes = {symbols.names[size.getId()] for size in self.model.getListOfCompartments()}
        network = Network(
            list(self.reactions.values()),
            {symbols.names[sid] for sid in self.counted},
            self.starts,
            {name: self.rules[sid] for sid, name in symbols.defined.items()},
            sizes | {symbols.population.text},
        )
        states = network.states()
        for sid, reaction in self.reactions.items():
            if network.is_net(reaction, states):
                self.reasons.append(
                    f"reaction {sid!r} {'is reversible with' if reaction.reversible else 'has'} "
                    "a net rate; split it into two one-way reactions, or else write its law as a "
                    'product and set reversible="false"'
                )

    def check_seeds(self) -> None:
        """An event is judged by what it brings into a model with nobody in it."""
        known = self.starts | {self.symbols.names[sid]: ZERO for sid in self.counted}
        population = value_of(self.symbols.population, known)
        for element, formula in self.rounded:
            count = value_of(formula, known)
            # Less than this is what arithmetic leaves of a 0.
            if 1e-15 * population < count < 0.5:
                self.reasons.append(
                    f"{describe(element)} has a count of {count:.3g}, which would be rounded to 0; "
                    f"it is one individual with --population {population / count:.6g}"
                )

    def run(self) -> dict[str, Tree]:
        self.add_each(self.symbols.quantities.values(), self.add_quantity)
        self.add_each(self.model.getListOfReactions(), self.add_reaction)
        self.add_each(self.model.getListOfEvents(), self.add_event)
        self.add_each(self.model.getListOfRules(), self.add_rule)
        if not self.reasons and self.reactions:
            self.check_net_rates()
            self.check_seeds()
        if self.reasons or not (self.sections["transitions"] or self.sections["continuous"]):
            raise RefusedError(*self.reasons or ["no reaction changes any species"])
        outputs = self.sections["outputs"]
        for sid, name in self.symbols.defined.items():
            self.sections["define"][name] = outputs[self.symbols.names[sid]]
            outputs[self.symbols.names[sid]] = name
        return {name: section for name, section in self.sections.items() if section}


def _time_unit(model: Sbml) -> str | None:
    definition = model.getUnitDefinition(model.getTimeUnits() or "time")
    if not definition or definition.getNumUnits() != 1 or not definition.getUnit(0).isSecond():
        return None
    unit = definition.getUnit(0)
    return UNITS_IN_SECONDS.get(unit.getMultiplier() * 10 ** unit.getScale())


def _quoted(text: str) -> str:
    return json.dumps("".join(c if c.isprintable() else " " for c in text), ensure_ascii=False)


def _lines(tree: Tree, indent: str = "") -> list[str]:
    """Formulas hold nothing that YAML's block style would need quoted."""
    lines = []
    for key, value in tree.items():
        if isinstance(value, str):
            lines.append(f"{indent}{key}: {value}")
        else:
            lines += [f"{indent}{key}:", *_lines(value, indent + "  ")]
    return lines


def translate(document: Sbml, options: Options) -> str:
    model = document.getModel()
    time: Tree = {"end": number(options.end).text, "step": number(options.step).text}
    if unit := _time_unit(model):
        time["unit"] = unit
    tree: Tree = {"name": model.getId() or "imported"}
    if model.getName():
        tree["description"] = _quoted(model.getName())
    tree["time"] = time
    tree.update(Translator(model, options.population).run())
    notes = [f"# Imported from {_quoted(options.source)}. Species are counts of individuals."]
    if model.getNumConstraints():
        notes.append("# Its constraints, which do not affect the dynamics, are not checked.")
    return "\n".join([*notes, *_lines(tree), ""])
