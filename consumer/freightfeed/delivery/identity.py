"""Delivery ids. They are stored in records and in state, so the formula can never change."""

import hashlib
import json
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # Arrival is slow to import, and `parse` does not need it.
    from freightfeed.delivery.arrivals.arrival import Arrival

SHORTEST_ID = 6
"""An operator may shorten an id to this many characters."""


@lru_cache(maxsize=1024)  # Both preparing and deciding a file ask for its id.
def delivery_id(carrier: str, uri: str, content: str) -> str:
    """`content` is the SHA-256 of the stored bytes."""
    return hashlib.sha256(json.dumps([carrier, uri, content]).encode()).hexdigest()[:24]


def unread_delivery_id(arrival: "Arrival", uri: str) -> str:
    """The id of a file that could not be read as announced.

    The id is made from what the event announced, and not from the bytes that are in storage now.
    Otherwise a file that was overwritten before it was read would get the id of the newer file.
    """
    claims = [arrival.version, arrival.etag, arrival.size]
    content = arrival.sha256 or ("" if claims == [None] * 3 else json.dumps(claims))
    return delivery_id(arrival.carrier, uri, content)
