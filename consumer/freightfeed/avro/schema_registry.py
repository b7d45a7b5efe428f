"""Choosing the framing, and the calls to a Schema Registry when one is set."""

import json
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from fastavro import parse_schema
from fastavro.types import Schema

from freightfeed.avro.framing import Framing
from freightfeed.avro.schemas import SCHEMA_OF_TOPIC, load_schema
from freightfeed.errors import ConfigError, Outage
from freightfeed.settings import Settings

_TIMEOUT_SECONDS = 10
URL_SETTING = "FREIGHTFEED_SCHEMA_REGISTRY_URL"
_NOT_A_REGISTRY = f"{URL_SETTING} does not answer as a Schema Registry does; check its path"


class ForeignMessage(ConfigError):
    """A message that was not written with any known schema of its topic."""


def framing_for(settings: Settings, *, register: bool) -> Framing:
    """The framing that the settings ask for. Raises Outage or ConfigError."""
    if settings.schema_registry_url is None:
        return Framing.single_object()
    registry = SchemaRegistry(settings)
    find_id = registry.register if register else registry.look_up
    return Framing.confluent(
        {
            topic: find_id(f"{settings.topic_prefix}.{topic}-value", load_schema(name))
            for topic, name in SCHEMA_OF_TOPIC.items()
        }
    )


class SchemaRegistry:
    """Wraps Confluent's client, and turns its errors into Outage or ConfigError."""

    def __init__(self, settings: Settings) -> None:
        # Imported here, because this import takes longer than the rest of a command's start-up.
        from confluent_kafka import schema_registry

        url = _split_url(settings)
        system = ssl.get_default_verify_paths()  # The client's default is certifi's certificates.
        trusted = settings.schema_registry_ca_file or system.cafile or system.capath
        properties = {
            "url": f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}",
            "ssl.ca.location": trusted and str(trusted),
            "timeout": _TIMEOUT_SECONDS,
            "max.retries": 0,  # The service retries, and can be stopped between attempts.
            **_authorization(settings, url),
        }
        self._library = schema_registry
        try:
            self._client = schema_registry.SchemaRegistryClient(properties)
        except OSError as error:
            raise ConfigError(f"FREIGHTFEED_SCHEMA_REGISTRY_CA_FILE: {error}") from None

    def register(self, subject: str, schema: dict[str, Any]) -> int:
        with self._errors(f"subject {subject}", ConfigError(_NOT_A_REGISTRY)):
            return _checked(self._client.register_schema(subject, self._wrapped(schema)))

    def look_up(self, subject: str, schema: dict[str, Any]) -> int:
        lacking = ConfigError(
            f"the Schema Registry lacks this release's {schema['name']} schema under the "
            f"subject {subject}; register it, or set FREIGHTFEED_SCHEMA_REGISTRY_REGISTER=true"
        )
        with self._errors(f"subject {subject}", lacking):
            return _checked(self._client.lookup_schema(subject, self._wrapped(schema)).schema_id)

    def schema(self, schema_id: int) -> Schema:
        lacking = ForeignMessage(f"the Schema Registry has no schema with id {schema_id}")
        with self._errors(f"schema {schema_id}", lacking):
            text = self._client.get_schema(schema_id).schema_str
        try:
            return parse_schema(json.loads(text or ""))
        except Exception:  # fastavro's errors share no base class.
            raise ForeignMessage(f"the schema with id {schema_id} is not Avro") from None

    def _wrapped(self, schema: dict[str, Any]) -> Any:
        return self._library.Schema(json.dumps(schema), "AVRO")

    @contextmanager
    def _errors(self, about: str, if_absent: ConfigError) -> Iterator[None]:
        try:
            yield
        except self._library.SchemaRegistryError as error:
            status = error.http_status_code
            raise (
                if_absent if status == 404 else _answered(status, error.error_message, about)
            ) from None
        except (ValueError, TypeError, AttributeError, KeyError):  # The answer is malformed.
            raise ConfigError(_NOT_A_REGISTRY) from None
        except Exception as error:  # The client's HTTP library depends on what is installed.
            raise _unanswered(error) from None


def _answered(status: int, message: str | None, about: str) -> Outage | ConfigError:
    if status >= 500 or status in (408, 429):
        return Outage("schema_registry", f"it answered HTTP {status}")
    if status in (401, 403):
        return ConfigError(
            f"the Schema Registry refused the credentials for {about} (HTTP {status}); check "
            "FREIGHTFEED_SCHEMA_REGISTRY_USERNAME and _PASSWORD, or _TOKEN, and their rights"
        )
    if status < 400:
        return ConfigError(f"the Schema Registry redirects; set {URL_SETTING} to its final address")
    if status in (409, 422):
        fault = "is incompatible with an earlier one" if status == 409 else "was rejected"
        return ConfigError(
            f"this release's schema {fault} at the Schema Registry's {about}, "
            f"which says {str(message)[:1000]!r}"
        )
    return ConfigError(f"{_NOT_A_REGISTRY} (HTTP {status})")


def _unanswered(error: BaseException) -> Outage | ConfigError:
    while not isinstance(error, OSError) and (cause := error.__cause__ or error.__context__):
        error = cause
    if isinstance(error, ssl.SSLCertVerificationError):
        return ConfigError(
            f"the Schema Registry's certificate is not trusted ({error.verify_message}); "
            "see FREIGHTFEED_SCHEMA_REGISTRY_CA_FILE"
        )
    return Outage("schema_registry", getattr(error, "strerror", None) or type(error).__name__)


def _split_url(settings: Settings) -> SplitResult:
    secret = settings.schema_registry_url
    try:
        url = urlsplit(secret.get_secret_value().strip() if secret else "")
        # An unescaped "/", "?" or "#" in the password would make part of it the host name.
        spilled = "@" in url.path or url.query or url.fragment
        if any(
            letter in " ," or not letter.isprintable() for letter in url.geturl().rpartition("@")[2]
        ):
            raise ConfigError(f"{URL_SETTING} has a character that is not allowed in a URL")
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and not spilled:
            return url
    except ValueError:  # Not passed on, because its message would quote part of the URL.
        pass
    raise ConfigError(
        f"{URL_SETTING} must read http[s]://HOST[:PORT][/PATH], with credentials percent-encoded"
    )


def _authorization(settings: Settings, url: SplitResult) -> dict[str, Any]:
    username = settings.schema_registry_username or unquote(url.username or "")
    password = unquote(url.password or "")
    if settings.schema_registry_password:
        password = settings.schema_registry_password.get_secret_value()
    if settings.schema_registry_token:
        if username or password:
            raise ConfigError("give the Schema Registry a token or a user, not both")
        token = settings.schema_registry_token.get_secret_value().strip()
        if not (token.isascii() and token.isprintable()):
            raise ConfigError("FREIGHTFEED_SCHEMA_REGISTRY_TOKEN must be one line of ASCII")
        fields = {"token": token, "logical.cluster": settings.schema_registry_cluster or ""}
        if settings.schema_registry_identity_pool:
            fields["identity.pool.id"] = settings.schema_registry_identity_pool
        # Not STATIC_TOKEN, which demands a cluster that only Confluent Cloud has.
        return {
            "bearer.auth.credentials.source": "CUSTOM",
            "bearer.auth.custom.provider.function": dict,
            "bearer.auth.custom.provider.config": {
                f"bearer.auth.{k}": v for k, v in fields.items()
            },
        }
    if password and not username:
        raise ConfigError(
            "the Schema Registry's password needs FREIGHTFEED_SCHEMA_REGISTRY_USERNAME"
        )
    return {"basic.auth.user.info": f"{username}:{password}"} if username else {}


def _checked(schema_id: object) -> int:
    if not isinstance(schema_id, int) or not 0 <= schema_id < 2**31:
        raise ValueError
    return schema_id
