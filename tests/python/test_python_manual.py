"""The manual's examples in Python, and what its text says of them."""

import warnings

import numpy as np
import pytest
from scipy.optimize import fsolve

from manual import blocks


def test_the_how_to_guide(capsys):
    names = {}
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        for block in blocks("how-to/python.md", "python"):
            exec(block, names)

    # Final sizes solve z = 1 - s exp(-R z), where R is the matrix of the next generation.
    assert names["sizes"].mean() == pytest.approx(8929, rel=0.005)
    assert names["again"].outcomes.equals(names["result"].outcomes)
    spread = 0.04 / 0.2 * np.array([[9, 8], [2, 7]])
    susceptible = 1 - 10 / np.array([2000, 8000])
    attack = fsolve(lambda z: 1 - susceptible * np.exp(-spread @ z) - z, [1, 1])
    found = names["by_age"].outcomes["attack_rate"].mean("replica")
    np.testing.assert_allclose(found.sel(age=["child", "adult"]), attack, rtol=0.01)
    assert names["each"].outcomes.sizes == {"sample": 3, "replica": 100}
    assert -75 < names["likelihood"] < -65
    assert str(names["forecast"].mean["time"].values[-1]).startswith("1978-02-14")
    assert 300 < names["simulation"]["peak_infected"].mean() < 1200
    assert capsys.readouterr().out.endswith("did you mean 'beta'?\n")
