"""Making a token for Amazon MSK. It needs the extra `msk`."""

from typing import Any

from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
from botocore.credentials import CredentialProvider
from botocore.session import Session


class Signer(CredentialProvider):  # type: ignore[misc]
    """Signs all tokens within one botocore session.

    By default each token has a new session, which assumes the role under a new name. That name is
    part of the principal, and the broker drops a connection whose principal changes.
    """

    def __init__(self, region: str) -> None:
        self._region = region
        self._session = Session()

    def load(self) -> Any:
        return self._session.get_credentials().get_frozen_credentials()

    def sign(self) -> tuple[str, float]:
        """A token, and when it expires in seconds since 1970."""
        sign = MSKAuthTokenProvider.generate_auth_token_from_credentials_provider
        token, expires_ms = sign(self._region, self)
        return token, expires_ms / 1000
