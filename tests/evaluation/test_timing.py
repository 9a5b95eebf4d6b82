import pytest

from twinvoice.evaluation import timing


@pytest.mark.parametrize(("takes", "shares"), [(11, 5), (1, 5), (4, 2)])
def test_each_share_stands_for_all_segments_and_together_they_take_in_every_one(monkeypatch, takes, shares):
    signals, seen = [[(take, number) for number in range(3)] for take in range(takes)], []
    monkeypatch.setattr(timing, "perf_counter", lambda: len(seen))  # a second for each segment
    for share in range(shares):
        assert timing._seconds_for_all(seen.append, signals, share, shares) == pytest.approx(3 * takes)
    assert len(set(seen)) == 3 * takes
