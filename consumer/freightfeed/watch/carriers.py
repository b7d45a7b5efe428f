"""Which carrier a file's place names."""

import re

_LONGEST = 1024  # As an arrival allows.


def carrier_of(name: str, prefix: str, pattern: re.Pattern[str]) -> str:
    """Empty if there is none. `prefix` and `name` together are an object's key.

    The whole key is tried first, as a notification would have it. But a pattern that takes the
    key's first word from the prefix would give all files one carrier, so it is meant for the name.
    """
    match = pattern.search(prefix + name)
    if prefix and not (
        match and (match.start("carrier") > 0 or match.end("carrier") > len(prefix))
    ):
        match = pattern.search(name)
    carrier = (match["carrier"] if match else None) or ""
    return carrier if is_carrier_id(carrier) else ""


def is_carrier_id(text: str) -> bool:
    return 0 < len(text) <= _LONGEST and text.isprintable()
