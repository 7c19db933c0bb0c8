"""Errors that a user can act on. Each message names the cause and the next step."""


class NoisectError(Exception):
    """A failure that the command prints as one message, with exit code 2."""


class SetupError(NoisectError):
    """The test is not set up to tell candidates apart, so its answers so far mean nothing."""


class InputError(NoisectError, ValueError):
    """An argument, answer or file that noisect cannot use."""
