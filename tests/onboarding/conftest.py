import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from freightfeed.limits import Limits
from freightfeed.mapping.registry import Registry
from freightfeed.onboarding.new_carrier import NewCarrier, add_carrier


@dataclass
class Onboarded:
    added: NewCarrier

    @property
    def text(self):
        return self.added.mapping_file.read_text("utf-8")

    @property
    def records(self):
        files = sorted(self.added.fixture_folder.glob("*.expected.json"))
        return [record for file in files for record in json.loads(file.read_text())["records"]]

    @property
    def asked(self):
        """The keys that have an open question."""
        return {question.split()[1].rstrip(":") for _, question in self.added.questions}


@pytest.fixture
def onboard(tmp_path):
    """Adds a carrier to an empty registry, from samples given as paths or as XML."""

    def add(*samples, carrier="ACME"):
        paths = []
        for index, sample in enumerate(samples):
            paths.append(sample if isinstance(sample, Path) else tmp_path / f"{index}.xml")
            if not isinstance(sample, Path):
                paths[-1].write_text(sample, "utf-8")
        return Onboarded(add_carrier(Registry(tmp_path / "registry"), carrier, paths, Limits()))

    return add
