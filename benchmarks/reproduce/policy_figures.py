"""The paper's figures 1 to 3: the two policies on a line."""

import math

import numpy as np
from scipy.optimize import brentq

from benchmarks.reproduce.canvas import panels
from noisect import Dyadic, ProbabilisticBisection, expected_verifications
from noisect.channels import BinarySymmetric, Discrete, Normal


def entropy_path(policy, channel, questions, rng):
    target = rng.random()
    if policy == "Dyadic":
        search = Dyadic(channel, questions=questions)
    else:
        search = ProbabilisticBisection(channel, precision=0, budget=questions)
    path = [search.posterior.entropy]
    while not search.done:
        (question,) = search.ask()
        asked = question.subject
        inside = asked.contains(target) if policy == "Dyadic" else target < asked
        search.tell(question, channel.sample(inside, rng))
        path.append(search.posterior.entropy)
    return path


def entropy_paths(seed, questions=50, runs=10):
    """Figure 1."""
    rng, (figure, axes) = np.random.default_rng(seed), panels(2, 2, height=2.8)
    cases = [
        ("Bisection", "symmetric 0.2", BinarySymmetric(0.2)),
        ("Bisection", "symmetric 0.4", BinarySymmetric(0.4)),
        ("Dyadic", "symmetric 0.2", BinarySymmetric(0.2)),
        ("Dyadic", "N(-1, 1) and N(1, 1)", Normal(-1, 1, 1)),
    ]
    for ax, (policy, name, channel) in zip(axes, cases, strict=True):
        for _ in range(runs):
            ax.plot(entropy_path(policy, channel, questions, rng), color="C0", alpha=0.6, lw=1)
        ax.plot([0, questions], [0, -questions * channel.capacity], "k--", label="$-nC$")
        title = f"{policy}, {name}, C = {channel.capacity:.2f}"
        ax.set(title=title, xlabel="Answers $n$", ylabel="$H(p_n)$, bits")
        ax.legend(loc="lower left")
    return figure


def _mirrored_z(kept):
    return Discrete([kept, 1 - kept], [0, 1])


def dyadic_sets():
    """Figure 2."""
    # The figure names no channel, only u* = 5/8. A mirrored Z channel can have that.
    kept = brentq(lambda kept: _mirrored_z(kept).optimal_mass - 5 / 8, 0.01, 0.99)
    channel = _mirrored_z(kept)
    figure, (ax,) = panels(1, 1, width=7, height=2.4)
    ax.broken_barh([(0, 1)], (-0.35, 0.7), color="0.85", edgecolor="k")
    for row, question in enumerate(Dyadic(channel, questions=3).ask(3), start=1):
        sets = [(float(low), float(high - low)) for low, high in question.subject.intervals()]
        ax.broken_barh([(0, 1)], (row - 0.35, 0.7), color="0.85", edgecolor="k")
        ax.broken_barh(sets, (row - 0.35, 0.7), color="0.35", edgecolor="k")
    ax.set_yticks(range(4), ["Prior", "$A_0$", "$A_1$", "$A_2$"])
    ax.set(title=f"Dyadic questions (dark) at $u^*$ = {channel.optimal_mass:.3f}", xlabel="$x$")
    ax.invert_yaxis()
    return figure


def checks_after_questions(eps=0.3, questions=5, digits=16):
    """Figure 3."""
    figure, (left, right) = panels(1, 2)
    search = Dyadic(BinarySymmetric(eps), questions=questions)
    for question in search.ask(questions):
        search.tell(question, 1)
    densities = [math.exp(log_p) * 2**questions for _, log_p in search.cells()]
    left.bar(range(len(densities)), densities)
    left.set(title=f"N = {questions}, eps = {eps}", xlabel="Cell, by rank", ylabel="$p_N$")
    checks = [expected_verifications(n, eps, 2 ** (digits - n)) for n in range(digits + 1)]
    right.plot(checks, "o-")
    right.set(title=f"$2^{{{digits}}}$ positions, eps = {eps}", ylim=(0, None))
    right.set(xlabel="Noisy questions N", ylabel="Expected checks")
    return figure
