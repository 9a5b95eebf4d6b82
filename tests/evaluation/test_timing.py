import pytest

from twinvoice.evaluation import timing


@pytest.mark.parametrize(("takes", "shares"), [(11, 5), (1, 5), (4, 2)])
def test_each_share_stands_for_all_segments_and_together_they_take_in_every_one(monkeypatch, takes, shares):
    monkeypatch.setattr(timing, "seconds_for", lambda step: len(step()))  # a second for each segment
    signals, seen = [[(take, number) for number in range(3)] for take in range(takes)], set()
    for share in range(shares):
        assert timing._seconds_for_all(seen.add, signals, share, shares) == pytest.approx(3 * takes)
    assert len(seen) == 3 * takes
