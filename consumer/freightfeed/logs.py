"""One JSON object per line on standard error."""

import logging
import sys
from typing import TextIO

import structlog

from freightfeed.delivery.arrivals.redaction import redact

log = structlog.get_logger()


class _Forward(logging.Handler):
    """Logs libraries' warnings as JSON too, without their tracebacks."""

    def emit(self, record: logging.LogRecord) -> None:
        log.warning("library_warning", logger=record.name, detail=redact(record.getMessage()))


def configure_logs(level: str, stream: TextIO | None = None) -> None:
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(stream or sys.stderr),
    )
    # Never below warning: at debug, storage libraries log their requests' credentials.
    logging.basicConfig(handlers=[_Forward()], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
