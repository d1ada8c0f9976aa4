"""Tasks on threads give what a plain loop would."""

import time

import pytest

from leanfit.search.runner import Runner


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_results_come_in_order_even_from_nested_maps(threads):
    with Runner(threads) as runner:
        found = runner.map(lambda n: runner.map(pow, range(n), [2] * n), range(12))
    assert found == [[i * i for i in range(n)] for n in range(12)]


@pytest.mark.parametrize("failing", range(3))
def test_an_error_in_any_thread_is_raised_and_stops_the_rest(failing):
    started = []

    def task(number):
        started.append(number)
        if number == failing:
            raise KeyError(number)
        time.sleep(0.01)

    with pytest.raises(KeyError), Runner(3) as runner:
        runner.map(task, range(1000))
    assert len(started) < 1000
