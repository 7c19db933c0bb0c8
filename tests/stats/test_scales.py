import math

import pytest

from noisect.stats.scales import LogScale, scale_for


@pytest.mark.parametrize("typical", [1e-9, 3.0, 1e15])
@pytest.mark.parametrize("factor", [1e-4, 0.8, 1.25, 1e6])
def test_a_factor_on_a_reading_is_a_shift_of_its_logarithm(typical, factor):
    scale = scale_for([typical] * 8)
    level = scale.value(typical)
    shift = scale.value(factor * typical) - level
    assert shift == pytest.approx(math.log(factor))
    assert shift == pytest.approx(scale.shift(factor - 1, level))
    assert [scale.effect(shift), scale.share(level, shift)] == pytest.approx([factor - 1] * 2)


def test_zero_and_below_and_endless_readings_keep_their_order():
    scale, readings = LogScale(0.001), [-math.inf, -5, 0, 1e-7, 2, math.inf]
    values = [scale.value(reading) for reading in readings]
    assert values == sorted(set(values))
    assert all(map(math.isfinite, values))
    assert [scale.reading(value) for value in values] == pytest.approx(readings)
    assert scale.share(scale.value(-5), scale.value(-4) - scale.value(-5)) == pytest.approx(0.2)
