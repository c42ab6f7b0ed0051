"""The exceptions and the warnings."""


class EpisimError(Exception):
    """Where and why something failed, and what to do. A part that it lacks is None."""

    __module__ = "episim"

    message: str | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None
    hint: str | None = None


class InputError(EpisimError, ValueError):
    """A mistake in a model, a table, an option or a file."""

    __module__ = "episim"


class RunError(EpisimError, RuntimeError):
    """A device, a run or a write failed, or memory ran out."""

    __module__ = "episim"


class EpisimWarning(UserWarning):
    """A likely mistake, or a result that may mislead."""

    __module__ = "episim"


class Note(EpisimWarning):
    """Something that episim did for you, such as leaving a row of totals out of a table."""

    __module__ = "episim"
