"""Where is this patch in this image? The answer is that of exhaustive search, found sooner."""

from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from noisect.errors import InputError
from noisect.searches.base import Result, Verdict
from noisect.vision.copies import exact_copies
from noisect.vision.pixels import Pair, pair_up
from noisect.vision.pixels import PreparedImage as PreparedImage
from noisect.vision.scores import MAX_TIES, Best, Gatherer, Quality, Within
from noisect.vision.spectral import Spectral

if TYPE_CHECKING:
    from noisect.vision.pruning import Pruner

DEFAULT_THRESHOLD = 0.75  # Lower lets in more damaged copies, and more things that only look alike.
# Below this many values in the image, transforms are too quick to be worth starting Numba.
_WORTH_COMPILING = 250_000
# Steps of pruning allowed for each value of a tile: a fraction of what its transforms cost.
_STEPS = 32
_STEPS_AT_ONCE = 2  # the same for a try at the whole image, which is wasted if it fails
# Each failure in a row quarters the next try, so that hopeless pruning costs little. Now and then
# a tile gets the whole budget again, since another part of the image may prune well.
_MOST_QUARTERINGS, _RETRY_EVERY = 3, 16
_BATCH = 1024  # Positions that overlap a match are dropped this many at a time, by NumPy.


class Match(NamedTuple):
    """A place where the template matches.

    Attributes:
        row: That of the template's top left corner in the image.
        column: Likewise.
        quality: From 0 to 1, which is an exact copy.

    >>> locate([[0, 9, 0], [0, 0, 0]], [[9, 0]]).matches
    [Match(row=0, column=1, quality=1.0)]
    """

    row: int
    column: int
    quality: float


@dataclass(frozen=True, kw_only=True)
class LocateResult(Result):
    """Where a template lies, beside the fields of `Result`.

    The search is exact, so `confidence` is 1, and `tests` is the number of positions.

    Attributes:
        best: The (row, column) of the least squared difference, whatever the verdict.
        quality: How well the template matches there, from 0 to 1.
        matches: The best match, or with `find_all` each one. None are under the threshold.
        size: The template's height and width.

    >>> result = locate([[9, 0, 9, 0]], [[9, 0]])
    >>> print(result.verdict, result.best, result.candidates)
    ambiguous (0, 0) [(0, 0), (0, 2)]
    """

    best: tuple[int, int]
    quality: float
    matches: list[Match]
    size: tuple[int, int]


def locate(
    image: ArrayLike | PreparedImage,
    template: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    threshold: float | None = None,
    find_all: bool = False,
    compiled: bool | None = None,
) -> LocateResult:
    """Find the (row, column) at which the template differs least from the image.

    Args:
        image: An array of (height, width) or (height, width, channels), or a `PreparedImage`.
        template: The patch to find, as an array. Only its opaque pixels count.
        mask: Of the template's height and width. Only pixels that are nonzero in it count.
        threshold: The least quality of a match, from 0 to 1. By default, 0.75.
        find_all: List every match, best first, without overlaps.
        compiled: Whether to use Numba. By default, all but small images do.

    >>> image = np.random.default_rng(0).integers(0, 256, (40, 60), np.uint8)
    >>> locate(image, image[10:18, 30:38]).culprit
    (10, 30)
    """
    threshold = DEFAULT_THRESHOLD if threshold is None else threshold
    if not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
        raise InputError(f"threshold must be from 0 to 1, such as 0.75; got {threshold!r}.")
    pair = pair_up(image, template, mask)
    if compiled is None:
        compiled = pair.image.pixels.size >= _WORTH_COMPILING
    spectral, pruner = Spectral(pair), None
    if compiled:
        from noisect.vision.pruning import Pruner

        pruner = Pruner(pair)
        pruner.guess(_STEPS_AT_ONCE * pair.image.pixels.size)
    least = Best(pair)
    if not _prune_at_once(pair, pruner, least):
        if copies := exact_copies(pair):
            least = copies
        else:
            _search_tiles(pair, spectral, pruner, least)

    rows, columns = pair.positions
    ties = [divmod(place, columns) for place in least.places.tolist()]
    best, score = ties[0], float(least.scores[0])
    quality = Quality(pair).at(*best, score) if score else 1.0
    matches = [Match(*best, quality)]
    where = f"row {best[0]}, column {best[1]}"
    if quality < threshold:
        verdict, matches = Verdict.NONE, []
        reason = (
            f"The closest position, {where}, has quality {quality:.3f}, "
            f"under the threshold of {threshold:g}."
        )
    elif len(ties) > 1:
        verdict = Verdict.AMBIGUOUS
        count = f"At least {MAX_TIES:,}" if len(ties) == MAX_TIES else len(ties)
        reason = f"{count} positions match equally well, with quality {quality:.3f}."
    else:
        verdict = Verdict.FOUND
        reason = f"The best match is at {where}, with quality {quality:.3f}."
    if find_all and matches:
        matches = _all_matches(pair, spectral, pruner, matches[0], threshold)
    return LocateResult(
        verdict=verdict,
        culprit=best if verdict is Verdict.FOUND else None,
        confidence=1.0,
        candidates=ties if verdict is Verdict.AMBIGUOUS else [],
        tests=rows * columns,
        switches=0,
        reason=reason,
        best=best,
        quality=quality,
        matches=matches,
        size=pair.size,
    )


def _prune_at_once(pair: Pair, pruner: "Pruner | None", found: Gatherer) -> bool:
    """Searches the whole image in one step, if that is cheap."""
    rows, columns = pair.positions
    budget = _STEPS_AT_ONCE * pair.image.pixels.size + 4 * pair.template.size
    return pruner is not None and pruner.search((0, rows, 0, columns), found, budget)


def _search_tiles(pair: Pair, spectral: Spectral, pruner: "Pruner | None", found: Gatherer) -> None:
    """Prunes each tile, or transforms it where pruning would take longer."""
    columns = pair.positions[1]
    failures = 1
    for tile in spectral.tiles():
        if found.closed_from(tile[0] * columns + tile[2]):
            continue
        quarterings = min(failures % _RETRY_EVERY, _MOST_QUARTERINGS)
        budget = _STEPS * spectral.values_per_tile // 4**quarterings
        if pruner and pruner.search(tile, found, budget):
            failures = 0
        else:
            failures += 1
            spectral.search(tile, found)


def _all_matches(
    pair: Pair, spectral: Spectral, pruner: "Pruner | None", best: Match, threshold: float
) -> list[Match]:
    """Takes positions from the least score up, passing over any that overlaps one taken."""
    quality = Quality(pair)
    within = Within(quality.highest_score(threshold))
    if not _prune_at_once(pair, pruner, within):
        _search_tiles(pair, spectral, pruner, within)
    places, scores = np.concatenate(within.places), np.concatenate(within.scores)
    order = np.lexsort((places, scores))
    height, width = pair.size
    free = np.ones(pair.positions, bool)

    def take(row: int, column: int) -> None:
        top, left = max(0, row - height + 1), max(0, column - width + 1)
        free[top : row + height, left : column + width] = False

    matches = [best]
    take(best.row, best.column)
    for start in range(0, len(order), _BATCH):
        batch = order[start : start + _BATCH]
        for index in batch[free.ravel()[places[batch]]]:
            row, column = divmod(int(places[index]), free.shape[1])
            if free[row, column]:
                take(row, column)
                matches.append(Match(row, column, quality.at(row, column, scores[index])))
    return [match for match in matches if match.quality >= threshold]
