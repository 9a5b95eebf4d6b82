import numpy as np

from twinvoice.evaluation.transforms import measure
from twinvoice.features.wavelets import Dtcwt, Dwt


class Undecimated(Dwt):
    def sub_bands(self, signal):
        return [np.diff(signal, prepend=0)]


def test_shift_variation_is_zero_for_a_transform_that_does_not_decimate(corpus):
    none, dual, plain = (measure(each, corpus).shift_variation for each in (Undecimated(), Dtcwt(), Dwt()))
    assert max(none) < 1e-9 < min(dual) < max(dual) < min(plain)


def test_the_dual_tree_keeps_two_numbers_a_sample_and_loses_nothing(corpus):
    facts = measure(Dtcwt(levels=7, frame=1024), corpus)
    assert 2 <= min(facts.redundancy) <= max(facts.redundancy) < 2.01
    assert min(facts.fidelity_db) > 200
