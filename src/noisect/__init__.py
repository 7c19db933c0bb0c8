"""Find the culprit when every test can lie."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from noisect import channels as channels
    from noisect import families as families
    from noisect.beliefs.density import Posterior as Posterior
    from noisect.beliefs.priors import PiecewiseConstant as PiecewiseConstant
    from noisect.errors import InputError as InputError
    from noisect.errors import NoisectError as NoisectError
    from noisect.noise.odd_bound import odd_arm_bound as odd_arm_bound
    from noisect.probes.images import read_image as read_image
    from noisect.running.find import find_change as find_change
    from noisect.running.find import find_item as find_item
    from noisect.running.find import find_odd as find_odd
    from noisect.running.find import find_root as find_root
    from noisect.searches.base import Question as Question
    from noisect.searches.base import Result as Result
    from noisect.searches.base import Search as Search
    from noisect.searches.base import Verdict as Verdict
    from noisect.searches.bisection import ProbabilisticBisection as ProbabilisticBisection
    from noisect.searches.change import ChangeResult as ChangeResult
    from noisect.searches.change import ChangeSearch as ChangeSearch
    from noisect.searches.coordinatewise import Coordinatewise as Coordinatewise
    from noisect.searches.dyadic import Dyadic as Dyadic
    from noisect.searches.item import ItemResult as ItemResult
    from noisect.searches.item import ItemSearch as ItemSearch
    from noisect.searches.odd import OddResult as OddResult
    from noisect.searches.odd import OddSearch as OddSearch
    from noisect.searches.root import RootResult as RootResult
    from noisect.searches.root import RootSearch as RootSearch
    from noisect.searches.sluggish import SluggishGLR as SluggishGLR
    from noisect.searches.two_phase import Check as Check
    from noisect.searches.two_phase import TwoPhase as TwoPhase
    from noisect.searches.two_phase import best_questions as best_questions
    from noisect.searches.two_phase import expected_verifications as expected_verifications
    from noisect.vision.locate import LocateResult as LocateResult
    from noisect.vision.locate import Match as Match
    from noisect.vision.locate import PreparedImage as PreparedImage
    from noisect.vision.locate import locate as locate

# Names load on first use, so that `noisect --help` never waits for NumPy.
_HOMES = {
    "ChangeResult": "searches.change",
    "ChangeSearch": "searches.change",
    "Check": "searches.two_phase",
    "Coordinatewise": "searches.coordinatewise",
    "Dyadic": "searches.dyadic",
    "InputError": "errors",
    "ItemResult": "searches.item",
    "ItemSearch": "searches.item",
    "LocateResult": "vision.locate",
    "Match": "vision.locate",
    "NoisectError": "errors",
    "OddResult": "searches.odd",
    "OddSearch": "searches.odd",
    "PiecewiseConstant": "beliefs.priors",
    "Posterior": "beliefs.density",
    "PreparedImage": "vision.locate",
    "ProbabilisticBisection": "searches.bisection",
    "Question": "searches.base",
    "Result": "searches.base",
    "RootResult": "searches.root",
    "RootSearch": "searches.root",
    "Search": "searches.base",
    "SluggishGLR": "searches.sluggish",
    "TwoPhase": "searches.two_phase",
    "Verdict": "searches.base",
    "best_questions": "searches.two_phase",
    "expected_verifications": "searches.two_phase",
    "find_change": "running.find",
    "find_item": "running.find",
    "find_odd": "running.find",
    "find_root": "running.find",
    "locate": "vision.locate",
    "odd_arm_bound": "noise.odd_bound",
    "read_image": "probes.images",
}
_MODULES = ["channels", "families"]
# `import *` must work without the vision extra.
_NEED_VISION = ("vision.", "probes.images")
__all__ = [*(name for name, home in _HOMES.items() if not home.startswith(_NEED_VISION)), *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"noisect.{name}")
    if name in _HOMES:
        return getattr(import_module(f"noisect.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'noisect' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_MODULES])
