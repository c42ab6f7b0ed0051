"""libepisim through ctypes."""

import ctypes as c

import numpy as np

from support import BUILD

HANDLE, TEXT, SIZE, OUT = c.c_void_p, c.c_char_p, c.c_size_t, c.c_void_p
PROGRESS = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_double, TEXT)
# The result and the arguments of each function. Once released, they must never change.
SIGNATURES = {
    "version": (TEXT, []),
    "error": (TEXT, []),
    "model_load": (c.c_int, [TEXT, OUT]),
    "model_parse": (c.c_int, [TEXT, TEXT, OUT]),
    "model_set": (c.c_int, [HANDLE, TEXT, c.c_double]),
    "model_option": (c.c_int, [HANDLE, TEXT, TEXT]),
    "model_free": (None, [HANDLE]),
    "run": (c.c_int, [HANDLE, PROGRESS, c.c_void_p, OUT]),
    "result_open": (c.c_int, [TEXT, OUT]),
    "result_save": (c.c_int, [HANDLE, TEXT]),
    "result_attribute": (c.c_int, [HANDLE, TEXT, OUT]),
    "result_list": (TEXT, [HANDLE, SIZE]),
    "result_shape": (c.c_int, [HANDLE, TEXT, OUT, OUT, OUT]),
    "result_dimension": (c.c_int, [HANDLE, TEXT, SIZE, OUT, OUT, OUT]),
    "result_coordinate": (c.c_int, [HANDLE, TEXT, SIZE, SIZE, OUT, OUT]),
    "result_read": (c.c_int, [HANDLE, TEXT, SIZE, SIZE, OUT]),
    "result_free": (None, [HANDLE]),
    "simulation_create": (c.c_int, [HANDLE, OUT]),
    "simulation_set": (c.c_int, [HANDLE, TEXT, OUT, SIZE]),
    "simulation_advance": (c.c_int, [HANDLE, c.c_double, PROGRESS, c.c_void_p]),
    "simulation_restart": (c.c_int, [HANDLE]),
    "simulation_shape": (c.c_int, [HANDLE, TEXT, OUT, OUT, OUT]),
    "simulation_observe": (c.c_int, [HANDLE, TEXT, OUT, SIZE]),
    "simulation_write": (c.c_int, [HANDLE, TEXT, OUT, SIZE]),
    "simulation_copy": (c.c_int, [HANDLE, OUT, SIZE]),
    "simulation_export": (c.c_int, [HANDLE, OUT, OUT]),
    "simulation_import": (c.c_int, [HANDLE, OUT, SIZE]),
    "simulation_free": (None, [HANDLE]),
}


class LibraryError(Exception):
    """Its text is the status, a colon and the report."""


def plain(value):
    return value.decode() if isinstance(value, bytes) else value


def call(name, *arguments, outputs=()):
    """Calls a function, and gives its outputs, which have these types, or else what it returns."""
    function = c.CDLL(str(BUILD / "libepisim.so"))[f"episim_{name}"]
    function.restype, function.argtypes = SIGNATURES[name]
    filled = [kind() for kind in outputs]
    encoded = [word.encode() if isinstance(word, str) else word for word in arguments]
    returned = function(*encoded, *map(c.byref, filled))
    if function.restype is c.c_int and returned != 0:
        raise LibraryError(f"{returned}: {call('error')}")
    return [plain(output.value) for output in filled] if outputs else plain(returned)


def load(path, text=None, **options):
    if text is None:
        (model,) = call("model_load", str(path), outputs=[HANDLE])
    else:
        (model,) = call("model_parse", text, str(path), outputs=[HANDLE])
    for name, value in options.items():
        call("model_option", model, name, str(value))
    return model


def run(model, listen=None):
    """`listen` takes the share done and a note, and cancels by being true."""

    def hear(_, done, note):
        return bool(listen(done, plain(note)))

    return call("run", model, PROGRESS(hear) if listen else PROGRESS(), None, outputs=[HANDLE])[0]


def attribute(result, name):
    return call("result_attribute", result, name, outputs=[TEXT])[0]


def variables(result):
    names = []
    while name := call("result_list", result, len(names)):
        names.append(name)
    return names


def dimensions(result, variable):
    """The name, size and units of each."""
    rank, _, _ = call("result_shape", result, variable, outputs=[SIZE, SIZE, TEXT])
    return [
        call("result_dimension", result, variable, axis, outputs=[TEXT, SIZE, TEXT])
        for axis in range(rank)
    ]


def coordinate(result, variable, axis, index):
    return call("result_coordinate", result, variable, axis, index, outputs=[c.c_double, TEXT])


def read(result, variable):
    values = np.empty([size for _, size, _ in dimensions(result, variable)])
    call("result_read", result, variable, 0, values.size, values.ctypes.data)
    return values


def contents(result):
    return {name: read(result, name).tobytes() for name in variables(result)}


class Simulation:
    """The methods that change it return it."""

    def __init__(self, path, text=None, **options):
        model = load(path, text, **options)
        (self.handle,) = call("simulation_create", model, outputs=[HANDLE])
        call("model_free", model)

    def __del__(self):
        call("simulation_free", getattr(self, "handle", None))

    def set(self, **values):
        for name, value in values.items():
            array = np.array(value, float)
            call("simulation_set", self.handle, name, array.ctypes.data, array.size)
        return self

    def advance(self, time, listen=None):
        progress = PROGRESS(lambda _, done, note: bool(listen(done))) if listen else PROGRESS()
        call("simulation_advance", self.handle, time, progress, None)
        return self

    def restart(self):
        call("simulation_restart", self.handle)
        return self

    def shape(self, name=None):
        """The time, the replicas and the elements."""
        return call("simulation_shape", self.handle, name, outputs=[c.c_double, SIZE, SIZE])

    def __getitem__(self, name):
        values = np.empty(self.shape(name)[1:])
        call("simulation_observe", self.handle, name, values.ctypes.data, values.size)
        return values[:, 0] if values.shape[1] == 1 else values

    def copy(self, sources):
        array = np.array(sources, np.uint32)
        call("simulation_copy", self.handle, array.ctypes.data, array.size)
        return self

    def export(self):
        (size,) = call("simulation_export", self.handle, None, outputs=[SIZE])
        states = c.create_string_buffer(size)
        call("simulation_export", self.handle, states, c.byref(SIZE(size)))
        return states.raw

    def restore(self, states):
        call("simulation_import", self.handle, states, len(states))
        return self
