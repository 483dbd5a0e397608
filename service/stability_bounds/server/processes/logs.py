"""One JSON object a line on standard error, for our events and the libraries' alike."""

import logging
import sys
import traceback
import warnings

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger


def configure(level: str) -> None:
    structlog.configure(
        processors=[structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
    processors: list[Processor] = [
        structlog.stdlib.ProcessorFormatter.remove_processors_meta,
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        _without_exception_text,
        structlog.processors.JSONRenderer(separators=(",", ":")),
    ]
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processors=processors))
    logging.basicConfig(handlers=[handler], level=max(logging.WARNING, _number(level)), force=True)
    logging.getLogger("stability_bounds").setLevel(_number(level))
    logging.getLogger("dbos").addHandler(logging.NullHandler())  # or DBOS adds a plain-text handler
    logging.getLogger("dbos").propagate = True
    logging.getLogger("dbos").addFilter(_is_no_cancellation)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes bytes of a broken upload
    logging.captureWarnings(True)
    warnings.simplefilter("ignore", UserWarning)  # Matplotlib's quote a user's text


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    """DBOS logs a canceled job's workflow as an error."""
    return not (record.exc_info and type(record.exc_info[1]).__name__ == "DBOSAwaitedWorkflowCancelledError")


def _number(level: str) -> int:
    return logging.getLevelNamesMapping()[level.upper()]


def _without_exception_text(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    """An exception's message may quote a user's data, so only its type and its place are logged."""
    info = event.pop("exc_info", None)
    error = sys.exception() if info is True else info[1] if isinstance(info, tuple) else info
    if error:
        event["exception"] = type(error).__name__
        frames = traceback.extract_tb(error.__traceback__)
        event["frames"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
    return event
