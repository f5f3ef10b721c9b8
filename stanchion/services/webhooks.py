"""Tell a URL that a fit has ended, as the Standard Webhooks specification lays down."""

import base64
import hmac
import json
import time
from dataclasses import dataclass
from logging import WARNING
from typing import Any

import httpx
from sqlalchemy import select, update

from stanchion.errors import InvalidInput
from stanchion.logs import log
from stanchion.services.context import Backend
from stanchion.settings import Settings
from stanchion.storage.records import Now, WebhookRecord
from stanchion.wording import quote

TRIES = 10
_TIMEOUT = 15


@dataclass(frozen=True)
class Delivery:
    project: str
    job_id: str
    url: str
    tries: int


def check_webhook(settings: Settings, url: str) -> httpx.URL:
    """The URL as it will be called. An allowed `host` means its usual ports, and `host:port` that one."""
    try:
        parsed = httpx.URL(url)
        host = parsed.netloc.decode().lower()
    except (httpx.InvalidURL, ValueError) as error:
        raise InvalidInput(f"`webhook` is not a URL: {error}", code="invalid_webhook") from error
    if parsed.scheme not in ("http", "https") or parsed.userinfo:
        raise InvalidInput("`webhook` must be an http or https URL with no user or password.", code="invalid_webhook")
    usual = f"{host}:{443 if parsed.scheme == 'https' else 80}"
    if not {host, usual} & {allowed.lower() for allowed in settings.webhook_hosts}:
        raise InvalidInput(
            f"Webhooks to {quote(host)} are not allowed. The operator lists hosts in STANCHION_WEBHOOK_HOSTS.",
            code="webhook_not_allowed",
        )
    return parsed


def take_due(backend: Backend) -> Delivery | None:
    """Take one delivery that is due. If its sender dies, it falls due again."""
    due = WebhookRecord.due_at <= Now()
    with backend.database.read(None) as session:
        job_id = session.scalar(select(WebhookRecord.job_id).where(due).order_by(WebhookRecord.due_at).limit(1))
    if job_id is None:
        return None
    take = update(WebhookRecord).where(WebhookRecord.job_id == job_id, due)
    take = take.values(tries=WebhookRecord.tries + 1, due_at=Now() + 4 * _TIMEOUT)
    with backend.database.write(None) as session:
        record = session.scalar(take.returning(WebhookRecord))
    return Delivery(record.project, record.job_id, record.url, record.tries) if record else None


def deliver(backend: Backend, delivery: Delivery, fit: dict[str, Any]) -> None:
    """Try once. Each failure triples the wait for the next try."""
    settings = backend.settings
    body = json.dumps({"type": f"fit.{fit['status']}", "timestamp": fit["ended_at"], "data": fit})
    try:
        url, headers = check_webhook(settings, delivery.url), _signed(settings, f"msg_{delivery.job_id}", body)
        # Redirects are not followed, since they could lead off the allowed hosts, and the reply is never read.
        with httpx.stream("POST", url, content=body, headers=headers, timeout=_TIMEOUT) as reply:
            failure = None if reply.is_success else f"HTTP {reply.status_code}"
    except (httpx.HTTPError, InvalidInput) as error:
        failure = repr(error)
    again = failure not in (None, "HTTP 410") and delivery.tries < TRIES
    due = Now() + settings.webhook_retry_seconds * 3 ** (delivery.tries - 1) if again else None
    with backend.database.write(None) as session:
        session.execute(update(WebhookRecord).where(WebhookRecord.job_id == delivery.job_id).values(due_at=due))
    if failure:
        log("webhook_failed", WARNING, job_id=delivery.job_id, tries=delivery.tries, reason=failure, again=again)
    else:
        log("webhook_sent", job_id=delivery.job_id, tries=delivery.tries)


def _signed(settings: Settings, id: str, body: str) -> dict[str, str]:
    timestamp = str(int(time.time()))
    signature = hmac.digest(settings.webhook_key, f"{id}.{timestamp}.{body}".encode(), "sha256")
    return {
        "content-type": "application/json",
        "webhook-id": id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
