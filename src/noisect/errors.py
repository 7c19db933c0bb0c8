"""Errors that a user can act on. Each message names the cause and the next step."""


class NoisectError(Exception):
    """A failure that the command prints as one message, with exit code 2."""


class InputError(NoisectError, ValueError):
    """An argument, answer or file that noisect cannot use."""
