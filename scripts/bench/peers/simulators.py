"""Each peer's solvers, ready to run."""

import os
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from .reactions import Network, Reaction, State

# Runs some replicas, and gives their final states.
Simulate = Callable[[], list[State]]
# Takes a seed, and does whatever preparation is not to be timed.
Solver = Callable[[int], Simulate]


def rebop_forms(network: Network, _scratch: Path) -> Iterator[Solver]:
    import rebop

    model = rebop.Gillespie()
    for reaction in network.reactions:
        rate = reaction.mass_action or reaction.formula
        model.add_reaction(rate, reaction.reactants, reaction.products)

    # The compiled core, without the xarray.Dataset that `run` wraps around each replica.
    core = model.gillespie
    core.set_init(network.initial)

    def simulate(sparse: bool, seed: int) -> list[State]:
        _, paths = core.run(network.end, network.end, params={}, seed=seed, sparse=sparse)
        return [{name: float(paths[name][-1]) for name in network.initial}]

    yield lambda seed: partial(simulate, True, seed)
    if len(network.initial) < 10:
        yield lambda seed: partial(simulate, False, seed)


def gillespy2_forms(network: Network, scratch: Path) -> Iterator[Solver]:
    import gillespy2

    # It compiles without optimisation, and has no option for that.
    compiler = scratch / "g++"
    compiler.write_text(f'#!/bin/sh\nexec {shutil.which("c++")} -O3 -march=native "$@"\n')
    compiler.chmod(0o755)
    os.environ["PATH"] = f"{scratch}{os.pathsep}{os.environ['PATH']}"

    def counted(names: list[str]) -> dict[str, int]:
        return {name: names.count(name) for name in names}

    model = gillespy2.Model(name="workload")
    model.add_species(
        [gillespy2.Species(x, n, mode="discrete") for x, n in network.initial.items()]
    )
    for index, reaction in enumerate(network.reactions):
        sides = {"reactants": counted(reaction.reactants), "products": counted(reaction.products)}
        model.add_reaction(
            gillespy2.Reaction(f"r{index}", **sides, propensity_function=reaction.formula)
        )
    model.timespan(list(range(network.end + 1)))
    solver = gillespy2.SSACSolver(model=model, variable=False)
    # Each call starts a process, which first works out what depends on what, so it runs many.
    batch = 500 // len(network.initial) if len(network.initial) < 100 else 32

    def simulate(seed: int) -> list[State]:
        paths = solver.run(number_of_trajectories=batch, seed=seed)
        return [{name: float(path[name][-1]) for name in network.initial} for path in paths]

    yield lambda seed: partial(simulate, seed)


def sbml_reaction(index: int, reaction: Reaction) -> str:
    def apply(operator: str, operands: list[str]) -> str:
        return f"<apply><{operator}/>{''.join(operands)}</apply>" if operands[1:] else operands[0]

    def side(tag: str, names: list[str], item: str = "speciesReference") -> str:
        items = "".join(f'<{item} species="{name}"/>' for name in names)
        return f"<listOf{tag}>{items}</listOf{tag}>" if names else ""

    def counts(names: list[str]) -> list[str]:
        return [f"<ci>{name}</ci>" for name in names]

    terms = [apply("times", [f"<cn>{k:.17f}</cn>", *counts(x)]) for k, x in reaction.terms]
    rate = apply("plus", terms)
    if reaction.divisor:
        rate = apply("divide", [rate, apply("plus", counts(list(reaction.divisor)))])
    read = {name for _, names in reaction.terms for name in names} | set(reaction.divisor)
    return (
        f'<reaction id="r{index}" reversible="false">'
        + side("Reactants", reaction.reactants)
        + side("Products", reaction.products)
        + side("Modifiers", sorted(read - set(reaction.reactants)), "modifierSpeciesReference")
        + f'<kineticLaw><math xmlns="http://www.w3.org/1998/Math/MathML">{rate}</math>'
        + "</kineticLaw></reaction>"
    )


def sbml(network: Network) -> str:
    species = "".join(
        f'<species id="{x}" compartment="c" initialAmount="{n}"/>'
        for x, n in network.initial.items()
    )
    reactions = "".join(sbml_reaction(*each) for each in enumerate(network.reactions))
    return (
        '<?xml version="1.0" encoding="UTF-8"?>'
        '<sbml xmlns="http://www.sbml.org/sbml/level2/version4" level="2" version="4"><model>'
        '<listOfUnitDefinitions><unitDefinition id="substance"><listOfUnits><unit kind="item"/>'
        "</listOfUnits></unitDefinition></listOfUnitDefinitions>"
        '<listOfCompartments><compartment id="c" size="1"/></listOfCompartments>'
        f"<listOfSpecies>{species}</listOfSpecies><listOfReactions>{reactions}</listOfReactions>"
        "</model></sbml>"
    )


def copasi_forms(network: Network, _scratch: Path) -> Iterator[Solver]:
    import COPASI

    data = COPASI.CRootContainer.addDatamodel()
    if not data.importSBMLFromString(sbml(network)):
        raise RuntimeError(COPASI.CCopasiMessage.getAllMessageText())
    task = data.getTask("Time-Course")
    task.getProblem().setStepNumber(network.end)
    task.getProblem().setDuration(network.end)

    model = data.getModel()
    species = {each.getObjectName(): each for each in model.getMetabolites()}

    def simulate() -> list[State]:
        for day in range(1, network.end + 1):
            if not task.processStep(day):
                raise RuntimeError(task.getProcessError())
        task.restore(True)
        return [{name: species[name].getValue() for name in network.initial}]

    # Its start works out what depends on what, which on a network costs more than the events.
    def start(seed: int) -> Simulate:
        task.getMethod().getParameter("Random Seed").setUIntValue(seed)
        task.initializeRaw(COPASI.CCopasiTask.NO_OUTPUT)
        task.processStart(True)
        return simulate

    # Gibson and Bruck's method, and the direct one.
    for method in COPASI.CTaskEnum.Method_stochastic, COPASI.CTaskEnum.Method_directMethod:
        task.setMethodType(method)
        task.getMethod().getParameter("Max Internal Steps").setIntValue(2**31 - 1)
        task.getMethod().getParameter("Use Random Seed").setBoolValue(True)
        yield start


PEERS = {"rebop": rebop_forms, "GillesPy2": gillespy2_forms, "COPASI": copasi_forms}
