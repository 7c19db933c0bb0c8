"""Section 6 of the paper: find a noisy "T" with 16 stripe questions, then checks."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath

from noisect import Check, Coordinatewise, TwoPhase
from noisect.channels import Normal

SIDE, BOX, DIGITS, FLIP = 256, 32, 8, 0.1
# The paper does not say how bold its glyph is. This much ink brings mu and sigma near its values.
INK = 233
# A position is the glyph's centre, as (row, column). These keep all of the glyph in view.
CENTRES = range(BOX // 2, SIDE - BOX // 2 + 1)


@dataclass(frozen=True)
class Scene:
    image: np.ndarray
    centre: tuple[int, int]


@dataclass(frozen=True)
class Outcome:
    """The fitted channel, and for each test image its search and entropy after 0 to 16 answers."""

    channel: Normal
    noisy: list[Coordinatewise]
    entropies: np.ndarray
    checks: np.ndarray

    @property
    def scores(self):
        """(H(p_n) - (H(p_0) - n C)) / sqrt(n) at the last answer, which eq. 21 makes normal."""
        n = 2 * DIGITS
        return (self.entropies[:, n] - self.entropies[:, 0] + n * self.channel.capacity) / n**0.5


@cache
def template(samples=8):
    """A Computer Modern "T" stretched to fill the box: the INK pixels that it covers most."""
    outline = TextPath((0, 0), "T", size=100, prop=FontProperties(family="cmr10"))
    box, steps = outline.get_extents(), (np.arange(BOX * samples) + 0.5) / (BOX * samples)
    x, y = np.meshgrid(box.x0 + steps * box.width, box.y1 - steps * box.height)
    inked = outline.contains_points(np.column_stack([x.ravel(), y.ravel()]))
    cover = inked.reshape(BOX, samples, BOX, samples).sum(axis=(1, 3))
    glyph = np.zeros((BOX, BOX), dtype=bool)
    glyph.flat[np.argsort(-cover, axis=None, kind="stable")[:INK]] = True
    return glyph


def scenes(count, seed):
    """`count` noisy images, as a half for training and a half for testing."""
    rng, made = np.random.default_rng(seed), []
    for _ in range(count):
        row, column = rng.choice(CENTRES, 2).tolist()
        image = rng.random((SIDE, SIDE)) < FLIP
        top, left = row - BOX // 2, column - BOX // 2
        image[top : top + BOX, left : left + BOX] ^= template()
        made.append(Scene(image, (row, column)))
    return made[: count // 2], made[count // 2 :]


def ink_difference(image, coordinate, stripes):
    """Eq. 29: the ink inside the stripes, less the ink outside."""
    ink = image.sum(axis=1 - coordinate)
    return float(ink[stripes].sum() - ink[~stripes].sum())


def profile_log_odds(image, coordinate, stripes):
    """The log-odds that the centre is in the stripes, from the same row or column sums.

    A line's sum is near normal, with variance SIDE FLIP (1 - FLIP) whatever it holds, and each
    pixel of the glyph adds 1 - 2 FLIP to its mean. So a centre's log-likelihood is, up to a
    constant, the scaled correlation of the image's sums with the template's.
    """
    ink, profile = image.sum(axis=1 - coordinate), template().sum(axis=1 - coordinate)
    logs = np.correlate(ink, profile) * (1 - 2 * FLIP) / (SIDE * FLIP * (1 - FLIP))
    inside = stripes[CENTRES.start : CENTRES.stop]
    return float(np.logaddexp.reduce(logs[inside]) - np.logaddexp.reduce(logs[~inside]))


def noisy_search(channel):
    return Coordinatewise([channel] * 2, [(0, SIDE)] * 2, questions=[DIGITS] * 2)


@cache
def stripe_masks():
    """Each question's lines, by (coordinate, digit). All channels with u* = 1/2 share them."""
    asked = [question.subject for question in noisy_search(Normal(-1, 1, 1)).ask(2 * DIGITS)]
    return {(s.coordinate, s.digit): s.contains(np.arange(SIDE)) for s in asked}


def fit(answer, training):
    """The paper's channel, N(-mu, sigma^2) and N(mu, sigma^2), for this way of answering."""
    answers, inside = [], []
    for scene in training:
        for (coordinate, _), stripes in stripe_masks().items():
            answers.append(answer(scene.image, coordinate, stripes))
            inside.append(stripes[scene.centre[coordinate]])
    # An answer's mirror image is the answer to the opposite question. It makes the fit symmetric.
    answers, inside = np.array(answers), np.array(inside)
    return Normal.fit(np.r_[answers, -answers], np.r_[inside, ~inside])


def find(answer, channel, scene):
    """One finished search, and its entropy after each noisy answer."""
    noisy = noisy_search(channel)
    search = TwoPhase(noisy, valid=lambda at: at[0] in CENTRES and at[1] in CENTRES)
    entropies = [sum(noisy.entropies)]
    while not search.done:
        (question,) = search.ask()
        asked = question.subject
        if isinstance(asked, Check):
            # The paper takes a check to be an oracle, and counts those up to the true position.
            search.tell(question, asked.position == scene.centre)
        else:
            stripes = asked.contains(np.arange(SIDE))
            search.tell(question, answer(scene.image, asked.coordinate, stripes))
            entropies.append(sum(noisy.entropies))
    return search, entropies


def experiment(answer, training, testing):
    """Fit `answer(image, coordinate, stripes)` on some images, then search the others with it."""
    channel, noisy, entropies, checks = fit(answer, training), [], [], []
    for scene in testing:
        search, path = find(answer, channel, scene)
        noisy.append(search.noisy)
        entropies.append(path)
        checks.append(search.checks)
    return Outcome(channel, noisy, np.array(entropies), np.array(checks))
