from contextlib import closing

import pytest

from tests.kafka.worker_bench import WorkerBench


@pytest.fixture
def bench(tmp_path):
    with closing(WorkerBench(tmp_path.resolve())) as made:
        yield made
