"""When SBML's events fire, and whether their order could matter."""

from dataclasses import dataclass

import libsbml

from sbml_import.document import RefusedError, Sbml
from sbml_import.formula import TIME, children
from sbml_import.symbols import Symbols, is_species


def _targets(event: Sbml) -> set[str]:
    return {assignment.getVariable() for assignment in event.getListOfEventAssignments()}


def trigger_of(event: Sbml) -> Sbml:
    if not event.isSetTrigger() or not event.getTrigger().isSetMath():
        raise RefusedError("has no trigger")
    return event.getTrigger().getMath()


def fixed_time(event: Sbml, symbols: Symbols) -> float | None:
    """The time of an event whose trigger is `time >= 25` or the like, after the start."""
    trigger = trigger_of(event)
    kinds = {libsbml.AST_RELATIONAL_GEQ, libsbml.AST_RELATIONAL_EQ}
    # After `time > 25`, the count recorded at 25 is still the old one, which `at` cannot say.
    if not any(is_species(symbols.quantities[sid]) for sid in _targets(event)):
        kinds.add(libsbml.AST_RELATIONAL_GT)
    if trigger.getType() not in kinds or trigger.getNumChildren() != 2:
        return None
    left, right = children(trigger)
    if left.getType() == libsbml.AST_NAME_TIME and right.isNumber() and right.getValue() > 0:
        return float(right.getValue())
    return None


@dataclass(frozen=True)
class Footprint:
    name: str
    time: float | None
    reads: set[str]
    writes: set[str]

    def may_coincide(self, other: "Footprint") -> bool:
        if self.time is not None and other.time is not None:
            return self.time == other.time
        # An event at a fixed time can set off one on the state, but then it plainly comes first.
        return all(TIME in each.reads for each in (self, other)) or self.time == other.time


def footprint(event: Sbml, name: str, symbols: Symbols) -> Footprint:
    writes = _targets(event)
    reads = symbols.reads(trigger_of(event))
    for assignment in event.getListOfEventAssignments():
        target = symbols.quantities.get(assignment.getVariable())
        if target is None:
            raise RefusedError(f"sets the stoichiometry '{assignment.getVariable()}'")
        reads |= symbols.reads(assignment.getMath())
        if is_species(target) and symbols.is_concentration(target):
            size = target.getCompartment()
            if size in writes or symbols.drifts(size):
                raise RefusedError(
                    f"sets the concentration '{target.getId()}' as its volume changes"
                )
            reads.add(size)
    return Footprint(name, fixed_time(event, symbols), reads, writes)


def check_independent(event: Footprint, earlier: list[Footprint]) -> None:
    """SBML has events that fire together read the values before any of them; episim takes turns."""
    for other in earlier:
        shared = (event.reads & other.writes) | (event.writes & other.reads)
        if shared and event.may_coincide(other):
            raise RefusedError(
                f"may fire together with event '{other.name}', and one of them reads "
                f"'{min(shared)}', which the other sets"
            )
