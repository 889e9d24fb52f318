import signal
import time

import pytest

from rgbd_seg_ros.system.signals import tidy_stop

ENDINGS = {signal.SIGINT: KeyboardInterrupt, signal.SIGTERM: SystemExit}


def plainly(number):
    signal.raise_signal(number)


def where_python_drops_it(number):
    class Collected:
        def __del__(self):
            signal.raise_signal(number)

    Collected()


def where_it_becomes_another_error(number):
    try:
        signal.raise_signal(number)
    except KeyboardInterrupt:
        raise ImportError from None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("number", ENDINGS)
@pytest.mark.parametrize("send", [plainly, where_python_drops_it, where_it_becomes_another_error])
def test_a_signal_stops_the_work_and_no_second_one_stops_the_tidying(send, number):
    steps, handler = [], signal.getsignal(number)

    def command():
        try:
            send(number)
            time.sleep(60)
            steps.append("worked on")
        finally:
            signal.raise_signal(signal.SIGHUP)
            steps.append("tidied")

    with pytest.raises(ENDINGS[number]) as ending, tidy_stop():
        command()
    assert steps == ["tidied"]
    assert ending.value.args == ((143,) if number == signal.SIGTERM else ())
    assert signal.getsignal(number) == handler
    assert signal.getitimer(signal.ITIMER_REAL) == (0, 0)
