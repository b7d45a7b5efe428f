import threading
from unittest.mock import Mock

import pytest

from freightfeed.clock import Clock
from freightfeed.delivery.files.prepare import Attempt, Prepared
from freightfeed.kafka.lanes.preparation import Preparation


def begin(prepare):
    ended = threading.Event()
    attempt = Attempt(ledger=None)
    return Preparation(prepare, attempt, None, Clock(), ended.set), ended


@pytest.mark.parametrize("is_late", [False, True])
def test_a_closed_preparation_frees_its_spool_whenever_it_ends(is_late):
    may_end, prepared = threading.Event(), Prepared(uri="a", extracted=Mock(spool=Mock(size=0)))
    preparation, ended = begin(lambda attempt: may_end.wait() and prepared)
    if is_late:
        preparation.close()
    may_end.set()
    ended.wait()
    if not is_late:
        preparation.close()
    assert prepared.extracted.spool.close.called
