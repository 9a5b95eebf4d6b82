import threading

import pytest

from twinvoice.parallel import each, single_threaded


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setenv("TWINVOICE_THREADS", "2")


def test_an_idle_worker_helps_another_and_the_order_is_kept():
    both = threading.Barrier(2, timeout=30)  # broken unless two threads are inside at once

    def inner(number):
        both.wait()
        return number * number

    assert each(lambda count: each(inner, range(count)), [6, 0]) == [[0, 1, 4, 9, 16, 25], []]


@pytest.mark.parametrize("failing", [0, 1])
def test_an_error_reaches_the_caller_from_either_thread(failing):
    both = threading.Barrier(2, timeout=30)

    def inner(number):
        both.wait()
        return 1 / (number - failing)

    with pytest.raises(ZeroDivisionError):
        each(lambda count: each(inner, range(count)), [2, 0])


def test_nobody_helps_a_timing():
    def timed(count):
        with single_threaded():
            return set(each(lambda _: threading.Event().wait(0.01) or threading.get_ident(), range(count)))

    assert len(each(timed, [8, 0])[0]) == 1
