"""The errors that this package raises for bad input."""

from os import PathLike


class CcgError(Exception):
    """A problem that the user can fix. The command prints it without a traceback."""


class FormatError(CcgError):
    """Text that does not follow its format, with its file and line where they are known."""

    def __init__(self, reason: str, path: str | PathLike | None = None, line: int | None = None):
        self.reason, self.path, self.line = reason, path, line
        place = ":".join(str(part) for part in (path, line) if part is not None)
        super().__init__(f"{place}: {reason}" if place else reason)
