from io import BytesIO
from random import Random

import pytest

from freightfeed.inputs import unpacked


@pytest.mark.parametrize("seed", range(20))
def test_it_reads_as_a_file_does_and_a_short_step_back_starts_nothing_again(monkeypatch, seed):
    monkeypatch.setattr(unpacked, "_KEPT_BYTES", 50)
    random, starts = Random(seed), []
    blocks = [random.randbytes(random.randrange(30)) for _ in range(40)]
    ours = unpacked.unpacked(lambda: starts.append(1) or iter(blocks))
    file = BytesIO(b"".join(blocks))
    for _ in range(300):
        position, size = random.randrange(800), random.randrange(80)
        ours.seek(position)
        file.seek(position)
        assert (ours.read(size), ours.tell()) == (file.read(size), file.tell())

    ours.seek(0)
    ours.read(300)
    ours.read(1)
    before = len(starts)
    ours.seek(250)
    assert (ours.read(60), len(starts)) == (file.getvalue()[250:310], before)
