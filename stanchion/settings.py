"""What an operator can set, each as the environment variable `STANCHION_<NAME>`."""

import base64
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

IN_PROCESS = "memory://"


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Words = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    """The defaults give the embedded service. docs/settings.md says what each means."""

    model_config = SettingsConfigDict(
        env_prefix="STANCHION_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    home: Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())] = Path("~/.stanchion")
    database_url: str | None = Field(default=None, pattern=r"^(sqlite|postgres(ql)?(\+psycopg)?)://", repr=False)
    broker_url: str = Field(default=IN_PROCESS, pattern=r"^(memory|rediss?)://", repr=False)
    storage_url: str | None = None

    cors_origins: Words = ()
    webhook_hosts: Words = ()
    webhook_secret: str | None = Field(default=None, repr=False)
    webhook_retry_seconds: PositiveFloat = 5
    retention_days: PositiveFloat | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["auto", "json", "text"] = "auto"

    cores: PositiveInt | None = None
    heavy_reads: PositiveInt = 2
    lease_seconds: float = Field(default=20, ge=1)
    short_job_seconds: PositiveFloat = 10
    max_attempts: PositiveInt = 3
    shutdown_seconds: float = Field(default=5, ge=0)

    max_upload_bytes: PositiveInt = 2**30
    max_unpacked_bytes: PositiveInt = 2 * 2**30
    max_json_bytes: PositiveInt = 64 * 2**20
    max_rows: PositiveInt = 20_000_000
    max_columns: PositiveInt = 10_000
    max_cells: PositiveInt = 200_000_000
    max_coefficients: PositiveInt = 5_000
    max_design_cells: PositiveInt = 250_000_000
    max_group_effects: PositiveInt = 2_000_000
    max_draw_values: PositiveInt = 1_000_000_000
    max_queued_jobs: PositiveInt = 10_000
    max_job_seconds: PositiveFloat = 24 * 3600
    max_job_bytes: PositiveInt | None = None

    @property
    def webhook_key(self) -> bytes:
        return base64.b64decode((self.webhook_secret or "").removeprefix("whsec_"), validate=True)

    @model_validator(mode="after")
    def _check_webhook_secret(self) -> Self:
        if self.webhook_hosts and len(self.webhook_key) < 24:
            raise ValueError("STANCHION_WEBHOOK_HOSTS needs STANCHION_WEBHOOK_SECRET: at least 24 bytes, in base64")
        return self
