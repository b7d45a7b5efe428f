"""The JSON inside an event, and the error for an event that cannot be read."""

import base64
import json
from contextlib import suppress
from typing import Any

Document = dict[str, Any]


class BadEvent(Exception):
    """The event cannot be read. The message never quotes a value, which could be a secret."""


def parse(content: bytes | str, what: str) -> Any:
    if not content:
        raise BadEvent(f"{what} is empty")
    try:
        return json.loads(content if isinstance(content, str) else content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise BadEvent(f"{what} is not UTF-8") from None
    except json.JSONDecodeError as error:
        raise BadEvent(f"{what} is not JSON at character {error.pos}") from None
    except ValueError:
        raise BadEvent(f"{what} holds a number that is too long") from None


def unquoted(content: Any, what: str) -> Any:
    """Parse content that is a string of JSON or of base64 JSON. Return other content unchanged."""
    if not isinstance(content, str):
        return content
    return parse(from_base64(content) or content, what)


def from_base64(text: str) -> bytes | None:
    """The decoded bytes, or None if the text is not base64.

    JSON is never mistaken for base64, whose alphabet has no brackets or quotes.
    """
    with suppress(ValueError):
        return base64.b64decode("".join(text.split()), altchars=b"-_", validate=True)
    return None


def text_at(document: Any, path: str) -> str:
    for key in path.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    if not isinstance(document, str) or not document:
        raise BadEvent(f"the notification lacks {path}")
    return document
