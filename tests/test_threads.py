import threading

import pytest

from tiebeam.parallel.threads import in_threads, meanwhile, thread_count


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")


def test_items_run_together_come_in_order_and_start_no_threads_of_their_own():
    both = threading.Barrier(2, timeout=30)

    def work(n):
        both.wait()
        return n, thread_count()

    assert in_threads(work, range(4)) == [(n, 1) for n in range(4)]


def test_an_error_tells_the_other_items_to_end():
    ended = threading.Event()
    with pytest.raises(ZeroDivisionError):
        in_threads(lambda n: ended.wait(30) if n else 1 / 0, range(2), ended)
    assert ended.is_set()


def test_an_error_beside_the_block_is_raised_after_it():
    with pytest.raises(ZeroDivisionError), meanwhile(lambda: 1 / 0):
        pass
