import numpy as np
import pytest

from twinvoice.evaluation.claims import Claim
from twinvoice.evaluation.evidence import shift_variation
from twinvoice.features.wavelets import Dtcwt, Dwt
from twinvoice.metrics.intervals import Estimate


def between(low, high):
    return Estimate((low + high) / 2, np.zeros(1), 1, (low, high))


@pytest.mark.parametrize(
    ("intervals", "options", "expected"),
    [
        ([(0.01, 0.1)], {}, ("holds", "0")),
        ([(-0.1, -0.01)], {}, ("fails", "0")),
        ([(0, 0.1)], {}, ("inconclusive", "0")),
        ([(-0.06, -0.01)], {"margin": -0.062}, ("holds", "0")),
        ([(-0.07, -0.01)], {"margin": -0.062}, ("inconclusive", "0")),
        ([(0.1, 0.2), (-0.5, 0.1), (-0.02, -0.01)], {}, ("fails", "2")),
        ([(0.1, 0.2), (0, 0)], {"ties_hold": True}, ("holds", "1")),
    ],
)
def test_verdict_rules(intervals, options, expected):
    effects = {str(n): between(*interval) for n, interval in enumerate(intervals)}
    assert Claim("name", 1, "text", effects, **options).decide() == expected


def test_shift_variation_is_zero_for_a_transform_that_does_not_decimate(corpus):
    class Undecimated(Dwt):
        def sub_bands(self, signal):
            return [np.diff(signal, prepend=0)]

    measured = shift_variation({"none": Undecimated(), "dtcwt": Dtcwt(), "dwt": Dwt()}, corpus)
    assert max(measured["none"]) < 1e-9 < min(measured["dtcwt"]) < max(measured["dtcwt"]) < min(measured["dwt"])
