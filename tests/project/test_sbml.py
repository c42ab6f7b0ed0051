"""The SBML importer: published test cases, real models, and what it refuses."""

import math
import re
import sys
from pathlib import Path

import h5py
import libsbml
import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.integrate import solve_ivp

from sbml_cases import DSMTS, IMPORTER, import_case, import_sbml
from support import REFERENCE_DATA, episim, execute, needs_reference_data, precompile


def simulate(text, replicas, *options):
    Path("model.yaml").write_text(text, encoding="utf-8")
    words = ["model.yaml", "--replicas", replicas, "--quantiles", "none", *options]
    precompile(*words)
    episim("run", *words)
    with h5py.File("model.h5") as file:
        return [{key: item[()] for key, item in file[group].items()} for group in ("mean", "sd")]


def dsmts_failures(case, text, *options, replicas=10000):
    """How many times fail the suite's Z and Y, for the worst variable."""
    exact = pd.read_csv(REFERENCE_DATA / "dsmts" / case / f"{case}-results.csv")
    means, sds = simulate(text, replicas, *options)
    failures = []
    for name in (column.removesuffix("-mean") for column in exact if column.endswith("-mean")):
        mu, sigma = exact[f"{name}-mean"].to_numpy(), exact[f"{name}-sd"].to_numpy()
        mean, sd, random = means[name], sds[name], sigma > 0
        assert np.array_equal(mean[~random], mu[~random])
        assert not sd[~random].any()
        spread = sd**2 * (replicas - 1) / replicas + (mean - mu) ** 2
        z = math.sqrt(replicas) * (mean - mu)[random] / sigma[random]
        y = math.sqrt(replicas / 2) * (spread[random] / sigma[random] ** 2 - 1)
        failures.append([(abs(z) >= 3).sum(), (abs(y) >= 5).sum()])
    return np.max(failures, axis=0)


@needs_reference_data
@pytest.mark.slow
@pytest.mark.parametrize("case", DSMTS)
def test_dsmts(case):
    """A few times fail by chance, so a case that has any must have none with another seed."""
    texts = [import_case(case, level) for level in ("l2v4", "l3v1")]
    dynamics = [yaml.safe_load(text) | {"time": None} for text in texts]
    for text in texts[: 1 if dynamics[0] == dynamics[1] else 2]:
        failures = dsmts_failures(case, text)
        if failures.any():
            failures = np.minimum(failures, dsmts_failures(case, text, "--seed", 2))
        assert failures[0] == 0
        # Case 3 is so skewed at late times that Y is far from normal there.
        assert failures[1] == 0 or case == "00003"


@needs_reference_data
def test_dsmts_rejects_a_rate_one_percent_out():
    assert dsmts_failures("00001", import_case("00001", "l3v1"), "--set", "Mu=0.1111")[0] > 20


def mean_field(path, end):
    """Solves a BioModels file with libSBML's own formulas. Its events must be `time > constant`."""
    document = libsbml.readSBMLFromFile(str(path))
    document.expandFunctionDefinitions()
    document.expandInitialAssignments()
    model = document.getModel()
    values = {c.getId(): c.getSize() for c in model.getListOfCompartments()}
    assert set(values.values()) == {1}
    values |= {p.getId(): p.getValue() for p in model.getListOfParameters()}
    species = {s.getId(): s.getInitialConcentration() for s in model.getListOfSpecies()}
    reactions = list(model.getListOfReactions())
    change = np.zeros((len(species), len(reactions)))
    for column, reaction in enumerate(reactions):
        for sign, side in ((-1, reaction.getListOfReactants()), (1, reaction.getListOfProducts())):
            for part in side:
                change[list(species).index(part.getSpecies()), column] += (
                    sign * part.getStoichiometry()
                )

    def python(element):
        return libsbml.formulaToL3String(element.getMath()).replace("lambda", "lambda_")

    def evaluate(code, state):
        known = values | dict(zip(species, state, strict=True))
        return eval(code, {key.replace("lambda", "lambda_"): value for key, value in known.items()})

    laws = compile(f"[{', '.join(python(r.getKineticLaw()) for r in reactions)}]", "laws", "eval")
    stops = {e.getTrigger().getMath().getChild(1).getValue(): e for e in model.getListOfEvents()}
    time, state = 0, list(species.values())
    for stop in sorted(t for t in [*stops, end] if t <= end):
        solution = solve_ivp(
            lambda _, x: change @ evaluate(laws, x), (time, stop), state, rtol=1e-9, atol=1e-15
        )
        time, state = stop, solution.y[:, -1]
        if stop in stops:
            assignments = stops[stop].getListOfEventAssignments()
            values |= {a.getVariable(): evaluate(python(a), state) for a in assignments}
    return dict(zip(species, state, strict=True))


@needs_reference_data
@pytest.mark.parametrize(
    ("number", "end", "population", "replicas"),
    [(726, 0.002, None, 32), (955, 55, 6e7, 16), (957, 8, None, 400), (978, 25, None, 1000)],
)
def test_biomodels_follow_their_equations(number, end, population, replicas):
    path = REFERENCE_DATA / "biomodels" / f"BIOMD0000000{number}.xml"
    scaling = ["--population", population] if population else []
    means, sds = simulate(import_sbml(path, "--end", end, "--step", end, *scaling), replicas)
    for name, amount in mean_field(path, end).items():
        expected = amount * (population or 1)
        error = 4 * sds[name][-1] / math.sqrt(replicas)
        assert abs(means[name][-1] - expected) <= error < 0.2 * expected, name


def formula(element, text):
    assert element.setMath(libsbml.parseL3Formula(text)) == libsbml.LIBSBML_OPERATION_SUCCESS


class Draft:
    """A small model for a test to change: X, in a volume of 2, dies at the rate k."""

    def __init__(self):
        self.document = libsbml.SBMLDocument(3, 2)
        self.model = self.document.createModel("draft")
        self.cell = self.model.createCompartment()
        self.cell.setId("cell")
        self.cell.setSize(2)
        self.cell.setConstant(True)
        self.x = self.species("X", 50)
        self.parameter("k", 0.5)
        self.death = self.model.createReaction()
        self.death.setId("death")
        self.death.setReversible(False)
        self.reactant = self.take_part(self.death.createReactant(), "X")
        formula(self.death.createKineticLaw(), "cell * k * X")

    def take_part(self, reference, name):
        reference.setSpecies(name)
        reference.setStoichiometry(1)
        reference.setConstant(True)
        return reference

    def species(self, name, concentration):
        species = self.model.createSpecies()
        species.setId(name)
        species.setCompartment("cell")
        species.setInitialConcentration(concentration)
        species.setHasOnlySubstanceUnits(False)
        species.setBoundaryCondition(False)
        species.setConstant(False)
        return species

    def parameter(self, name, value=0):
        parameter = self.model.createParameter()
        parameter.setId(name)
        parameter.setValue(value)
        parameter.setConstant(False)
        return name

    def rule(self, name, text, kind="Assignment"):
        rule = getattr(self.model, f"create{kind}Rule")()
        rule.setVariable(name)
        formula(rule, text)

    def start(self, name, text):
        assignment = self.model.createInitialAssignment()
        assignment.setSymbol(name)
        formula(assignment, text)

    def event(self, name, condition, initial_value=False, **changes):
        event = self.model.createEvent()
        event.setId(name)
        event.setUseValuesFromTriggerTime(True)
        trigger = event.createTrigger()
        trigger.setInitialValue(initial_value)
        trigger.setPersistent(True)
        formula(trigger, condition)
        for target, text in changes.items():
            assignment = event.createEventAssignment()
            assignment.setVariable(target)
            formula(assignment, text)
        return event

    def law(self, text):
        formula(self.death.getKineticLaw(), text)

    def save(self):
        assert libsbml.writeSBMLToFile(self.document, "draft.xml")
        return "draft.xml"


def test_concentrations_reserved_names_and_initial_assignments():
    draft = Draft()
    draft.parameter("t", 3)
    draft.start("X", "t * 100")
    draft.rule(draft.parameter("sample"), "X")
    draft.species("Y", 0)
    draft.rule("Y", "sample / 4")
    draft.species("food", 0.3).setBoundaryCondition(True)
    draft.take_part(draft.death.createReactant(), "food")
    local = draft.death.getKineticLaw().createLocalParameter()
    local.setId("k")
    local.setValue(2)
    draft.law("cell * k * food * X")
    means, _ = simulate(import_sbml(draft.save(), "--end", 1), 4000)
    np.testing.assert_allclose(means["X"], [600, 600 * math.exp(-0.6)], rtol=0.003)
    np.testing.assert_allclose(means["sample_"], means["X"] / 2)
    np.testing.assert_allclose(means["Y"], means["X"] / 4)


def test_formulas_keep_their_meaning():
    expected = {
        "k - (1 - k) - -k": 0.5,
        "(-k)^2 - k^2^-1": 0.25 - 0.5**0.5,
        "(k^2)^3": 0.5**6,
        "3 / (k * 4) / (5 / k)": 0.15,
        "root(3, 8) + sqrt(k) + log(2, 8) + log10(100) + ln(k)": 7 + 0.5**0.5 + math.log(0.5),
        "tan(k) + ceil(k) + exponentiale + 2.09e-7": math.tan(0.5) + 1 + math.e + 2.09e-7,
        "min(3, 2, k) * max(1, 7, 2)": 3.5,
        "piecewise(1, k > 1, 2, lt(0, k, 1), 3)": 2,
        "piecewise(1, !(k > 0 || k > 1) && true, 2, xor(k > 0, true, true), 3)": 2,
        "death + time": 50,
    }
    draft = Draft()
    for i, text in enumerate(expected):
        draft.rule(draft.parameter(f"y{i}"), text)
    means, _ = simulate(import_sbml(draft.save(), "--end", 1), 2)
    assert [means[f"y{i}"][0] for i in range(len(expected))] == pytest.approx(
        list(expected.values()), rel=1e-12
    )


def test_events_fire_when_sbml_says():
    draft = Draft()
    draft.law("0")
    for name in "ABCD":
        draft.species(name, 0)
    draft.event("at_once", "time >= 0", A="1")
    draft.event("never", "time >= 0", initial_value=True, B="1")
    draft.event("on_time", "time >= 1", C="1")
    draft.event("just_after", "time > 1.5", initial_value=True, D="1")
    means, _ = simulate(import_sbml(draft.save(), "--end", 2), 2)
    assert [list(means[name]) for name in "ABCD"] == [[2, 2, 2], [0, 0, 0], [0, 2, 2], [0, 0, 2]]


@pytest.mark.slow
def test_rate_rules_become_continuous_states():
    """X dies at the rate k = 0.5 + t, and the concentration Y gathers that of X."""
    draft = Draft()
    draft.rule("k", "1", "Rate")
    draft.species("Y", 0.25)
    draft.rule("Y", "X", "Rate")
    means, sds = simulate(import_sbml(draft.save(), "--end", 1), 4000)
    np.testing.assert_allclose(means["k"], [0.5, 1.5], rtol=1e-12)
    gathered = solve_ivp(lambda t, _: [100 * math.exp(-0.5 * t - t * t / 2)], (0, 1), [0.5]).y[
        0, -1
    ]
    assert means["X"][1] == pytest.approx(100 / math.e, abs=4 * sds["X"][1] / math.sqrt(4000))
    assert means["Y"][1] == pytest.approx(gathered, abs=4 * sds["Y"][1] / math.sqrt(4000))


def compute(draft, reference, name):
    reference.setId(name)
    reference.setConstant(False)
    return name


def test_calculated_stoichiometries():
    """X dies in pairs. Each pair leaves 3 Y, and 2 Z before the time 1 but none after it."""
    draft = Draft()
    draft.parameter("n", 3)
    draft.start(compute(draft, draft.reactant, "pair"), "n - 1")
    for name in "YZ":
        draft.species(name, 0)
        compute(draft, draft.take_part(draft.death.createProduct(), name), f"of_{name}")
    draft.start("of_Y", "n")
    draft.rule("of_Z", "piecewise(2, time < 1, 0)")
    text = import_sbml(draft.save(), "--end", 2, "--step", 1)
    assert "from: 2 X" in text
    means, _ = simulate(text, 2000, "--set", "n=5")
    np.testing.assert_allclose(means["X"], 100 * np.exp(-np.arange(3)), rtol=0.03)
    np.testing.assert_allclose(means["Y"], 5 * (100 - means["X"]) / 2)
    np.testing.assert_allclose(means["Z"][1:], 100 - means["X"][1])


def test_the_stoichiometry_math_of_level_2():
    draft = Draft()
    draft.species("Y", 0)
    draft.take_part(draft.death.createProduct(), "Y")
    assert draft.document.setLevelAndVersion(2, 4, False)
    product = draft.document.getModel().getReaction(0).getProduct(0)
    formula(product.createStoichiometryMath(), "4 * k + 1")
    assert "to: (4 * k + 1) Y" in import_sbml(draft.save())


def make_reversible(draft):
    draft.species("Y", 0)
    draft.take_part(draft.death.createProduct(), "Y")
    draft.death.setReversible(True)
    draft.law("k * (X - Y)")


def add_priorities(draft):
    for name in "ab":
        formula(draft.event(name, "X < 5", k="1").createPriority(), "1")


def add_rivals(draft):
    draft.event("a", "X < 5", k="1")
    draft.event("b", "X < 9", **{draft.parameter("j"): "k"})


def add_package(draft):
    draft.document.enablePackage(
        "http://www.sbml.org/sbml/level3/version1/comp/version1", "comp", True
    )
    draft.document.setPackageRequired("comp", True)


def add_conversion(draft):
    draft.model.getParameter("k").setConstant(True)
    draft.x.setConversionFactor("k")


REFUSED = {
    "is an equation to solve": lambda d: d.rule("", "k - 1", "Algebraic"),
    "reaction 'death' has the stoichiometry 1.5": lambda d: d.reactant.setStoichiometry(1.5),
    "takes a number of 'X' that changes": lambda d: d.rule(compute(d, d.reactant, "n"), "X"),
    "reaction 'death' is reversible": make_reversible,
    "reaction 'death' has no formula": lambda d: d.death.unsetKineticLaw(),
    "uses the function 'factorial'": lambda d: d.law("factorial(X)"),
    "uses the function 'delay'": lambda d: d.law("delay(X, 1)"),
    "no 'otherwise'": lambda d: d.law("piecewise(1, X > 1)"),
    "needs a value for 'cell'": lambda d: d.cell.unsetSize(),
    "give --population": lambda d: d.x.setInitialConcentration(0.2),
    "species 'X' has a conversion factor": add_conversion,
    "event 'a' has a delay": lambda d: formula(d.event("a", "X < 5", k="1").createDelay(), "1"),
    "event 'a' has a priority": add_priorities,
    "event 'b' may fire together with event 'a'": add_rivals,
    "package 'comp'": add_package,
    "not valid SBML": lambda d: d.law("unknown"),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_refusals_name_the_cause(reason):
    draft = Draft()
    REFUSED[reason](draft)
    assert reason in import_sbml(draft.save(), "-o", "out.yaml", status=2)
    assert not Path("out.yaml").exists()


def exchanges(laws, **rules):
    """A reaction from X to Y for each pair of a law and whether it is reversible."""
    draft = Draft()
    draft.parameter("N", 50)
    draft.species("Y", 0)
    draft.take_part(draft.death.createProduct(), "Y")
    for name, text in rules.items():
        draft.rule(draft.parameter(name), text)
    for number, (law, reversible) in enumerate(laws):
        reaction = draft.death.clone()
        reaction.setId(f"r{number}")
        reaction.setReversible(reversible)
        formula(reaction.getKineticLaw(), law)
        draft.model.addReaction(reaction)
    return draft.save()


def test_a_net_rate_is_refused_in_any_form():
    laws = ["net", "cell * k * net", "k * X - k * (N - X)", "k * (2 * X - N)"]
    laws += ["cell * (k * X + -1 * k * Y)", "k * (X - Y) / (1 + X + Y)", "ln((X + 1) / (Y + 1))"]
    cases = [(law, reversible) for law in laws for reversible in (True, False)]
    message = import_sbml(exchanges(cases, net="gap", gap="X - Y"), status=2)
    assert re.findall(r"'(\w+)'.* a net rate", message) == [f"r{i}" for i in range(len(cases))]


def test_a_one_way_law_may_subtract():
    cases = [("(1 - k) * X * (Y + 1) * exp(-k * Y)", True), ("k * X * (X - 1) / 2", True)]
    cases += [("k * (N - Y) * (Y + 1)", False), ("k * (everyone - Y)", False)]
    assert import_sbml(exchanges(cases, everyone="X + Y")).count("rate:") == 5


def test_a_seed_is_never_rounded_to_nobody():
    draft = Draft()
    draft.cell.setSize(1)
    draft.species("Y", 2e-6)
    message = import_sbml(draft.save(), "--population", 1e5, status=2)
    assert "species 'Y' has a count of 0.2" in message and "--population 500000" in message
    Path("model.yaml").write_text(import_sbml(draft.save(), "--population", 5e5))
    checked = episim("check", "model.yaml", "--set", "population=100").stdout
    assert "  Y = 1\n" in checked
    draft.start("Y", "k / 1e7")
    assert "count of 0.025" in import_sbml(draft.save(), "--population", 5e5, status=2)
    draft.event("arrival", "time >= 3", Y="Y + 1e-7")
    assert "event 'arrival'" in import_sbml(draft.save(), "--population", 5e5, status=2)


def test_an_existing_file_is_kept():
    Path("out.yaml").write_text("edited")
    done = execute(sys.executable, IMPORTER, Draft().save(), "-o", "out.yaml", status=3)
    assert "exists" in done.stderr
    assert Path("out.yaml").read_text() == "edited"


def test_the_script_prints_the_same_in_a_process_of_its_own():
    path = Draft().save()
    assert execute(sys.executable, IMPORTER, path).stdout == import_sbml(path)
