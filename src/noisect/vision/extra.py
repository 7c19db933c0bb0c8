"""The libraries that only the vision extra installs."""

from importlib import import_module
from typing import Any

from noisect.errors import NoisectError


def require(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise NoisectError(
            f"Searching images needs the vision extra ({error}). "
            "Install it with: pip install 'noisect[vision]'"
        ) from error
