"""Files of format version 2, which must open whole for ever.

Until a release has written this format, the files may be made again from the models in the files
of format 1, or in their own:

    EPISIM_RECORD_FORMAT=1 .venv/bin/python -m pytest tests/result/test_format_2.py
"""

import io
import json
import os
import shlex
import shutil
import zlib
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from support import ROOT, episim, execute, needs_r
from test_format_1 import variables

FOLDER = ROOT / "tests" / "format_2"
each_file = pytest.mark.parametrize("name", ["ensemble.h5", "fluid.h5", "given.h5", "hosts.h5"])


@pytest.mark.skipif(not os.environ.get("EPISIM_RECORD_FORMAT"), reason="only to make the files")
@each_file
def test_record(name):
    earlier = ROOT / "tests" / "format_1" / name
    with h5py.File(earlier if earlier.exists() else FOLDER / name) as file:
        for source in file["inputs"].values():
            Path(source.attrs["path"]).write_text(source.asstr()[()])
        episim(*shlex.split(file.attrs["command"])[1:])
    shutil.copyfile(name, FOLDER / name)


@each_file
def test_the_file_is_whole_and_every_command_reads_it(name):
    path = FOLDER / name
    whole = path.read_bytes()
    assert int(whole[-9:], 16) == zlib.crc32(whole[:-9])
    with h5py.File(path) as file:
        assert file.attrs["format_version"] == 2
    assert episim("show", path).stderr == ""
    assert "<path" in episim("plot", path, "-o", "-").stdout
    assert json.loads(episim("compare", path, path, "--json").stdout)["verdict"] == "identical"


@each_file
def test_export_and_xarray_give_every_value(name):
    stored = variables(FOLDER / name)
    stored.pop("time_bounds", None)
    for top in {path.split("/")[0] for path in stored}:
        text = episim("export", FOLDER / name, "--group", top).stdout
        table = pd.read_csv(io.StringIO(text), dtype={"value": str})
        for variable, rows in table.groupby("variable"):
            group, _, leaf = f"{top}/{variable}".rpartition("/")
            values = stored.pop(f"{top}/{variable}")
            np.testing.assert_array_equal(rows["value"].map(float), values.ravel())
            np.testing.assert_array_equal(xr.load_dataset(FOLDER / name, group=group)[leaf], values)
    assert not stored


def test_counts_have_their_periods():
    text = episim("export", FOLDER / "ensemble.h5", "--select=time=2020-03-01").stdout
    rows = pd.read_csv(io.StringIO(text)).dropna(subset="period_start")
    assert set(zip(rows.variable, rows.period_start, strict=True)) == {("cases", "2020-02-28")}


def test_a_condition_keeps_its_replicas_and_its_weeks():
    path = FOLDER / "given.h5"
    met = xr.load_dataset(path, group="given").met
    rows = pd.read_csv(io.StringIO(episim("export", path, "--group=trajectories").stdout))
    assert list(rows.replica.unique()) == list(np.flatnonzero(met.any("scenario"))[:3])
    assert list(rows.epiweek.dropna().unique()) == ["2020-EW53", "2021-EW01"]
    assert json.loads(episim("show", path, "--json").stdout)["given"]["replicas"] == met.sum()


@needs_r
def test_r_reads_the_bounds():
    script = f'cat(ncdf4::ncvar_get(ncdf4::nc_open("{FOLDER / "hosts.h5"}"), "time_bounds"))'
    assert execute("Rscript", "-", input=script).stdout == "0 0 0 2 2 4"
