"""Runs the manual's examples, checks what the text says of them, and follows its links."""

import re
import shlex
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from manual import blocks, file_name, save_files
from support import BUILD, ROOT, episim, episim_precompiled, execute


def read(stem, path):
    with h5py.File(f"{stem}.h5") as file:
        return file[path][()]


def follow(page):
    """Saves a page's files and runs its commands. Returns all that they print."""
    save_files(page)
    printed = ""
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line)
        assert program == "episim"
        done = episim_precompiled(*arguments)
        assert "warning" not in done.stderr
        printed += done.stdout + done.stderr
    return printed


def test_tutorial():
    (summary,) = blocks("tutorial.md", "text")
    assert summary in follow("tutorial.md")
    (script,) = blocks("tutorial.md", "python")
    assert float(execute(sys.executable, "-c", script).stdout) > 0

    infected = read("outbreak", "outcomes/infected")
    assert np.median(infected) == pytest.approx(8900, rel=0.01)
    assert 0.002 < (infected < 100).mean() < 0.025
    assert np.median(read("mild", "outcomes/infected")) == pytest.approx(5830, rel=0.02)
    assert np.median(read("disease", "outcomes/infected")) == pytest.approx(8900, rel=0.01)
    assert (read("ages", "outcomes/infected").mean(axis=0) / [2000, 6000, 2000]).argmin() == 2
    free, locked = (
        np.median(read(stem, "outcomes/peak_hospital")) for stem in ("ages", "lockdown")
    )
    assert 0.35 < locked / free < 0.65
    days = read("lockdown", "outcomes/days_locked")
    assert np.median(abs(days / 42 - np.round(days / 42))) < 1e-9 < np.median(days)

    interval = np.quantile(read("reports.fit", "posterior/R0"), [0.025, 0.5, 0.975])
    assert interval == pytest.approx([1.4, 1.6, 1.8], abs=0.06)
    before, after = (read("reports.fit", f"{group}/reported") for group in ("prior", "posterior"))
    assert after.std() > 0.8 * before.std()
    unchanged, distanced = read("plans.forecast", "outcomes/infected").mean(axis=1)
    assert (unchanged, distanced / unchanged) == pytest.approx((6667, 0.6), rel=0.05)


def test_movement_records():
    assert re.search(r"trade_moves_with_too_few +1 ", follow("reference/movements.md"))
    assert read("trade", "mean/bought").sum(axis=0).tolist() == [0, 12, 22]


def test_choosing_a_method():
    assert "consistent" in follow("how-to/choose-a-method.md")


def test_running_a_study():
    assert "'chain'" in follow("how-to/studies.md")
    assert read("sweep", "outcomes/final_size").shape == (9, 100)
    assert read("predicted", "outcomes/final_size").shape == (3, 1)
    averted = execute(sys.executable, "-c", blocks("how-to/studies.md", "python")[0]).stdout
    # The final sizes at R0 = 3 and 2.1 are 94.06% and 82.25%.
    assert float(averted) == pytest.approx(9406 - 8225, rel=0.05)


@pytest.mark.slow
def test_outbreaks_that_take_off():
    printed = follow("how-to/outbreak-questions.md")
    assert all(text in printed for text in blocks("how-to/outbreak-questions.md", "text"))
    # One case with R0 = 3 dies out with the probability 1/3.
    assert read("major", "given/replicas") == pytest.approx(667, abs=50)
    assert read("major", "mean/R")[-1] == pytest.approx(9405, rel=0.005)


@pytest.mark.slow
def test_an_appraisal():
    follow("how-to/cost-effectiveness.md")
    (script,) = blocks("how-to/cost-effectiveness.md", "python")
    ratio, *shares = map(float, execute(sys.executable, "-c", script).stdout.split())
    cost, qalys = (
        read("cost_effectiveness", f"mean_differences/{name}")[0, 0]
        for name in ("cost", "qalys_lost")
    )
    assert ratio == pytest.approx(cost / -qalys)
    without, babies, _ = read("cost_effectiveness", "outcomes/net_loss")
    assert shares[1] == (babies < without).mean()


@pytest.mark.slow
def test_a_table_for_a_hub():
    follow("how-to/forecast-hubs.md")
    (start,) = blocks("how-to/forecast-hubs.md", "text")
    assert Path("2024-11-16-team-model.csv").read_text().startswith(start)


@pytest.mark.unsanitized
def test_advancing_a_simulation_from_c():
    episim("example", "sir")
    Path("main.c").write_text(blocks("how-to/library.md", "c")[1])
    strict = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", f"-I{ROOT / 'include'}"]
    execute("cc", "main.c", *strict, f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lepisim")
    copied, left = map(float, re.findall(r": (.*)", execute("./a.out").stdout))
    episim("run", "sir.yaml")
    assert copied == read("sir", "max/I")[20]
    assert left == pytest.approx(copied * np.exp(-1), rel=0.01)


def anchors(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))
    headings = re.findall(r"(?m)^#+ (.*)", prose)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for link in re.findall(r"\]\((?!https:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {link}")
    assert not broken


# For each example in the reference: a path in its result, a function of that, and what it must be.
FACTS = {
    "seasons": ("min/deaths", lambda deaths: deaths[0], 0),
    "towns": ("mean/prevalence", lambda prevalence: prevalence[0], 5 / 1600),
    "control": ("mean/doses", lambda doses: np.flatnonzero(np.diff(doses)) + 1, [10, 20]),
    "islands": ("mean/I", lambda infectious: infectious[0], [10, 0]),
    # With R0 = 2, a major outbreak reaches 79.7% of the people, of whom 99% recover.
    "costs": ("outcomes/size_if_major", np.nanmedian, 0.797 * 992 * 0.99),
    "vaccination": ("mean/V", lambda vaccinated: vaccinated[-1].sum(), 5 + 20 + 8 + 25),
}


@pytest.mark.parametrize(
    ("page", "name"),
    [
        (page, file_name(block))
        for page in ("reference/language.md", "reference/tables.md")
        for block in blocks(page, "yaml")
    ],
)
def test_reference(page, name):
    save_files(page)
    assert "warning" not in episim_precompiled("run", name).stderr
    stem = Path(name).stem
    path, measure, expected = FACTS[stem]
    np.testing.assert_allclose(measure(read(stem, path)), expected, rtol=0.02)
