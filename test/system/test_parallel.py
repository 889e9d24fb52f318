import threading

from rgbd_seg_ros.system.parallel import map_ahead


def test_the_order_holds_when_the_first_finishes_last():
    second_done = threading.Event()

    def work(number):
        second_done.set() if number else second_done.wait()
        return number

    assert list(map_ahead(work, range(20), 2)) == list(range(20))


def test_it_reads_only_a_little_ahead():
    items = iter(range(1000))
    outcomes = map_ahead(str, items, 2)
    assert next(outcomes) == "0"
    outcomes.close()
    assert next(items) == 5
