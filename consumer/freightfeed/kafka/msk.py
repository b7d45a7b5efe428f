"""Signing in to Amazon MSK with the process's AWS identity.

librdkafka asks for tokens on a thread of its own, and no Python code may run there. Any Python code
can start the garbage collector, and librdkafka aborts the process if the collector destroys a
client on that client's own thread. So a thread of ours keeps a fresh token ready, and the callback
only reads an attribute.
"""

import threading
import time
import weakref
from functools import partial
from typing import Any

from freightfeed.clock import Clock
from freightfeed.errors import ConfigError, Outage

_RETRY_SECONDS = 2
_SPREADING_SECONDS = 60
"""For this long after a token has expired, a client may still report that it was refused."""


class MskSignIn:
    """Keeps one token for all of a process's clients."""

    def __init__(self, region: str, clock: Clock) -> None:
        try:
            from freightfeed.kafka.msk_signer import Signer
        except ImportError:
            raise ConfigError("FREIGHTFEED_MSK_IAM_REGION needs freightfeed[msk]") from None
        self._signer = Signer(region)
        self._clock = clock
        self._lock = threading.Lock()
        self._problem = "the token for signing in has expired"
        self._expires_at = self._doubted_until = 0.0
        self.offered: tuple[str, float] | None = None
        """The token, and until when librdkafka may use it."""

    @property
    def outage(self) -> Outage | None:
        """An outage while no token is valid, so that a refused sign-in is retried and not fatal."""
        is_valid = self._doubted_until < self._clock.now().timestamp() < self._expires_at
        return None if is_valid else Outage("broker", self._problem)

    def properties(self) -> dict[str, Any]:
        """Raises Outage if there has never been a token."""
        with self._lock:
            if self.offered is None:
                wait = self.renew()
                if self.offered is None:
                    raise Outage("broker", self._problem)
                arguments = (weakref.ref(self), wait)
                threading.Thread(target=_keep_fresh, args=arguments, daemon=True).start()
        return {
            "security.protocol": "SASL_SSL",
            "sasl.mechanism": "OAUTHBEARER",
            "oauth_cb": partial(getattr, self, "offered"),  # The argument is getattr's default.
        }

    def renew(self) -> float:
        """Returns the seconds until the next renewal is due."""
        now = self._clock.now().timestamp()
        if self.offered and now > self._expires_at:
            self._doubted_until = now + _SPREADING_SECONDS
        try:
            token, self._expires_at = self._signer.sign()
        except Exception as error:  # Its text may quote a credential.
            self._problem = f"no AWS credentials to sign in with ({type(error).__name__})"
            if self.offered:  # librdkafka cannot make a new client with a token that has expired.
                self.offered = self.offered[0], max(self._expires_at, now + 5 * _RETRY_SECONDS)
            return _RETRY_SECONDS
        self.offered = token, self._expires_at
        return max((self._expires_at - now) / 2, 0.1)


def _keep_fresh(reference: "weakref.ref[MskSignIn]", wait: float) -> None:
    """Ends once no client needs tokens."""
    while True:
        time.sleep(wait)
        if not (sign_in := reference()):
            return
        wait = sign_in.renew()
        del sign_in
