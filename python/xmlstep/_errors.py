"""What the engine raises and warns of."""

from __future__ import annotations


class XmlstepError(Exception):
    """A fault in the data, the step or the surroundings. A part that does not apply is None."""

    def __init__(
        self,
        message: str,
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
        field: str | None = None,
        value: str | None = None,
    ) -> None:
        super().__init__(message)
        self.file, self.line, self.column, self.field, self.value = file, line, column, field, value


class XmlstepWarning(UserWarning):
    """A reading came to its end, but something was left unread, matched nothing, or was rejected or repaired."""
