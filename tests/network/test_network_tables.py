"""People and edges, from tables as people save them."""

import gzip
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from networks import WORKPLACE, Network, both_ways, described
from support import needs_reference_data

WEIGHTED = "{edges: {file: e.csv, index: [i, j], value: w}}"
TRIANGLE = both_ways({("7", "10"): 0.5, ("10", "100000"): 2, ("7", "100000"): 1250})


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ("value: w", "i,j,w\n7,10,0.5\n10,100000,2\n100000,7,1250\n"),
        ("value: w", "i,j,w\n100000,7,1250\n10,7,.5\n7,10,0.50\n10,100000,2\n7,100000,1250\n"),
        ("value: w", "\ufeffI ;J;W\r\n7;10;0,5\r\n\r\n10;100000;2\r\n100000;7;1.250,0\r\n"),
        ("value: w", ",i,j,w\n0,7.0,10,0.5\n1,10.0,100000,2\n2,100000.0,7,1250\n"),
        ("value: w", '"","i","j","w"\n"1",7,10,0.5\n"2",10,1e+05,2\n"3",1e+05,7,1250\n'),
        ("value: w", "Contacts, 2013\n\ni,j,w\n7,10,0.5\n10,100000,2\n100000,7,1250\nSource: us\n"),
        ("value: w", "i,j,w\n7,10,0.5\n7,7,3\n10,100000,2\n100000,7,1250\n"),
        ("value: 3", "7 10 0.5\n10 100000 2\n100000 7 1250\n"),
        ("value: 3", "# Nodes: 3 Edges: 3\n7\t10\t0.5\n10\t100000\t2\n100000\t7\t1250\n"),
        ("value: 1, index: [2, 3]", "w,a,b,c\n0.5,7,10,x\n2,10,100000,y\n1250,100000,7,z\n"),
        ("value: w, repeats: sum", "i,j,w\n7,10,.25\n10,100000,2\n100000,7,1250\n10,7,.25\n"),
        ("value: w, repeats: max", "i,j,w\n7,10,.25\n10,100000,2\n100000,7,1250\n7,10,.5\n"),
        ("value: w, weight: 1 / 2", "i,j,w\n7,10,1\n10,100000,4\n100000,7,2500\n"),
        (
            "value: w, where: {at: home}",
            "i,j,w,at\n7,10,0.5,home\n7,8,1,work\n10,100000,2,home\n100000,7,1250,home\n",
        ),
    ],
)
def test_one_network_however_it_is_saved(keys, text):
    network = Network(f"{{edges: {{file: e.csv, {keys}}}}}", e=text)
    assert network.names == ["7", "10", "100000"]
    assert network.entries() == TRIANGLE and network["layers"][""]["edges"] == 3


@pytest.mark.parametrize("header", ["", "from,to\n", "source,target\n"])
def test_identifiers_are_any_text(header):
    rows = 'Åsa,"Li, Wei"\n"Li, Wei",007\n7,Åsa\n'
    Path("e.csv.gz").write_bytes(gzip.compress((header + rows).encode()))
    pairs = [("Åsa", "Li, Wei"), ("Li, Wei", "007"), ("7", "Åsa")]
    assert Network("{edges: {file: e.csv.gz}}").entries() == both_ways(dict.fromkeys(pairs, 1))


@pytest.mark.parametrize("text", ["1 2\n2\t3\n3\t4\n", "1\t2\n2,3\n3,4\n", "1;2\n2,3\n3,4\n"])
def test_an_edge_with_another_separator_is_not_taken_for_a_title(text):
    assert "line 1 holds numbers too" in described("{edges: {file: e.csv}}", e=text, status=2)


def test_directed_edges_are_listed_from_both_ends():
    network = Network(
        "{edges: {file: e.csv, value: w, directed: true}}", e="i,j,w\na,b,1\nb,a,2\nc,a,3\nb,c,0\n"
    )
    assert network.entries() == {("a", "b"): 1, ("b", "a"): 2, ("c", "a"): 3}
    assert network.entries(side="in") == {("b", "a"): 1, ("a", "b"): 2, ("a", "c"): 3}


def test_the_headings_say_which_way_an_edge_leads():
    network = Network("{edges: {file: e.csv, directed: true}}", e="Target,Source\na,b\n")
    assert network.entries() == {("b", "a"): 1}


def test_a_random_table_gives_its_own_matrix():
    random = np.random.default_rng(1)
    i, j = random.zipf(1.3, (2, 5000)) % 300
    w = random.integers(1, 9, 5000)
    pd.DataFrame({"i": i, "j": j, "w": w}).to_csv("e.csv", index=False)
    expected = np.zeros((300, 300))
    np.add.at(expected, (i, j), w * (i != j))
    network = Network("{people: 300, edges: {file: e.csv, value: w, repeats: sum}}")
    assert np.array_equal(network.matrix().toarray(), expected + expected.T)


@pytest.mark.parametrize("first", [0, 1])
def test_counted_people_are_numbered_from_0_or_1(first):
    network = Network("{people: 4, edges: {file: e.csv}}", e=f"i,j\n{first},3\n")
    assert network.names == [str(first + i) for i in range(4)]
    assert network.entries() == both_ways({(str(first), "3"): 1})


PEOPLE = """
    name,Age group,risk,start,town,home
    zed,old,1.5,R,north,h1
    amy,young,0,,north,h2
    bob,old,2,S,south,h1
    cat,old,1,S,north,h1
    """


def test_people_bring_their_order_strata_attributes_and_states():
    network = Network(
        """{
          people: {file: p.csv, strata: {age: Age group}, attributes: [risk], state: start,
                   where: {town: north}},
          layers: {met: {file: e.csv}, home: {generate: groups, column: home}}}""",
        more="dimensions: {age: [young, old]}\n"
        "compartments: {'S[age]': 'size(network[age]) - R', 'R[age]': [0, 1]}",
        strata="[age]",
        p=PEOPLE,
        e="i,j\namy,zed\nbob,amy\n",
    )
    assert (network.names, network["age"]) == (["zed", "amy", "cat"], [1, 0, 1])
    assert network["risk"] == [1.5, 0, 1]
    assert [bytes.fromhex(network["state_labels"][i]) for i in network["states"]] == [
        b"R",
        b"",
        b"S",
    ]
    assert network.entries("met") == both_ways({("amy", "zed"): 1})
    assert network.entries("home") == both_ways({("cat", "zed"): 1})


def test_size_counts_the_people_of_strata():
    said = described(
        "{people: {file: p.csv, strata: {age: Age group, town: town}},"
        " edges: {generate: groups, column: home, weight: 1 / N}}",
        more="""
dimensions: {age: [young, old], town: [north, south]}
parameters:
  N: size(network)
  old: size(network["old"])
  both: sum(size(network[a, k]) * 10 ^ (2 * a + k - 3) for a in age, k in town)
compartments: {"S[age, town]": "size(network[town, age])", "R[age, town]": 0}
""",
        strata="[age, town]",
        p=PEOPLE,
    )
    assert re.findall(r"\) = (\d+)\n", said) == ["4", "3", "1201"]
    assert "every weight is 0.25" in said


def spells(keys, text, **options):
    entries = Network(f"{{edges: {{file: e.csv, {keys}}}}}", e=text, **options).entries()
    assert entries["a", "b"] == entries["b", "a"]
    return entries["a", "b"]


@pytest.mark.parametrize(
    ("keys", "text", "expected"),
    [
        ("time: t, duration: 1", "t,i,j\n5,a,b\n2,b,a\n1,a,b\n5,b,a\n", [[1, 3, 1], [5, 6, 1]]),
        ("end: 1, duration: 6, unit: hour", "12 a b\n18 a b\n", [[0.25, 0.75, 1]]),
        ("time: t, duration: d", "t,i,j,d\n1,a,b,5\n2,a,b,1\n8,a,b,0\n", [[1, 6, 1]]),
        ("time: 1, duration: {column: 4}", "1 a b 5\n7 a b 1\n", [[1, 6, 1], [7, 8, 1]]),
        ("time: t, end: e, origin: 1000", "t,e,i,j\n1001,1004,a,b\n", [[1, 4, 1]]),
        ("time: t, duration: 3, period: 7", "t,i,j\n13,a,b\n", [[0, 2, 1], [6, 7, 1]]),
        ("time: t, duration: 7, period: 7", "t,i,j\n2,a,b\n", [[0, 7, 1]]),
        (
            "time: t, duration: 0.2, value: w",
            "t,i,j,w\n0.1,a,b,2\n0.3,a,b,5\n",
            [[0.1, 0.3, 2], [0.3, 0.5, 5]],
        ),
    ],
)
def test_temporal_edges_become_spells(keys, text, expected):
    assert spells(keys, text) == expected


def test_spells_count_from_the_start_of_the_run():
    assert spells("time: t, duration: 1", "t,i,j\n7,a,b\n", time="{start: 5, end: 9}") == [
        [2, 3, 1]
    ]
    dated = "{start: 2020-03-01, end: 10, unit: day}"
    for keys, text, expected in [
        ("time: t", "t,i,j\n2020-03-02,a,b\n2020-03-03,a,b\n", [[1, 3, 1]]),
        ("time: t, end: e", "t,e,i,j\n2020-03-02,2020-03-04,a,b\n", [[1, 4, 1]]),
        (
            "time: t, duration: 360, unit: minute",
            "t,i,j\n2020-03-02 06:00:00,a,b\n",
            [[1.25, 1.5, 1]],
        ),
    ]:
        assert spells(keys, text, time=dated) == expected


LISTED = "{people: {file: p.csv}, edges: {file: e.csv}}"
TIMED = "{edges: {file: e.csv, time: t, %s}}"


@pytest.mark.parametrize(
    ("network", "edges", "place", "message"),
    [
        (WEIGHTED, "i,j,w\na,b,1\nb,c,-2\n", "e.csv:3:5", "a weight cannot be negative"),
        (WEIGHTED, "i,j,w\na,b,1\nb,c,NA\n", "e.csv:3:5", "a weight is missing"),
        (WEIGHTED, "i,j,w\na,b,1\nb,c,x\n", "e.csv:3:5", "expected a finite number"),
        (WEIGHTED, "i,j,w\na,b,1\nb,NA,1\n", "e.csv:3:3", "identifier of a person is missing"),
        (WEIGHTED, "i,j,w\na,b,1\nTotal,,1\n", "e.csv:3:7", "identifier of a person is missing"),
        (WEIGHTED, "i,j,w\na,b,1\nb,c,1\nb,a,2\n", "e.csv:4:1", "lines 2 and 4 both join 'b' and"),
        (WEIGHTED, "i,j,w\na,b,1\nb,a,1\na,b,1\n", "e.csv:4:1", "repeats: sum"),
        (WEIGHTED, "1,2,1\n2,3,1\n", "model.yaml:2", "if the table has no header"),
        (LISTED, "i,j\namy,zed\namy,Bob\n", "e.csv:3:5", "did you mean 'bob'?"),
        ("{people: 3, edges: {file: e.csv}}", "i,j\n1,4\n", "e.csv:2:3", "no person '4'"),
        ("{edges: {file: e.csv}}", "t,i,j\n1,2,3\n", "model.yaml:2", "not clear which columns"),
        ("{edges: {file: e.csv}}", "ann,bob\ncat,dan\n", "e.csv:1:1", "may be a header"),
        ("{edges: {file: e.csv, index: [1, 3]}}", "1,2\n2,3\n", "model.yaml:2", "from 1 to 2"),
        ("{edges: {file: e.csv, period: 7}}", "i,j\na,b\n", "model.yaml:2", "have a 'time'"),
        ("{people: {file: e.csv}, edges: {file: e.csv}}", "i,j\na,b\na,c\n", "e.csv:3:1", "line 2"),
        (
            "{people: size(network), edges: {file: e.csv}}",
            "i,j\n1,2\n",
            "model.yaml:2",
            "not known",
        ),
        ("{layers: {my home: {file: e.csv}}}", "i,j\na,b\n", "model.yaml:2", "name of a layer"),
        ("{edges: e.csv}", "i,j\na,b\n", "model.yaml:2", "needs a 'file' or a 'generate'"),
        (TIMED % "unit: s", "t,i,j\n1,a,b\n", "model.yaml:2", "how long each contact lasts"),
        (TIMED % "duration: 20", "t,i,j\n28820,a,b\n", "model.yaml:2", "as in 'unit: s'"),
        (TIMED % "duration: 2, period: 5", "t,i,j\n1,a,b\n5,a,c\n", "model.yaml:2", "go on for 6"),
        (TIMED % "end: e", "t,e,i,j\n1,2,a,b\n3,2,a,c\n", "e.csv:3:3", "ends before it starts"),
        (TIMED % "duration: 1", "t,i,j\n2020-03-01,a,b\n", "e.csv:2:1", "does not start on a date"),
        (
            TIMED % "duration: 2, value: w",
            "t,i,j,w\n1,a,b,1\n2,b,a,3\n",
            "e.csv:3:3",
            "lines 2 and",
        ),
    ],
)
def test_bad_input_is_refused_at_its_row(network, edges, place, message):
    said = described(network, status=2, e=edges, p=PEOPLE)
    assert said.startswith(place) and message in said


def test_what_is_left_out_is_said():
    said = described("{edges: {file: e.csv, index: [1, 2]}}", e="1 2 x\n2 2 y\n3 3 z\n")
    assert "line 2: this edge is left out, as it joins a person to themselves, and so is 1" in said
    assert "nothing in the model reads column 3" in said and "1 has no edge" in said


@needs_reference_data
def test_the_workplace_has_its_published_figures():
    section = f"""{{
        people: {{file: {WORKPLACE}/workplace_nodes.csv}},
        layers: {{
          total: {{file: {WORKPLACE}/workplace_edges.csv, value: seconds}},
          timed: {{file: {WORKPLACE}/workplace_contacts.csv, end: t, duration: 20, unit: s}}}}}}"""
    network = Network(section)
    joined = network.matrix("total").toarray() > 0
    assert np.linalg.eigvalsh(joined)[-1] == pytest.approx(19.88917, abs=1e-5)
    seconds = {
        pair: 86400 * sum(end - start for start, end, _ in times)
        for pair, times in network.entries("timed").items()
    }
    assert seconds == pytest.approx(network.entries("total"))
    said = described(section)
    assert "degrees from 4 to 44, mean 16.413, mean square 326.696" in said
    assert "weights from 20 to 14740, 196540 in all" in said
