"""Finding, choosing and testing devices, with PoCL, Oclgrind and the driver in fake_icd.c."""

import json
import os
from pathlib import Path

import pytest

from support import BUILD, DRIVERS, EPISIM, episim, execute, needs_oclgrind

DEVICE = DRIVERS / "device"
FAKE_ICD = BUILD / "tests" / "fake_icd.so"
REGISTERED = "".join(file.read_text() for file in Path("/etc/OpenCL/vendors").glob("*.icd"))
POCL = next((line for line in REGISTERED.split() if "pocl" in line), "libpocl.so.2")

KERNEL = """
kernel void work(global long *x, global long *null, local long *shared, int a, long b, float c) {
    shared[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = shared[3 - get_local_id(0)] * a + b + (long)(c * 200) + (null != 0);
}
"""
KERNEL_RESULT = [-3 * x + 2**40 + 100 for x in [7, 7, 0, 0, 0, 30, 20, 0]]


@pytest.fixture(autouse=True)
def _no_preset_devices(monkeypatch):
    for name in ["EPISIM_DEVICE", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH"]:
        monkeypatch.delenv(name, raising=False)


def machine(fakes=None, pocl=False, **variables):
    """The environment of a machine with just these drivers."""
    folder = Path("vendors").resolve()
    folder.mkdir()
    if fakes is not None:
        (folder / "fake.icd").write_text(f"{FAKE_ICD}\n")
    if pocl:
        (folder / "pocl.icd").write_text(f"{POCL}\n")
    return {"OCL_ICD_VENDORS": f"{folder}/", "FAKE_DEVICES": fakes or "", **variables}


def listed(env):
    return json.loads(episim("devices", "--json", env=env).stdout)


def computed(env, kernel=KERNEL):
    done = execute(DEVICE, "compute", "pocl", kernel, env=env)
    assert not done.stderr
    return [int(line) for line in done.stdout.split()]


def test_every_device_of_every_platform_is_listed_with_its_verdict():
    env = machine("wrong,nofp64,off,old,busy,full", pocl=True)
    devices = {device["name"]: device for device in listed(env)}
    assert [device["index"] for device in devices.values()] == list(range(7))
    for name, problem in [
        ("wrong", "fails the self-test in double precision: its random numbers differ"),
        ("nofp64", "no double precision"),
        ("off", "unavailable"),
        ("old", "lacks OpenCL C 1.2"),
        ("busy", "CL_DEVICE_NOT_AVAILABLE"),
        ("full", "out of memory"),
    ]:
        verdict = devices.pop(name)["double"]
        assert problem in verdict["problem"]
        assert not verdict["usable"] and not verdict["auto"]
    (cpu,) = devices.values()
    passed = {"usable": True, "problem": None, "hint": None, "self_test": "passed", "auto": True}
    assert (cpu["type"], cpu["double"], cpu["single"]) == ("cpu", passed, passed)
    assert 0 < cpu["largest_buffer"] <= cpu["memory"]
    text = episim("devices", env=env).stdout
    assert text.count("auto takes this device") == 2
    assert "unusable: it has no double precision" in text


@pytest.mark.parametrize(
    ("choice", "precision", "ranked"),
    [
        ("auto", "double", ["RTX 4090", "big integrated", "big cpu"]),
        ("auto", "single", ["big nofp64", "RTX 4090", "big integrated", "big cpu"]),
        ("gpu", "double", ["RTX 4090", "big integrated"]),
        ("CPU", "double", ["big cpu"]),
        ("1", "double", ["big integrated"]),
        ("rtx", "double", ["RTX 4090"]),
        ("4090", "double", ["RTX 4090"]),
    ],
)
def test_choices_rank_the_usable_devices(choice, precision, ranked):
    env = machine("big cpu,big integrated,RTX 4090,big nofp64,big off")
    assert execute(DEVICE, "rank", choice, precision, env=env).stdout.splitlines() == ranked


@pytest.mark.parametrize(
    ("fakes", "choice", "status", "messages"),
    [
        (None, "auto", 3, ["no OpenCL driver", "OCL_ICD_VENDORS is set", "pocl-opencl-icd"]),
        ("", "auto", 3, ["offers a device (found: Fake)", "install PoCL"]),
        ("nofp64", "auto", 3, ["no double precision", "--precision single"]),
        ("a cpu", "gpu", 3, ["no gpu device", "0 (cpu, a cpu)"]),
        ("a", "7", 2, ["no device matches '7'", "0 (gpu, a)"]),
        ("wrong", "auto", 3, ["wrong fails the self-test"]),
        ("full", "auto", 3, ["cannot launch kernel", "out of memory", "--memory"]),
    ],
)
def test_without_a_usable_device_the_error_says_what_to_do(fakes, choice, status, messages):
    done = execute(DEVICE, "acquire", choice, "double", env=machine(fakes), status=status)
    for message in messages:
        assert message in done.stderr


def test_auto_passes_over_failing_gpus_with_notes_but_a_named_one_fails():
    env = machine("wrong,busy,nofp64", pocl=True)
    done = execute(DEVICE, "acquire", "-", "double", env=env)
    assert done.stdout == execute(DEVICE, "rank", "cpu", "double", env=env).stdout
    for note in ["wrong fails the self-test", "context on busy", "not using nofp64"]:
        assert note in done.stderr
    env["EPISIM_DEVICE"] = "wrong"
    assert "self-test" in execute(DEVICE, "acquire", "-", "double", env=env, status=3).stderr
    assert not execute(DEVICE, "acquire", "cpu", "double", env=env).stderr


@pytest.mark.parametrize(
    ("flags", "precision", "fault"),
    [
        ("-cl-denorms-are-zero", "double", "flushes denormal"),
        ("-cl-unsafe-math-optimizations", "single", "fails the self-test in single"),
        ("-Dget_group_id=get_local_id", "double", "its statistics are wrong"),
    ],
)
def test_the_self_test_catches_a_real_compiler_that_cuts_corners(flags, precision, fault):
    execute(DEVICE, "acquire", "pocl", precision)
    env = {"POCL_EXTRA_BUILD_FLAGS": flags}
    assert fault in execute(DEVICE, "acquire", "pocl", precision, env=env, status=3).stderr


def test_an_unwritable_driver_cache_names_the_variable():
    env = machine(pocl=True, POCL_CACHE_DIR="/dev/null/pocl")
    assert "set POCL_CACHE_DIR" in episim("devices", env=env, status=3).stderr


def test_a_full_driver_cache_names_the_variable(tmp_path):
    env = {"POCL_CACHE_DIR": tmp_path, "XDG_CACHE_HOME": tmp_path}
    done = execute("sh", "-c", 'ulimit -f 4; "$0" devices', EPISIM, env=env)
    assert "set POCL_CACHE_DIR" in done.stdout


@pytest.mark.unsanitized
def test_a_driver_that_does_not_load_is_not_called_absent():
    done = execute("sh", "-c", 'ulimit -v 60000; "$0" devices', EPISIM, status=3)
    assert "registered but does not load" in done.stderr


@pytest.mark.skipif("nvidia" in REGISTERED, reason="NVIDIA's driver is registered here")
@pytest.mark.parametrize("scratch", ["scratch", "absent"])
def test_an_unregistered_nvidia_library_is_used_unless_the_user_steers_the_loader(scratch):
    Path("libnvidia-opencl.so.1").symlink_to(FAKE_ICD)
    Path("scratch").mkdir()
    libraries = [os.getcwd(), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    env = {"LD_LIBRARY_PATH": ":".join(libraries), "TMPDIR": scratch, "FAKE_DEVICES": "H100"}
    done = episim("devices", env=env)
    assert "H100 (gpu)" in done.stdout and "Portable Computing Language" in done.stdout
    assert "using NVIDIA's libnvidia-opencl.so.1" in done.stderr
    assert not os.listdir("scratch")
    done = episim("devices", env={**env, "OCL_ICD_VENDORS": "/etc/OpenCL/vendors/"})
    assert "H100" not in done.stdout and not done.stderr


def test_memory_is_counted_against_the_device():
    env = machine("small")
    execute(DEVICE, "allocate", "small", 0, 3 << 20, "release", 3 << 20, 1 << 20, env=env)
    done = execute(DEVICE, "allocate", "small", 4 << 20, env=env, status=3)
    assert "a buffer of 4M is needed, and its largest is 3M" in done.stderr
    done = execute(DEVICE, "allocate", "small", 3 << 20, 2 << 20, env=env, status=3)
    assert "5M is needed, and it has 4M" in done.stderr


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("kernel void work() { misspelt = 1; }", "undeclared identifier 'misspelt'"),
        ("kernel void other() {}", "CL_INVALID_KERNEL_NAME"),
        ("kernel void work(int a) {}", "takes 1 arguments, not 6"),
        (KERNEL.replace("long b", "int b"), "argument 4 of kernel work"),
    ],
    ids=["source", "name", "count", "size"],
)
@needs_oclgrind
def test_a_kernel_that_does_not_fit_is_named(source, message):
    assert message in execute("oclgrind", DEVICE, "compute", "auto", source, status=3).stderr


@needs_oclgrind
def test_buffers_arguments_and_the_self_test_are_clean_under_oclgrind(tmp_path):
    oclgrind = ["oclgrind", "--check-api", "--data-races"]
    done = execute(*oclgrind, DEVICE, "compute", "auto", KERNEL)
    assert ([int(line) for line in done.stdout.split()], done.stderr) == (KERNEL_RESULT, "")
    done = execute(*oclgrind, EPISIM, "devices", env={"XDG_CACHE_HOME": tmp_path})
    assert (done.stdout.count("self-test passed"), done.stderr) == (2, "")


def test_a_full_cache_drops_what_was_used_longest_ago(tmp_path):
    env, folder = {"XDG_CACHE_HOME": tmp_path}, tmp_path / "episim"
    computed(env)
    (own,) = folder.iterdir()
    os.utime(own, (1, 1))
    names = ["notes.txt", f"{1:016x}.Ab12Cd", f"{9:016x}", f"{3:016x}", f"{4:016x}"]
    for age, name in enumerate(names):
        with (folder / name).open("wb") as file:
            file.truncate(200 << 20)
        os.utime(folder / name, (10 + age, 10 + age))
    computed(env)  # reads the oldest entry, which makes it the newest
    computed(env, KERNEL.replace("200", "202"))
    left = {path.name for path in folder.iterdir()}
    assert len(left) == 5 and left > {own.name, "notes.txt", *names[3:]}


def test_a_stored_program_is_reused_and_a_damaged_one_replaced(tmp_path):
    env = {"XDG_CACHE_HOME": tmp_path / "cache", "POCL_CACHE_DIR": tmp_path / "pocl"}
    assert computed(env) == KERNEL_RESULT
    (entry,) = (tmp_path / "cache" / "episim").iterdir()
    whole, inode = entry.read_bytes(), entry.stat().st_ino
    assert computed({**env, "POCL_CACHE_DIR": tmp_path / "empty"}) == KERNEL_RESULT
    assert entry.stat().st_ino == inode
    middle = len(whole) // 2
    for damaged in [b"", whole[:middle], whole[:middle] + b"damage" + whole[middle + 6 :]]:
        entry.write_bytes(damaged)
        assert computed(env) == KERNEL_RESULT
        assert entry.read_bytes() != damaged
    assert computed(env, KERNEL.replace("200", "202")) == [x + 1 for x in KERNEL_RESULT]
    assert computed({**env, "XDG_CACHE_HOME": "/dev/null/cache"}) == KERNEL_RESULT
