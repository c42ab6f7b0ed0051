"""Fixtures that every test may use."""

import os

import pytest

# Most tests of tau are of its leaps, on models so small that it would take exact steps instead.
os.environ["EPISIM_ALWAYS_LEAP"] = "1"


@pytest.fixture(autouse=True)
def _work_in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
