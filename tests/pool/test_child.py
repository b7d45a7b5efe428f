"""A child's own limits, with the child in this process and no limit really set."""

import gzip
import resource
import signal
import time
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from freightfeed.limits import MIB, Limits
from freightfeed.pool import child
from freightfeed.pool.child import FileToRead, RecordReader, Request, Setup
from tests.harness.batches import batch
from tests.pool.test_pool import job

KEY = ("name", "version")


@pytest.fixture
def read(monkeypatch):
    def read(content, only_small=False):
        asked, seen = job(content), SimpleNamespace(limits={}, masks=[])

        def send(message):
            seen.answer = message[-1] if message else None
            seen.masks.append(signal.pthread_sigmask(signal.SIG_BLOCK, ()))

        texts = {KEY: [asked.mapping.text]}
        request = Request([FileToRead(asked.provenance, KEY, content, False)], texts, only_small)
        messages = [Setup(RecordReader(Limits(), b""), Limits()), request, EOFError]
        monkeypatch.setattr(child, "_limit", seen.limits.__setitem__)
        with pytest.raises(EOFError):
            child.Child(SimpleNamespace(recv=Mock(side_effect=messages), send=send)).serve()
        return seen

    return read


def test_the_kernel_is_told_a_files_cpu_budget(read):
    assert read(batch("a")).limits[resource.RLIMIT_CPU] < time.process_time() + 10


def test_no_timer_can_break_into_a_message(read):
    masks = read(batch("a")).masks
    assert masks and all({signal.SIGPROF, signal.SIGVTALRM} <= mask for mask in masks)


def test_a_file_that_must_be_small_is_given_back_if_it_unpacks_to_much(read, monkeypatch):
    monkeypatch.setattr(child, "SMALL_SECONDS", 1000)
    content = gzip.compress(batch("a") + b"\n" * 2 * MIB)
    assert read(content, only_small=True).answer.result is None
    assert read(content).answer.result.records
