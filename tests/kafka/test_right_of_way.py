import threading

from freightfeed.kafka.right_of_way import RightOfWay


def test_a_lane_that_stops_renewing_holds_up_no_other():
    right_of_way, entered = RightOfWay(), threading.Event()

    def other_lane():
        with right_of_way.claim():
            entered.set()

    with right_of_way.claim():
        threading.Thread(target=other_lane, daemon=True).start()
        assert entered.wait(30)
