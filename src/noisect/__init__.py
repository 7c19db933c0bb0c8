"""Find the culprit when every test can lie."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from noisect import channels as channels
    from noisect import families as families
    from noisect.errors import InputError as InputError
    from noisect.errors import NoisectError as NoisectError
    from noisect.inputs.images import read_image as read_image
    from noisect.published.bisection import ProbabilisticBisection as ProbabilisticBisection
    from noisect.published.coordinatewise import Coordinatewise as Coordinatewise
    from noisect.published.density import Posterior as Posterior
    from noisect.published.dyadic import Dyadic as Dyadic
    from noisect.published.odd_bound import odd_arm_bound as odd_arm_bound
    from noisect.published.priors import PiecewiseConstant as PiecewiseConstant
    from noisect.published.sluggish import SluggishGLR as SluggishGLR
    from noisect.published.two_phase import Check as Check
    from noisect.published.two_phase import TwoPhase as TwoPhase
    from noisect.published.two_phase import best_questions as best_questions
    from noisect.published.two_phase import expected_verifications as expected_verifications
    from noisect.running.find import find_change as find_change
    from noisect.running.find import find_item as find_item
    from noisect.running.find import find_odd as find_odd
    from noisect.running.find import find_root as find_root
    from noisect.searches.base import Question as Question
    from noisect.searches.base import Result as Result
    from noisect.searches.base import Search as Search
    from noisect.searches.base import Stop as Stop
    from noisect.searches.base import Verdict as Verdict
    from noisect.searches.change.search import ChangeResult as ChangeResult
    from noisect.searches.change.search import ChangeSearch as ChangeSearch
    from noisect.searches.item.search import ItemResult as ItemResult
    from noisect.searches.item.search import ItemSearch as ItemSearch
    from noisect.searches.odd.search import OddResult as OddResult
    from noisect.searches.odd.search import OddSearch as OddSearch
    from noisect.searches.root.search import RootResult as RootResult
    from noisect.searches.root.search import RootSearch as RootSearch
    from noisect.vision.locate import LocateResult as LocateResult
    from noisect.vision.locate import Match as Match
    from noisect.vision.locate import PreparedImage as PreparedImage
    from noisect.vision.locate import locate as locate

# Names load on first use, so that `noisect --help` never waits for NumPy.
_HOMES = {
    "ChangeResult": "searches.change.search",
    "ChangeSearch": "searches.change.search",
    "Check": "published.two_phase",
    "Coordinatewise": "published.coordinatewise",
    "Dyadic": "published.dyadic",
    "InputError": "errors",
    "ItemResult": "searches.item.search",
    "ItemSearch": "searches.item.search",
    "LocateResult": "vision.locate",
    "Match": "vision.locate",
    "NoisectError": "errors",
    "OddResult": "searches.odd.search",
    "OddSearch": "searches.odd.search",
    "PiecewiseConstant": "published.priors",
    "Posterior": "published.density",
    "PreparedImage": "vision.locate",
    "ProbabilisticBisection": "published.bisection",
    "Question": "searches.base",
    "Result": "searches.base",
    "RootResult": "searches.root.search",
    "RootSearch": "searches.root.search",
    "Search": "searches.base",
    "SluggishGLR": "published.sluggish",
    "Stop": "searches.base",
    "TwoPhase": "published.two_phase",
    "Verdict": "searches.base",
    "best_questions": "published.two_phase",
    "expected_verifications": "published.two_phase",
    "find_change": "running.find",
    "find_item": "running.find",
    "find_odd": "running.find",
    "find_root": "running.find",
    "locate": "vision.locate",
    "odd_arm_bound": "published.odd_bound",
    "read_image": "inputs.images",
}
_MODULES = ["channels", "families"]
# `import *` must work without the vision extra.
_NEED_VISION = ("vision.", "inputs.images")
__all__ = [*(name for name, home in _HOMES.items() if not home.startswith(_NEED_VISION)), *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"noisect.{name}")
    if name in _HOMES:
        return getattr(import_module(f"noisect.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'noisect' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_MODULES])
