"""What can go wrong."""


class Error(Exception):
    """The job failed. `hint` says what to do about it, if trommel knows."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}\nhint: {self.hint}" if self.hint else self.message


class UsageError(Error):
    """An argument is wrong, or does not go with another."""


class InputError(Error):
    """One text gave no valid record."""


class IncompleteWarning(UserWarning):
    """A run gave records, but some may be missing or wrong."""
