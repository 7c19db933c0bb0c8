"""Fresh draws for a probe that is copied to another process.

A copy of a random generator repeats the original's draws, and a search would take the repeats for
new evidence.
"""

import os
import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

# A generator lies near the probe, and looking further would slow each test of one with much data.
_MOST_OBJECTS, _MOST_MEMBERS = 2000, 200
_PLAIN = (str, bytes, int, float, type(None), type, ModuleType)


def call_afresh(probe: Callable[[Any], Any], origin: int, subject: Any) -> Any:
    """Run the probe with its generators seeded anew. `origin` is the process that submitted it."""
    if os.getpid() != origin:  # A worker inherits these, or seeds them again on import.
        random.seed()
        np.random.seed()  # noqa: NPY002
    for thing in _reachable(probe):
        if isinstance(thing, random.Random | np.random.RandomState):
            thing.seed()
        elif isinstance(thing, np.random.Generator):
            thing.bit_generator.state = type(thing.bit_generator)().state
    return probe(subject)


def _reachable(probe: Callable[[Any], Any]) -> Iterator[Any]:
    """What the probe holds or names, nearest first."""
    seen: dict[int, Any] = {id(probe): probe}
    waiting = deque([probe])
    while waiting:
        yield (thing := waiting.popleft())
        # Listed at once, since a probe on another thread may be changing it.
        for part in list(islice(_parts(thing), _MOST_MEMBERS)):
            if not isinstance(part, _PLAIN) and id(part) not in seen and len(seen) < _MOST_OBJECTS:
                seen[id(part)] = part
                waiting.append(part)


def _parts(thing: Any) -> Iterable[Any]:
    match thing:
        case partial():
            return thing.func, thing.args, thing.keywords
        case MethodType():
            return thing.__self__, thing.__func__
        case BuiltinMethodType():
            return (thing.__self__,)
        case FunctionType():
            named = [thing.__globals__.get(name) for name in _names(thing.__code__)]
            return thing.__defaults__, thing.__kwdefaults__, *_enclosed(thing), *named
        case dict():
            return thing.values()
        case list() | tuple():
            return thing
    slots = (getattr(thing, name, None) for name in getattr(type(thing), "__slots__", ()))
    return type(thing).__call__, getattr(thing, "__dict__", None), *slots


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _enclosed(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # The variable has no value yet.
            continue
