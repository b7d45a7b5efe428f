"""Every setting, read from `FREIGHTFEED_*` environment variables."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from freightfeed.errors import ConfigError
from freightfeed.limits import MIB, Limits

_CHECKSUMS = ("*.md5", "*.md5sum", "*.sha1", "*.sha256", "*.sha256sum", "*.sha512", "*.crc")
_MARKERS = ("*.done", "*.ok", "*.ready", "*.trg", "*.lock", "_SUCCESS", "*_$folder$")
_TEMPORARY = ("*.tmp", "*.temp")
_UNFINISHED = ("*.part", "*.partial", "*.filepart", "*.crdownload", "*.uploading", "*._COPYING_")
_DESKTOP = (".*", "*~", "~$*", "Thumbs.db", "desktop.ini")


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(
        env_prefix="FREIGHTFEED_", env_nested_delimiter="__", env_ignore_empty=True, frozen=True
    )

    bootstrap_servers: str = Field(default="127.0.0.1:9092", description="Kafka's address.")
    topic_prefix: str = Field(
        default="freight",
        pattern=r"^[A-Za-z0-9._-]{1,200}$",
        description="The prefix of every topic, consumer group and transactional id.",
    )
    kafka: dict[str, SecretStr] = Field(
        default={},
        description="Any librdkafka property: `FREIGHTFEED_KAFKA__SASL_MECHANISM` sets "
        "`sasl.mechanism`.",
    )
    msk_iam_region: str | None = Field(
        default=None,
        description="Sign in to Amazon MSK in this region, with the process's AWS identity. Needs "
        "the extra `msk`.",
    )
    registry: Path = Field(
        default=Path("registry"),
        description="The folder of mappings. They are in its subfolder `carriers/`.",
    )
    sources: Annotated[tuple[str, ...], NoDecode] = Field(
        default=(),
        repr=False,
        description="The folders and buckets that files may be read from, as comma-separated "
        "paths or URIs.",
    )
    key_pattern: re.Pattern[str] = Field(
        default=re.compile(r"^(?P<carrier>[^/]+)/"),
        description="A regular expression whose group `carrier` finds the carrier's id, in a "
        "bucket notification's object key and in the paths that `watch` finds.",
    )
    ignore: Annotated[tuple[str, ...], NoDecode] = Field(
        default=(*_CHECKSUMS, *_MARKERS, *_TEMPORARY, *_UNFINISHED, *_DESKTOP),
        description="Comma-separated patterns for the names of files that are `ignored`, in any "
        "letter case. A pattern with a slash, such as `tmp/*`, is matched against "
        "the end of the path. Your patterns replace the defaults.",
    )
    pool_size: PositiveInt | None = Field(
        default=None,
        description="Processes that read files; one more is kept for small files. Unset: the CPUs "
        "that the container may use.",
    )
    pool_memory_bytes: int = Field(
        default=1024 * MIB,
        ge=128 * MIB,
        description="The most memory for each process that reads files. A file that needs more "
        "is quarantined as `limit_exceeded`.",
    )
    schema_registry_url: SecretStr | None = Field(
        default=None,
        description="The URL of a Schema Registry. With one, messages use Confluent framing. "
        "Without one, they use Avro's single-object encoding.",
    )
    schema_registry_username: str | None = Field(
        default=None, description="User for the Schema Registry's basic authentication."
    )
    schema_registry_password: SecretStr | None = Field(
        default=None, description="That user's password."
    )
    schema_registry_token: SecretStr | None = Field(
        default=None, description="A bearer token for the Schema Registry, in place of a user."
    )
    schema_registry_cluster: str | None = Field(
        default=None, description="With a token: Confluent Cloud's id of the registry, `lsrc-...`."
    )
    schema_registry_identity_pool: str | None = Field(
        default=None, description="With a token: Confluent Cloud's identity pool, `pool-...`."
    )
    schema_registry_ca_file: Path | None = Field(
        default=None, description="Certificates that sign the Schema Registry's, in PEM form."
    )
    schema_registry_register: bool = Field(
        default=True, description="Register the schemas at start. If false, only look them up."
    )
    http_host: str = Field(
        default="127.0.0.1",
        description="Address of `/metrics`, `/healthz` and `/readyz`. The image and the chart "
        "set `0.0.0.0`.",
    )
    http_port: int = Field(
        default=9464,
        ge=0,
        le=65535,
        description="The port of `/metrics`, `/healthz` and `/readyz`. With 0, a free port is "
        "chosen and logged.",
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        default="info", description="The lowest level that is logged."
    )
    grace_seconds: float = Field(
        default=10,
        ge=0,
        description="How long a missing, failing or unfinished file is tried again, after its "
        "event or the last write to it.",
    )
    transaction_timeout_seconds: int = Field(
        default=600, ge=2, description="The longest that publishing one file may take."
    )
    subscriber_groups: Annotated[tuple[str, ...], NoDecode] = Field(
        default=(),
        description="Comma-separated ids of the consumer groups that read invoices. Every minute, "
        "each replica measures how long invoices have been waiting for them.",
    )
    liveness_seconds: PositiveFloat = Field(
        default=300,
        description="Work that makes no progress for this long is started again, or fails "
        "`/healthz` if it is a lane's own. Keep it above 60, since calls to a silent broker or "
        "store take a while to time out.",
    )
    max_internal_errors: PositiveInt = Field(
        default=5,
        description="The service stops if files of this many carriers on one partition run into "
        "a bug, with no good file between them.",
    )
    remember_days: PositiveFloat = Field(
        default=90,
        description="For how many days the service remembers a published or discarded file. "
        "During that time it recognises the same bytes as a duplicate, and the file "
        "can be replayed.",
    )
    receipt_days: PositiveFloat = Field(
        default=730,
        description="How long a published invoice is recognised when it comes again. Receipts are "
        "never kept for less than `FREIGHTFEED_REMEMBER_DAYS`.",
    )

    def only_limits(self) -> Limits:
        """The limits alone, so that a child process gets no secret."""
        return Limits.model_validate(self.model_dump(include=set(Limits.model_fields)))

    @field_validator("sources", "ignore", "subscriber_groups", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        if isinstance(value, str):
            return tuple(item.strip() for item in value.split(",") if item.strip())
        return value

    @field_validator("key_pattern")
    @classmethod
    def _names_the_carrier(cls, pattern: re.Pattern[str]) -> re.Pattern[str]:
        if "carrier" not in pattern.groupindex:
            raise ValueError("the pattern needs a group (?P<carrier>...)")
        return pattern


def load_settings(**flags: Any) -> Settings:
    """The environment's settings, overridden by the flags that are not None."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        # Pydantic's own text quotes the value, which may be a secret.
        problems = (f"FREIGHTFEED_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise ConfigError("; ".join(problems)) from None
    except SettingsError as error:
        raise ConfigError(str(error)) from None
