"""How many people in each group give a t-test 80% power? By simulation, and by the closed form."""

import numpy as np
from scipy import special

import noisect

EFFECT = 0.5  # the groups' difference, in standard deviations
ALPHA = 0.05
POWER = 0.8

rng = np.random.default_rng(0)


def critical_t(n):
    return special.stdtrit(2 * n - 2, 1 - ALPHA / 2)


def study_is_significant(n):
    """Simulate one study with n people in each group."""
    control, treated = rng.normal(0, 1, n), rng.normal(EFFECT, 1, n)
    error = np.sqrt((control.var(ddof=1) + treated.var(ddof=1)) / n)
    return bool(abs(treated.mean() - control.mean()) / error > critical_t(n))


def exact_power(n):
    """The statistic follows a noncentral t. Its far tail adds under 0.001 from n = 10 up."""
    return 1 - special.nctdtr(2 * n - 2, EFFECT * np.sqrt(n / 2), critical_t(n))


result = noisect.find_root(study_is_significant, 5, 500, POWER, integer=True, budget=10_000, seed=0)
if result.verdict != "found":
    raise SystemExit(result.reason)
low, high = result.interval
print(f"By {result.tests:,} simulated studies: {result.culprit} (95% interval: {low} to {high})")
print(f"By the closed form: {next(n for n in range(5, 501) if exact_power(n) >= POWER)}")
