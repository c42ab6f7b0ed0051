"""A sum is built once for the indices that it ignores, and anew for those that it reads."""

import numpy as np
import pytest

from ensembles import check, run, write


@pytest.mark.unsanitized
def test_sums_that_ignore_their_index_do_not_count_for_every_element():
    """Spelled out for each element, each of these would pass the limit on terms."""
    check("""
        time: {end: 1}
        dimensions: {patch: 15000}
        parameters:
          weight[patch]: patch
          share[p in patch]: weight[p] / sum(weight[q] for q in patch)
        compartments: {"S[patch]": 10, "I[patch]": 1}
        transitions:
          infection[patch]:
            from: S
            to: I
            per_capita: share * sum(I * weight / total(S + I) for patch in patch if weight > 1)
        outcomes:
          part[p in patch]: final(I[p] / sum(I[q] for q in patch))
        record: []
        """)


@pytest.mark.slow
def test_every_way_of_reading_an_outer_index_is_seen():
    write(
        """
        time: {end: 1}
        dimensions: {age: 3, town: 2}
        parameters:
          u[age]: [1, 10, 100]
          w[town]: [2, 3]
          named[a in age, town]: sum(u[b] * a for b in age)
          implied[age, town]: sum(u * k for k in town)
          filtered[a in age, town]: sum(u[b] for b in age if b <= a)
          shadowed[age, town]: u + sum(u * w for age in age)
          nested[a in age]: sum(sum(u[a] * k for k in town) * sum(b for k in town) for b in age)
          drawn[a in age]: sum(uniform(0, 1) for k in town)
        compartments: {"S[town]": [1, 2], "I[town]": [30, 40]}
        transitions: {"death[town]": {from: S, per_capita: 0}}
        outputs:
          member[town]: sum(sum(X * k for k in age) for X in (S, I))
          stratum: sum(total(S) * k for k in age)
        """,
        "base.yaml",
    )
    result = run(
        """
        extends: base.yaml
        dimensions: {risk: 2}
        stratify: [risk]
        compartments: {"S[town, risk]": town * risk}
        """,
        replicas=2,
    )
    u, w, a = np.array([[1], [10], [100]]), np.array([2, 3]), np.array([[1], [2], [3]])
    for name, expected in {
        "named": 111 * a + 0 * w,
        "implied": 3 * u + 0 * w,
        "filtered": np.cumsum(u, axis=0) + 0 * w,
        "shadowed": u + 111 * w,
        "nested": 36 * u[:, 0],
    }.items():
        assert np.array_equal(result[f"parameters/{name}"], expected), name
    assert len(np.unique(result["parameters/drawn"])) == 6
    assert result["mean/member"][0].tolist() == [[186, 192], [252, 264]]
    assert result["mean/stratum"][0].tolist() == [18, 36]
