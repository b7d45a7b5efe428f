"""Signing in to Amazon MSK with the process's AWS identity."""

import threading
from functools import partial

from freightfeed.clock import Clock
from freightfeed.errors import ConfigError, Outage

_RETRY_SECONDS = 10


class MskSignIn:
    """Keeps one token for all of a process's clients."""

    def __init__(self, region: str, clock: Clock) -> None:
        try:
            from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
        except ImportError:
            raise ConfigError("FREIGHTFEED_MSK_IAM_REGION needs freightfeed[msk]") from None
        self._sign = partial(MSKAuthTokenProvider.generate_auth_token, region)
        self._clock = clock
        self._lock = threading.Lock()
        self._token, self._expires_at, self._renew_at = "", 0.0, 0.0
        self.outage: Outage | None = None
        """Set while the token cannot be renewed. The broker's refusals then follow from that."""

    def properties(self) -> dict[str, object]:
        """Raises Outage if there has never been a token."""
        if not self._current("")[0] and self.outage:
            raise self.outage
        return {
            "security.protocol": "SASL_SSL",
            "sasl.mechanism": "OAUTHBEARER",
            "oauth_cb": self._current,
        }

    def _current(self, config: str) -> tuple[str, float]:
        """A token and when it expires. librdkafka's thread calls it, so it must not raise."""
        with self._lock:
            now = self._clock.now().timestamp()
            if now >= self._renew_at:
                try:
                    self._token, expires_ms = self._sign()
                except Exception as error:  # Its text may quote a credential.
                    problem = f"no AWS credentials to sign in with ({type(error).__name__})"
                    self.outage = Outage("broker", problem)
                    return self._token, now + _RETRY_SECONDS
                self._expires_at, self.outage = expires_ms / 1000, None
                self._renew_at = (now + self._expires_at) / 2
            return self._token, self._expires_at
