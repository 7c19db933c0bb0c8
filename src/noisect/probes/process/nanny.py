"""Undoing what Dask's nanny puts in a worker's environment, which would hide races and flakes."""

import multiprocessing
import sys
from collections.abc import Mapping
from functools import cache

import psutil

# The nanny's code sets this one, over the user's own. The others come from Dask's configuration.
_HASH_SEED = {"PYTHONHASHSEED": "6640"}


def without_nanny_settings(env: Mapping[str, str]) -> Mapping[str, str]:
    """On a worker, `env` with the user's own values in place of the nanny's."""
    if not _has_nanny():
        return env
    injected, users = _settings()
    undone = {name for name, value in injected.items() if env.get(name) == value}
    kept = {name: value for name, value in env.items() if name not in undone}
    return kept | {name: users[name] for name in undone & users.keys()}


def _has_nanny() -> bool:
    # A worker has imported Dask, which is slow and optional for the rest.
    dask = sys.modules.get("distributed")
    try:
        return bool(dask and dask.get_worker().nanny)
    except ValueError:  # Dask is in use, but this is no worker.
        return False


@cache
def _settings() -> tuple[dict[str, str], dict[str, str]]:
    """What the nanny sets unasked, and what the user set for the worker."""
    from dask import config

    defaults = config.get("distributed.nanny.pre-spawn-environ", {}, config.merge(*config.defaults))
    configured = config.get("distributed.nanny.environ", {})
    return _as_text(defaults) | _HASH_SEED, _as_text(configured) | _as_started()


def _as_started() -> dict[str, str]:
    """The environment that the nanny was started with, which the system keeps unchanged."""
    nanny = multiprocessing.parent_process()
    try:
        return psutil.Process(nanny.pid).environ() if nanny else {}
    except psutil.Error:
        return {}


def _as_text(settings: Mapping[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in settings.items() if value is not None}
