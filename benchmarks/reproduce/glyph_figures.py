"""The paper's figures 4 to 7: the glyph experiment."""

import numpy as np
from scipy import stats

from benchmarks.reproduce.canvas import panels
from benchmarks.reproduce.glyph import DIGITS, SIDE, stripe_masks


def _show(ax, pixels, title, **options):
    ax.imshow(pixels, **{"cmap": "gray", **options})
    ax.set(title=title, xticks=[], yticks=[])


def questions(scene):
    """Figure 4."""
    figure, (first, *rest) = panels(1, 4, height=2.5)
    _show(first, scene.image, "An image")
    for ax, (coordinate, digit) in zip(rest, [(1, 0), (1, 1), (0, 2)], strict=True):
        lines = np.expand_dims(stripe_masks()[coordinate, digit], 1 - coordinate)
        title = f"{('Row', 'Column')[coordinate]} question {digit + 1}"
        _show(ax, np.maximum(scene.image, lines * 0.5), title)
    return figure


def posteriors(testing, paper, better, shown=4):
    """Figure 5, with a third row for the better answers. A ring marks the truth."""
    figure, axes = panels(3, shown, width=8, height=2.2)
    for index, column in enumerate(axes.reshape(3, shown).T):
        _show(column[0], testing[index].image, "")
        for ax, outcome in zip(column[1:], (paper, better), strict=True):
            logs = [p.log_density(np.arange(SIDE)) for p in outcome.noisy[index].posteriors]
            _show(ax, np.add.outer(*logs), f"Checks: {outcome.checks[index]:,}", cmap="gray_r")
            ax.plot(*testing[index].centre[::-1], "o", color="red", fillstyle="none", ms=14)
    labels = "Image", "Log posterior, eq. 29", "Better answers"
    for ax, label in zip(axes[::shown], labels, strict=True):
        ax.set_ylabel(label)
    return figure


def checks_and_entropy(paper, better):
    """Figure 6, with the better answers' checks too."""
    figure, (left, right) = panels(1, 2)
    for name, outcome in ("Eq. 29", paper), ("Better answers", better):
        label = f"{name}: mean {outcome.checks.mean():,.1f}"
        left.hist(outcome.checks, 2 ** np.arange(2 * DIGITS + 1), alpha=0.7, label=label)
    left.set(xscale="log", xlabel="Checks", ylabel="Images")
    left.legend()
    n = np.arange(1, 2 * DIGITS + 1)
    right.plot(n, (paper.entropies[:, 1:] / n).T, color="C0", alpha=0.2, lw=0.5)
    right.axhline(1 - paper.channel.capacity, color="k", ls="--", label="$1 - C$")
    right.set(xlabel="Answers $n$", ylabel="$H(p_n) / n$")
    right.legend()
    return figure


def central_limit(paper):
    """Figure 7."""
    figure, (left, right) = panels(1, 2)
    sd = paper.channel.step_variance**0.5
    x = np.linspace(-4 * sd, 4 * sd, 200)
    left.hist(paper.scores, 25, density=True)
    left.plot(x, stats.norm.pdf(x, scale=sd), "k--", label="Theorem 3")
    left.set(xlabel=r"$(H(p_n) - H(p_0) + nC) / \sqrt{n}$ at $n = 16$", ylabel="Density")
    left.legend()
    stats.probplot(paper.scores, plot=right)
    right.set(title="", xlabel="Normal quantiles", ylabel="Measured quantiles")
    return figure
