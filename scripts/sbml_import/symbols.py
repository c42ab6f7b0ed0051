"""What each SBML identifier is called in the model file, and what it means in a formula.

A species is stored as a count: its amount, times the population if one is given. SBML's formulas
see the amount, or the concentration, so each reading divides by the species' scale.
"""

import libsbml

from sbml_import.document import RefusedError, Sbml
from sbml_import.formula import ONE, TIME, ZERO, Formula, Scope, convert, number, product

RESERVED = {"t", "pi", "time", "replica", "quantile", "scenario", "sample"}
RESERVED |= {"and", "or", "not", "for", "in", "if", "none"}


def is_species(element: Sbml) -> bool:
    return bool(element.getTypeCode() == libsbml.SBML_SPECIES)


def local_parameters(reaction: Sbml) -> list[Sbml]:
    law = reaction.getKineticLaw()
    return [law.getParameter(i) for i in range(law.getNumParameters())] if law else []


def participants(reaction: Sbml) -> list[Sbml]:
    return [*reaction.getListOfReactants(), *reaction.getListOfProducts()]


class Symbols:
    def __init__(self, model: Sbml, scaled: bool) -> None:
        self.model = model
        quantities = [
            *model.getListOfCompartments(),
            *model.getListOfParameters(),
            *model.getListOfSpecies(),
        ]
        self.quantities = {element.getId(): element for element in quantities}
        rules = list(model.getListOfRules())
        self.rules = {rule.getVariable(): rule.getMath() for rule in rules if not rule.isRate()}
        self.continuous = {rule.getVariable() for rule in rules if rule.isRate()}
        self.starts = {a.getSymbol(): a.getMath() for a in model.getListOfInitialAssignments()}
        self.assigned = {
            assignment.getVariable()
            for event in model.getListOfEvents()
            for assignment in event.getListOfEventAssignments()
        }
        self._references = {
            reference.getId(): reference
            for reaction in model.getListOfReactions()
            for reference in participants(reaction)
        }
        # A stoichiometry that a rule, an event or an initial assignment gives is like a parameter.
        for sid, reference in self._references.items():
            if self.varies(sid) or sid in self.starts:
                self.quantities[sid] = reference
        self._taken = RESERVED | set(self.quantities)
        self.names = {sid: self.fresh(sid) if sid in RESERVED else sid for sid in self.quantities}
        self.population = Formula(self.fresh("population")) if scaled else ONE
        self.local_names = {
            (reaction.getId(), local.getId()): self.fresh(f"{reaction.getId()}_{local.getId()}")
            for reaction in model.getListOfReactions()
            for local in local_parameters(reaction)
        }
        # A rule is an output. Where formulas read it too, it needs a `define` of another name.
        self.defined: dict[str, str] = {}

    def fresh(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def varies(self, sid: str) -> bool:
        return self.drifts(sid) or sid in self.assigned

    def drifts(self, sid: str) -> bool:
        """Whether it can change between events."""
        return sid in self.rules or sid in self.continuous

    def is_unit_size(self, sid: str) -> bool:
        """A fixed size of 1 would only clutter the formulas."""
        compartment = self.model.getCompartment(sid)
        fixed = not self.varies(sid) and sid not in self.starts
        return bool(compartment and fixed and compartment.getSize() == 1)

    def is_concentration(self, species: Sbml) -> bool:
        compartment = self.model.getCompartment(species.getCompartment())
        pointlike = compartment.getSpatialDimensionsAsDouble() == 0
        return not species.getHasOnlySubstanceUnits() and not pointlike

    def scale(self, sid: str, scope: Scope) -> Formula:
        """What is stored, for each unit of what SBML's formulas see."""
        element = self.quantities[sid]
        if not is_species(element):
            return ONE
        size = scope(element.getCompartment()) if self.is_concentration(element) else ONE
        return product([self.population, size])

    def stored(self, sid: str, math: Sbml, scope: Scope) -> Formula:
        return product([self.scale(sid, scope), convert(math, scope, self.model)])

    def initial(self, sid: str) -> Formula:
        """What is stored at the start, in terms of parameters."""
        math = self.rules.get(sid) or self.starts.get(sid)
        element = self.quantities[sid]
        if math:
            return self.stored(sid, math, self.at_start)
        if sid in self._references:
            return number(element.getStoichiometry())
        if not is_species(element):
            is_size = element.getTypeCode() == libsbml.SBML_COMPARTMENT
            if not (element.isSetSize() if is_size else element.isSetValue()):
                raise RefusedError(f"needs a value for '{sid}'")
            return number(element.getSize() if is_size else element.getValue())
        if element.isSetInitialAmount():
            return product([self.population, number(element.getInitialAmount())])
        if not element.isSetInitialConcentration():
            raise RefusedError(f"needs an initial value for '{sid}'")
        size = self.at_start(element.getCompartment())
        return product([self.population, size, number(element.getInitialConcentration())])

    def stoichiometry(self, reference: Sbml, scope: Scope) -> Formula:
        if reference.isSetStoichiometryMath():
            return convert(reference.getStoichiometryMath().getMath(), scope, self.model)
        if reference.getId() in self.quantities:
            return scope(reference.getId())
        return number(reference.getStoichiometry())

    def is_fixed(self, reference: Sbml) -> bool:
        """Whether a stoichiometry stays as it is all through a run."""
        sid = reference.getId()
        reads = {sid} | (self.reads(self.rules[sid]) if sid in self.rules else set())
        if reference.isSetStoichiometryMath():
            reads = self.reads(reference.getStoichiometryMath().getMath())
        species = {name for name, element in self.quantities.items() if is_species(element)}
        return not reads & {TIME, *species, *self.continuous, *self.assigned}

    def rate(self, reaction: Sbml, scope: Scope) -> Formula:
        def inner(sid: str) -> Formula:
            local = self.local_names.get((reaction.getId(), sid))
            return Formula(local) if local else scope(sid)

        law = reaction.getKineticLaw()
        return convert(law.getMath() if law else None, inner, self.model)

    def _other(self, sid: str, scope: Scope) -> Formula:
        if sid in self._references:
            return self.stoichiometry(self._references[sid], scope)
        if self.model.getReaction(sid):
            return self.rate(self.model.getReaction(sid), scope)
        raise RefusedError(f"reads '{sid}', which has no value")

    def _parameter(self, sid: str) -> Formula:
        self.initial(sid)  # refuses one that has no value
        return ONE if self.is_unit_size(sid) else Formula(self.names[sid])

    def at_start(self, sid: str) -> Formula:
        """The scope of initial assignments."""
        if sid == TIME:
            return ZERO
        if sid not in self.quantities:
            return self._other(sid, self.at_start)
        if self.varies(sid) or is_species(self.quantities[sid]):
            return product([self.initial(sid)], [self.scale(sid, self.at_start)])
        return self._parameter(sid)

    def running(self, sid: str) -> Formula:
        """The scope of rates, rules and events."""
        if sid == TIME:
            return Formula("t")
        if sid not in self.quantities:
            return self._other(sid, self.running)
        if not self.varies(sid) and not is_species(self.quantities[sid]):
            return self._parameter(sid)
        if sid in self.rules and sid not in self.defined:
            self.defined[sid] = self.fresh(f"{sid}_rule")
        name = self.defined.get(sid, self.names[sid])
        return product([Formula(name)], [self.scale(sid, self.running)])

    def reads(self, math: Sbml) -> set[str]:
        """Every identifier that a formula depends on, through rules and sizes too."""
        found: set[str] = set()

        def scope(sid: str) -> Formula:
            found.add(sid)
            if sid in self.rules:
                convert(self.rules[sid], scope, self.model)
            if sid in self.quantities:
                self.scale(sid, scope)
            elif self.model.getReaction(sid):
                self.rate(self.model.getReaction(sid), scope)
            return ONE

        convert(math, scope, self.model)
        return found
