"""Choosing the framing, and the calls to a Schema Registry when one is set."""

import base64
import json
import ssl
import urllib.request
from http.client import HTTPException, InvalidURL
from typing import Any
from urllib.error import HTTPError
from urllib.parse import SplitResult, unquote, urlsplit

from fastavro import parse_schema
from fastavro.types import Schema

from freightfeed.avro.framing import (
    Framing,
)
from freightfeed.avro.schemas import SCHEMA_OF_TOPIC, load_schema
from freightfeed.errors import ConfigError, Outage
from freightfeed.settings import Settings

_TIMEOUT_SECONDS = 10
URL_SETTING = "FREIGHTFEED_SCHEMA_REGISTRY_URL"
_NOT_A_REGISTRY = f"{URL_SETTING} does not answer as a Schema Registry does; check its path"


class ForeignMessage(ConfigError):
    """A message that no known schema of its topic wrote."""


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
    """The three calls that we need of Confluent's REST API."""

    def __init__(self, settings: Settings) -> None:
        url = _split_url(settings)
        self._base = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"
        self._headers = {
            "Accept": "application/vnd.schemaregistry.v1+json, application/json",
            "Content-Type": "application/vnd.schemaregistry.v1+json",
            **_authorization(settings, url),
        }
        try:
            tls = ssl.create_default_context(cafile=settings.schema_registry_ca_file)
        except OSError as error:
            raise ConfigError(f"FREIGHTFEED_SCHEMA_REGISTRY_CA_FILE: {error}") from None
        self._opener = urllib.request.build_opener(
            urllib.request.HTTPSHandler(context=tls), _NoRedirects
        )

    def register(self, subject: str, schema: dict[str, Any]) -> int:
        answer = self._call(f"/subjects/{subject}/versions", schema)
        if answer is None:
            raise ConfigError(_NOT_A_REGISTRY)
        return _schema_id(answer)

    def look_up(self, subject: str, schema: dict[str, Any]) -> int:
        answer = self._call(f"/subjects/{subject}", schema)
        if answer is None:
            raise ConfigError(
                f"the Schema Registry lacks this release's {schema['name']} schema under the "
                f"subject {subject}; register it, or set FREIGHTFEED_SCHEMA_REGISTRY_REGISTER=true"
            )
        return _schema_id(answer)

    def schema(self, schema_id: int) -> Schema:
        answer = self._call(f"/schemas/ids/{schema_id}")
        if answer is None:
            raise ForeignMessage(f"the Schema Registry has no schema with id {schema_id}")
        try:
            return parse_schema(json.loads(answer["schema"]))
        except Exception:  # fastavro's errors share no base class.
            raise ForeignMessage(f"the schema with id {schema_id} is not Avro") from None

    def _call(self, path: str, schema: dict[str, Any] | None = None) -> dict[str, Any] | None:
        """The answer to a GET, or to a POST of `schema`. None if there is no such thing."""
        body = json.dumps({"schema": json.dumps(schema)}).encode() if schema else None
        status, answer = self._exchange(path, body)
        if status == 404:
            return None
        if status >= 500 or status in (408, 429):
            raise Outage("schema_registry", f"it answered HTTP {status}")
        if status in (401, 403):
            raise ConfigError(
                f"the Schema Registry refused the credentials for {path} (HTTP {status}); check "
                "FREIGHTFEED_SCHEMA_REGISTRY_USERNAME and _PASSWORD, or _TOKEN, and their rights"
            )
        if 300 <= status < 400:
            raise ConfigError(
                f"the Schema Registry redirects; set {URL_SETTING} to its final address"
            )
        if status in (409, 422):
            fault = "is incompatible with an earlier one" if status == 409 else "was rejected"
            raise ConfigError(
                f"this release's schema {fault} at the Schema Registry's {path}, "
                f"which says {str(answer.get('message', ''))[:1000]!r}"
            )
        if status >= 400:
            raise ConfigError(f"{_NOT_A_REGISTRY} (HTTP {status})")
        return answer

    def _exchange(self, path: str, body: bytes | None) -> tuple[int, dict[str, Any]]:
        request = urllib.request.Request(self._base + path, body, self._headers)
        try:
            try:
                response = self._opener.open(request, timeout=_TIMEOUT_SECONDS)
            except HTTPError as error:
                response = error
            with response:
                status, content = response.status, response.read()
        except (InvalidURL, UnicodeError):
            raise ConfigError(f"{URL_SETTING} holds a character that a URL cannot") from None
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise ConfigError(
                    f"the Schema Registry's certificate is not trusted ({cause.verify_message}); "
                    "see FREIGHTFEED_SCHEMA_REGISTRY_CA_FILE"
                ) from None
            detail = getattr(cause, "strerror", None) or type(cause).__name__
            raise Outage("schema_registry", detail) from None
        try:
            return status, dict(json.loads(content))
        except (ValueError, TypeError):
            return status, {}


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would hand the credentials to the new address, and turn a POST into a GET."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def _split_url(settings: Settings) -> SplitResult:
    secret = settings.schema_registry_url
    try:
        url = urlsplit(secret.get_secret_value().strip() if secret else "")
        # A password with a bare "/", "?" or "#" spills out of its place and into the host's.
        spilled = "@" in url.path or url.query or url.fragment
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and not spilled:
            return url
    except ValueError:  # Its text would quote part of the URL.
        pass
    raise ConfigError(
        f"{URL_SETTING} must read http[s]://HOST[:PORT][/PATH], with credentials percent-encoded"
    )


def _authorization(settings: Settings, url: SplitResult) -> dict[str, str]:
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
        return {"Authorization": f"Bearer {token}"}
    if password and not username:
        raise ConfigError(
            "the Schema Registry's password needs FREIGHTFEED_SCHEMA_REGISTRY_USERNAME"
        )
    if username:
        return {
            "Authorization": f"Basic {base64.b64encode(f'{username}:{password}'.encode()).decode()}"
        }
    return {}


def _schema_id(answer: dict[str, Any]) -> int:
    schema_id = answer.get("id")
    if not isinstance(schema_id, int) or not 0 <= schema_id < 2**31:
        raise ConfigError(_NOT_A_REGISTRY)
    return schema_id
