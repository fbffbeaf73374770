"""The faults that are the user's to mend."""

#: The exit codes after such a fault, and after the user has stopped a command.
INPUT_FAULT, INTERRUPTED = 2, 130


class InputError(ValueError):
    """A fault in the user's input. The command line prints the message and exits with 2."""


class UnsuitedError(InputError):
    """The input is sound, but this method cannot take it. The workflow skips the method."""
