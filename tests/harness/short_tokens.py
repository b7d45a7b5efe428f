"""The command line, with tokens for MSK that last 4 seconds and not 900."""

from aws_msk_iam_sasl_signer import MSKAuthTokenProvider

from freightfeed.cli.main import main

MSKAuthTokenProvider.DEFAULT_TOKEN_EXPIRY_SECONDS = 4
main()
