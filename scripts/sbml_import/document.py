"""Reads and validates an SBML file, and finds the constructs that episim does not have."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import libsbml

# libSBML has no type annotations.
Sbml = Any


class RefusedError(Exception):
    """Each argument is one reason why the model cannot be imported."""


def describe(element: Sbml) -> str:
    name = element.getId() or element.getName()
    kind = element.getElementName()
    return f"{kind} {name!r}" if name else f"the {kind} on line {element.getLine()}"


def _errors(document: Sbml) -> list[str]:
    found = (document.getError(i) for i in range(document.getNumErrors()))
    return [
        f"line {error.getLine()}: not valid SBML: {' '.join(error.getMessage().split())}"
        for error in found
        if error.isError() or error.isFatal()
    ]


def _packages(document: Sbml) -> Iterator[str]:
    namespaces = document.getNamespaces()
    for i in range(namespaces.getLength() if document.getLevel() >= 3 else 0):
        uri = namespaces.getURI(i)
        if not uri.endswith("/core") and document.getPackageRequired(uri):
            yield f"the model needs the SBML package '{namespaces.getPrefix(i)}'"


def _unsupported(model: Sbml) -> Iterator[str]:
    for rule in model.getListOfRules():
        if rule.isAlgebraic():
            yield f"{describe(rule)} is an equation to solve; write it as an assignment rule"
    for element in [model, *model.getListOfSpecies()]:
        if element.isSetConversionFactor():
            yield f"{describe(element)} has a conversion factor"
    for reaction in model.getListOfReactions():
        if reaction.getFast():
            yield f"{describe(reaction)} is fast, which asks for an equilibrium"
    for event in model.getListOfEvents():
        if event.isSetDelay() and libsbml.formulaToL3String(event.getDelay().getMath()) != "0":
            yield f"{describe(event)} has a delay"
        if event.isSetPriority() and model.getNumEvents() > 1:
            yield f"{describe(event)} has a priority"
    if model.getNumReactions() == 0 and not any(rule.isRate() for rule in model.getListOfRules()):
        yield "the model has no reactions and no rate rules"


def read_model(path: Path) -> Sbml:
    """Returns the document, which owns its model."""
    if not path.is_file():
        raise RefusedError("there is no such file")
    document = libsbml.readSBMLFromFile(str(path))
    reasons = list(_packages(document)) or _errors(document)
    if not reasons:
        # Units are not converted, and annotations change nothing.
        for category in (
            libsbml.LIBSBML_CAT_UNITS_CONSISTENCY,
            libsbml.LIBSBML_CAT_SBO_CONSISTENCY,
        ):
            document.setConsistencyChecks(category, False)
        document.checkConsistency()
        reasons = _errors(document)
    if not reasons and document.getLevel() < 2:
        reasons = ["this is SBML Level 1; convert it to Level 2 or 3"]
    if not reasons:
        model = document.getModel()
        reasons = list(_unsupported(model)) if model else ["the file holds no model"]
    if reasons:
        raise RefusedError(*reasons)
    return document
