"""A command's connection to Kafka."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from freightfeed.cli.options import naming_flags, settings_with
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.clients import Clients

if TYPE_CHECKING:
    from freightfeed.api.operator import Operator


def connect(
    bootstrap_servers: str | None,
    prefix: str | None,
    registry: Path | None = None,
    sources: str | None = None,
) -> Admin:
    flags = {"bootstrap_servers": bootstrap_servers, "topic_prefix": prefix, "registry": registry}
    return Admin(Clients(settings_with(**flags, sources=sources)))


def operator_for(bootstrap_servers: str | None, prefix: str | None, **more: Any) -> "Operator":
    from freightfeed.api.operator import Operator  # Slow, and `connect` does not need it.

    flags = {"bootstrap_servers": bootstrap_servers, "topic_prefix": prefix, **more}
    with naming_flags(flags):
        return Operator(**flags)
