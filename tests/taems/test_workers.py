import itertools
import operator

from taems.workers import open_workers


def test_answers_come_in_order_and_items_are_taken_as_needed():
    items = itertools.count()
    with open_workers(3) as workers:
        answers = workers.map(operator.mul, 2, items)
        assert list(itertools.islice(answers, 50)) == list(range(0, 100, 2))
    assert next(items) <= 50 + 2 * workers.count
