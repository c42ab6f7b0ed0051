"""Calls that can take long: their progress bar, their warnings, and Ctrl-C.

The library calls back several times a second. An exception cannot pass through C, so one that is
raised meanwhile is kept, cancels the work, and is raised again when the call has returned.
"""

import ctypes
import html
import json as json_module
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from types import FrameType
from typing import Any

from ._errors import EpisimWarning, Note
from ._library import Listener, check, decode, library

Progress = bool | Callable[[float], object] | None
SECONDS_WITHOUT_BAR = 1.0


class Text(str):
    """Text that a prompt or a notebook shows as it is, without quotes."""

    __module__ = "episim"

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self)}</pre>"


def take_text(pointer: ctypes.c_char_p, as_json: bool = False) -> Any:
    text = decode(pointer.value)
    library.episim_text_free(pointer)
    return json_module.loads(text) if as_json else Text(text)


def warn(note: str) -> None:
    """Warns from the caller's own line, whatever the depth inside the package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    category = EpisimWarning if ": warning: " in note else Note
    text = note.removeprefix("episim: warning: ").removeprefix("episim: note: ")
    warnings.warn(text, category, stacklevel=level)


class Watcher:
    def __init__(self, progress: Progress, quiet: bool) -> None:
        self.progress, self.quiet = progress, quiet
        self.started = time.monotonic()
        self.bar: Any = None
        self.raised: BaseException | None = None

    def listen(self, _context: int | None, done: float, note: bytes | None) -> int:
        try:
            if note is None:
                self.show(done)
            elif not self.quiet:
                warn(decode(note))
        except BaseException as raised:
            self.raised = self.raised or raised
        return self.raised is not None

    def show(self, done: float) -> None:
        if callable(self.progress):
            self.progress(done)
        elif self.bar is not None:
            self.bar.update(done - self.bar.n)
        elif done < 1 and self.wants_bar():
            from tqdm import tqdm

            layout = "{percentage:3.0f}% |{bar}| {remaining} left"
            self.bar = tqdm(total=1.0, initial=done, leave=False, bar_format=layout)

    def wants_bar(self) -> bool:
        if self.progress is not None:
            return bool(self.progress)
        if self.quiet or time.monotonic() - self.started < SECONDS_WITHOUT_BAR:
            return False
        return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def watch(call: Callable[[Any], int], progress: Progress = False, quiet: bool = False) -> None:
    """Makes a call, which is given the listener and returns the library's status."""
    watcher = Watcher(progress, quiet)
    handler = signal.getsignal(signal.SIGINT)
    holds_signal = callable(handler) and threading.current_thread() is threading.main_thread()

    # Python would otherwise raise at the first line of `listen`, before that can catch anything.
    def hold(number: int, frame: FrameType | None) -> None:
        try:
            handler(number, frame)  # type: ignore[misc, operator]
        except BaseException as raised:
            watcher.raised = raised

    if holds_signal:
        signal.signal(signal.SIGINT, hold)
    try:
        status = call(Listener(watcher.listen))
    finally:
        if holds_signal:
            signal.signal(signal.SIGINT, handler)
        if watcher.bar is not None:
            watcher.bar.close()
    if watcher.raised is not None:
        raise watcher.raised
    check(status)


def devices(*, json: bool = False) -> Any:
    """The CPUs and GPUs that episim can use, as `episim devices` lists them."""
    text = ctypes.c_char_p()
    library.episim_devices(json, ctypes.byref(text))
    return take_text(text, json)
