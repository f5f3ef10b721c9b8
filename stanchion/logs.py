"""Logs: one line an event, with the ids of the request and the job in hand."""

import json
import logging
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType

from stanchion.settings import Settings

_bound: ContextVar[Mapping[str, object]] = ContextVar("log_fields", default=MappingProxyType({}))
_logger = logging.getLogger("stanchion")


def log(event: str, level: int = logging.INFO, *, cause: BaseException | None = None, **fields: object) -> None:
    _logger.log(level, event, exc_info=cause, extra={"fields": fields})


@contextmanager
def logging_with(**fields: object) -> Iterator[None]:
    """Add the fields to every line that is logged within."""
    token = _bound.set({**_bound.get(), **fields})
    try:
        yield
    finally:
        _bound.reset(token)


def configure_logs(settings: Settings) -> None:
    as_text = settings.log_format == "text" or (settings.log_format == "auto" and sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_text))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    _logger.setLevel(settings.log_level.upper())


class _Formatter(logging.Formatter):
    def __init__(self, as_text: bool) -> None:
        super().__init__()
        self._as_text = as_text

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {"time": time, "level": record.levelname.lower(), "event": record.getMessage()}
        fields = {name: v for name, v in {**_bound.get(), **getattr(record, "fields", {})}.items() if v is not None}
        trace = {"traceback": self.formatException(record.exc_info)} if record.exc_info else {}
        if not self._as_text:
            return json.dumps(head | fields | trace, default=str)
        pairs = (f"{name}={json.dumps(value, default=str)}" for name, value in fields.items())
        return "\n".join([" ".join([*head.values(), *pairs]), *trace.values()])
