"""The paper's table 1 and the numbers of its section 6, beside ours."""

import math

import numpy as np
from scipy.special import entr

from benchmarks.common import print_header, print_row
from noisect.channels import BinaryErasure, BinarySymmetric, Normal, Z

# Each quantity of section 6: its published value, and how to measure it.
SECTION_6 = {
    "mu": (64.76, lambda outcome: outcome.channel.m1),
    "sigma": (105.7, lambda outcome: np.sqrt(outcome.channel.cov)),
    "Capacity C, bits": (0.23, lambda outcome: outcome.channel.capacity),
    "Entropy after 16 answers, mean": (12.3, lambda outcome: outcome.entropies[:, -1].mean()),
    "Entropy after 16 answers, sd": (0.716, lambda outcome: outcome.entropies[:, -1].std(ddof=1)),
    "Mean of figure 7": (-0.01, lambda outcome: outcome.scores.mean()),
    "Checks, mean": (2021.5, lambda outcome: outcome.checks.mean()),
    "Checks, median": (647, lambda outcome: np.median(outcome.checks)),
    "Checks, sd": (4066.9, lambda outcome: outcome.checks.std(ddof=1)),
    "Checks, most": ("", lambda outcome: outcome.checks.max()),
}


def h(p):
    """The entropy of a Bernoulli variable, in bits."""
    return (entr(p) + entr(1 - p)) / math.log(2)


def closed_forms(eps):
    """Table 1, with the Z channel's base put right: each (channel, C, u*)."""
    u = 1 / ((1 - eps) * (1 + 2 ** (h(eps) / (1 - eps))))
    return [
        (BinarySymmetric(eps), 1 - h(eps), 0.5),
        (BinaryErasure(eps), 1 - eps, 0.5),
        (Z(eps), h(u * (1 - eps)) - u * h(eps), u),
    ]


def channels(eps=0.2):
    print_header("Channel", "C, table 1", "C, ours", "u*, table 1", "u*, ours")
    for channel, capacity, mass in closed_forms(eps):
        values = capacity, channel.capacity, mass, channel.optimal_mass
        print_row(f"`{type(channel).__name__}({eps})`", *(f"{value:.4f}" for value in values))
    normal = Normal(-1, 1, 1)
    ours = f"{normal.capacity:.4f}", "0.5000", f"{normal.optimal_mass:.4f}"
    print_row("`Normal(-1, 1, 1)`", "No closed form", *ours)
    print()


def section_6(*outcomes):
    print_header("Quantity", "Published", "Ours, eq. 29", "Ours, better answers")
    for name, (published, measure) in SECTION_6.items():
        print_row(name, published, *(f"{round(float(measure(o)), 2):g}" for o in outcomes))
    print()
