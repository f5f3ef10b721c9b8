"""Every error that a user can meet. Messages name the cause and say what to change.

StanchionError
├── InvalidInput
│   ├── FormulaError
│   ├── PriorError
│   └── DataError
├── TooLarge
├── NotFound
├── Conflict
├── Unauthorized
├── Forbidden
├── QueueFull
├── Unavailable
└── SamplingError
"""


class StanchionError(Exception):
    """An error with a stable code, and fields (`column`, `rows`, `position`...) that locate it for a program."""

    code = "error"

    def __init__(self, detail: str, *, code: str | None = None, **fields: object) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.fields = fields

    def as_failure(self) -> dict[str, object]:
        return {**self.fields, "code": self.code, "category": type(self).code, "detail": self.detail}


class InvalidInput(StanchionError):
    code = "invalid_input"


class FormulaError(InvalidInput):
    code = "invalid_formula"


class PriorError(InvalidInput):
    code = "invalid_prior"


class DataError(InvalidInput):
    code = "invalid_data"


class TooLarge(StanchionError):
    code = "too_large"


class NotFound(StanchionError):
    code = "not_found"


class Conflict(StanchionError):
    code = "conflict"


class Unauthorized(StanchionError):
    code = "unauthorized"


class Forbidden(StanchionError):
    code = "forbidden"


class QueueFull(StanchionError):
    code = "queue_full"


class Unavailable(StanchionError):
    """The database or the storage cannot serve now. The same request may succeed later."""

    code = "unavailable"


class SamplingError(StanchionError):
    code = "sampling_failed"


def require_within(size: int, limit: int, what: str, advice: str) -> None:
    if size > limit:
        raise TooLarge(f"This request needs {size:,} {what}, and the limit is {limit:,}. {advice}", limit=limit)
