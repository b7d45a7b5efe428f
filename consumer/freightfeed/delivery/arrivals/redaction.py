"""Masks credentials in URIs. If a URI is ambiguous, too much is masked rather than too little."""

import base64
import json
import re
from collections.abc import Iterator

from freightfeed.delivery.arrivals.documents import from_base64

MASK = "***"

# Each pattern consumes all that it scans and never backtracks, which keeps the time linear.
_AUTHORITY = re.compile(r'://([^/\s"]*+)')
_THROUGH_PASSWORD = re.compile(r'[^@\n]*+(?:[^\s"]|"(?![,}\]]))*+')
_QUERY = re.compile(r'\?[^\s"]*+')
_QUERY_VALUE = re.compile(r"=([^&]++)")
_PORT = re.compile(r":\d{1,5}[',.;:)\]]{0,3}$")
_IPV6 = re.compile(r"\[[0-9a-fA-F:.]{2,45}\]")
_JSON_STRING = re.compile(r'("(?:[^"\\]|\\.)*+"?)', re.DOTALL)
# A URI with a credential contains an "@" or a "?". If an event shows neither, they can only be
# hidden in a JSON escape or in base64. The shortest such URI takes at least eight characters of
# base64.
_SIGN_OF_CREDENTIAL = re.compile(r"[@?\\]|data_base64")
_MAYBE_BASE64 = re.compile(r'"([\w\s+/=-]{8,}+)(?="|\Z)')
_JSON_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])')

_CONTAINER_AT_ACCOUNT = ("abfs", "abfss", "wasb", "wasbs")
_BUCKETS = ("s3", "s3a", "gs", "gcs", "az", *_CONTAINER_AT_ACCOUNT)
MAX_WRAPPINGS = 4

# In these schemes, a "?" in the path is part of the file's name and does not start a query.
_LITERAL = (*_BUCKETS, "sftp", "ssh", "ftp", "smb", "memory")
# Even with those schemes, someone may paste a signed URL's query after the name. Such a query is
# recognised by these parameter names.
_STORAGE_CREDENTIALS = (
    r"[?&;_.-](?:sig|pass|pwd|sas)|signature|credentials?|secret|password|passwd|passphrase"
    r"|(?:access|security|session|sas)[_-]?token"
    r"|(?:access|account|api|private|secret)[_-]?key(?:[_-]?id)?"
)
# No bucket has a credential with one of these names, so in a bucket's URI they are part of the
# object's key.
_OTHER_CREDENTIALS = r"[?&;_.-](?:auth|jwt)|token|authorization"


def _outside(schemes: tuple[str, ...]) -> str:
    """A pattern for the `://` of any other scheme."""
    return "://" + "".join(rf"(?<!\b{scheme}://)" for scheme in schemes)


_HAS_QUERY = re.compile(rf"{_outside(_LITERAL)}|://[^/?]*+\?|(?:{_STORAGE_CREDENTIALS})=", re.I)
_OUTSIDE_BUCKETS = re.compile(_outside(_BUCKETS), re.I)
_OTHER_CREDENTIAL = re.compile(f"(?:{_OTHER_CREDENTIALS})=", re.I)


def redact(text: str) -> str:
    """The text with each URI's user, password and query values masked."""
    pieces: list[str] = []
    done = 0
    for start, end in sorted(_secrets(text)):
        if start > done:
            pieces += text[done:start], MASK
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def carries_credentials(uri: str) -> bool:
    """Whether the URI holds anything that `redact` masks, or has masked."""
    return any(_secrets(uri))


def redact_event(event: bytes) -> bytes:
    """The event with its credentials masked, even those inside JSON escapes or base64 data."""
    if b"\0" in event:  # It may be UTF-16, in which a password would not be found.
        return MASK.encode()
    text = event.decode(errors="surrogateescape")
    strings = _MAYBE_BASE64.findall(text)
    if not (_SIGN_OF_CREDENTIAL.search(text) or any(map(_is_base64_text, strings))):
        return event
    deepest = MAX_WRAPPINGS + 2  # The envelopes, a notification's data, and the strings in that.
    return _redact_strings(text, deepest).encode(errors="surrogateescape")


def _secrets(text: str) -> Iterator[tuple[int, int]]:
    first_uri = text.find("://")
    if first_uri < 0:
        return
    has_queries = _HAS_QUERY.search(text, first_uri) or (
        _OUTSIDE_BUCKETS.search(text) and _OTHER_CREDENTIAL.search(text, first_uri)
    )
    for query in _QUERY.finditer(text, first_uri) if has_queries else ():
        for value in _QUERY_VALUE.finditer(text, *query.span()):
            yield value.span(1)
    position = first_uri
    while authority := _AUTHORITY.search(text, position):
        start, end = authority.span(1)
        scheme = text[max(0, start - 8) : start - 3].lower()
        names = authority[1] if scheme.endswith(_BUCKETS) else _PORT.sub("", authority[1])
        position = start
        if ":" in _IPV6.sub("", names):
            # A password may hold "/" and "@", so it runs past the authority to the last "@".
            password = _THROUGH_PASSWORD.match(text, start)
            assert password
            end = password.end()
            if "@" not in password[0]:
                position = end
        elif scheme.endswith(_CONTAINER_AT_ACCOUNT):
            continue
        if (at := text.rfind("@", start, end)) >= start:
            position = at
            if at > start:
                yield start, at


def _redact_strings(text: str, wrappings: int) -> str:
    """Mask each JSON string separately, which also works if the text is not valid JSON."""
    pieces = _JSON_STRING.split(text)
    for index, piece in enumerate(pieces):
        quoted = index % 2 == 1
        plain = piece[1:].removesuffix('"') if quoted else piece
        plain = _JSON_ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), plain)
        is_data = index > 2 and pieces[index - 2] == '"data_base64"'
        if quoted and wrappings and plain.lstrip().startswith(("{", "[", '"')):
            masked = _redact_strings(plain, wrappings - 1)
        elif quoted and wrappings and (is_data or _is_base64_text(plain)):
            masked = redact(_redact_base64(plain, wrappings - 1))
        else:
            masked = redact(plain)
        if masked != plain:
            pieces[index] = json.dumps(masked) if quoted else json.dumps(masked)[1:-1]
    masked = "".join(pieces)
    try:
        json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        # What broke the JSON may be a quotation mark in the middle of a password.
        return redact(masked)
    return masked


def _is_base64_text(text: str) -> bool:
    try:
        decoded = (from_base64(text) or b"").decode()
    except UnicodeDecodeError:
        return False
    return "\0" not in decoded and ("://" in decoded or '"' in decoded)


def _redact_base64(encoded: str, wrappings: int) -> str:
    try:
        text = base64.urlsafe_b64decode(encoded + "==").decode(errors="replace")
    except ValueError:
        text = "\0"
    if "\0" in text:
        return MASK  # It cannot be searched for credentials, so all of it is masked.
    masked = _redact_strings(text, wrappings)
    return encoded if masked == text else base64.b64encode(masked.encode()).decode()
