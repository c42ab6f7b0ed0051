"""SIR on a real office's contacts, against the package EoN."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ensembles import run
from laws import LEVEL, MOST_ERRORS
from network_cases import ever
from networks import WORKPLACE
from support import needs_reference_data

OURS, THEIRS, BETA, GAMMA, DAY = 20_000, 3000, 1e-4, 0.2, 10


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@needs_reference_data
def test_sizes_times_and_each_persons_risk_are_those_of_fast_sir():
    eon, nx = pytest.importorskip("EoN"), pytest.importorskip("networkx")
    result = run(
        f"""
        time: {{end: 300, step: {DAY}}}
        parameters: {{beta: {BETA}, gamma: {GAMMA}}}
        network:
          people: {{file: {WORKPLACE}/workplace_nodes.csv}}
          edges: {{file: {WORKPLACE}/workplace_edges.csv, index: [i, j], value: seconds}}
          line_list: false
        compartments: {{S: size(network) - 2, I: 2, R: 0}}
        transitions:
          infection: {{from: S, to: I, per_capita: beta * neighbours(I)}}
          recovery: {{from: I, to: R, per_capita: gamma}}
        """,
        replicas=OURS,
    )
    people = pd.read_csv(WORKPLACE / "workplace_nodes.csv")["id"].tolist()
    edges = pd.read_csv(WORKPLACE / "workplace_edges.csv")
    graph = nx.from_pandas_edgelist(edges, "i", "j", "seconds")
    random = np.random.default_rng(1)
    infected_at = np.full((THEIRS, len(people)), np.inf)
    for row in infected_at:
        first = random.choice(people, 2, replace=False).tolist()
        history = eon.fast_SIR(
            graph, BETA, GAMMA, first, transmission_weight="seconds", rng=random,
            return_full_data=True,
        )  # fmt: skip
        for time, _, person in history.transmissions():
            row[people.index(person)] = time

    cases = len(people) - result["trajectories/S"]
    assert 20 < cases[:, -1].mean() < 70
    assert stats.ks_2samp(cases[:, 1], (infected_at <= DAY).sum(axis=1)).pvalue > LEVEL
    assert stats.ks_2samp(cases[:, -1], np.isfinite(infected_at).sum(axis=1)).pvalue > LEVEL
    risk = ever(result, "I")
    error = np.sqrt(risk * (1 - risk) * (1 / OURS + 1 / THEIRS))
    assert (abs(risk - np.isfinite(infected_at).mean(axis=0)) < MOST_ERRORS * error).all()
