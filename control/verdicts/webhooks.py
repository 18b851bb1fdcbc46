"""Sends each change of decision to the webhook: signed, in order, and until it is taken."""

import asyncio
import hashlib
import hmac
import html
import json
import re
import time
from datetime import timedelta
from urllib.parse import quote

import httpx
import structlog

from ...schemas.results.verdicts import VerdictRecord
from ...schemas.settings import Settings
from ...sinks.analysis import verdicts
from ...sinks.database import Database
from ...telemetry import metrics
from ...telemetry.progress import PROGRESS
from .notes import RESTS_ON

_TIMEOUT_SECONDS = 10
# If a worker dies while sending, another tries after this long.
_LEASE = timedelta(seconds=3 * _TIMEOUT_SECONDS)
_LONGEST_WAIT_SECONDS = 600
_GIVE_UP_AFTER = timedelta(days=1)

log = structlog.get_logger()


async def send_webhooks(database: Database, settings: Settings, client: httpx.AsyncClient) -> None:
    """Sends all that are due. No transaction is open while the receiver is waited for."""
    while True:
        async with database.transaction() as db:
            claimed = await verdicts.claim_webhook(db, _LEASE, _GIVE_UP_AFTER)
        if not claimed:
            return
        record, retry_in = VerdictRecord(**claimed["body"]), None
        if fault := await _post(client, settings, record):
            metrics.WEBHOOK_FAILURES.inc()
            log.warning("the webhook failed", experiment=record.id, fault=fault)
            retry_in = timedelta(seconds=min(2 ** (claimed["attempts"] - 1), _LONGEST_WAIT_SECONDS))
            PROGRESS.failed("webhooks", fault, record.id, again_in=retry_in.total_seconds())
        else:
            PROGRESS.made("webhooks", record.id)
        async with database.transaction() as db:
            await verdicts.settle_webhook(db, record, retry_in)


async def _post(client: httpx.AsyncClient, settings: Settings, record: VerdictRecord) -> str | None:
    """What went wrong, without the URL: Slack's is a secret."""
    text = _message(record) + _link(settings.url, record.experiment)
    body = json.dumps({"text": text, **record.model_dump(mode="json")}).encode()
    timestamp = str(int(time.time()))
    headers = {"Content-Type": "application/json", "Splitjudge-Timestamp": timestamp}
    if secret := settings.webhook_secret:
        signed = timestamp.encode() + b"." + body
        digest = hmac.new(secret.get_secret_value().encode(), signed, hashlib.sha256).hexdigest()
        headers["Splitjudge-Signature"] = f"sha256={digest}"
    try:
        async with (
            asyncio.timeout(_TIMEOUT_SECONDS),
            client.stream(
                "POST", settings.need("webhook_url"), content=body, headers=headers, timeout=None
            ) as response,
        ):
            return None if response.is_success else f"status {response.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        return type(error).__name__


def _message(record: VerdictRecord) -> str:
    reasons = dict.fromkeys([record.verdict.reason, *(each.reason for each in record.variants)])
    # Only an experiment that we do not assign has no sample-ratio test.
    is_external = record.health.sample_ratio_alarm is None
    done = "must be turned off in your flag system" if is_external else "has been disabled"
    applied = (
        f"{each.label} {done}."
        for each in record.variants
        if each.decision == "roll_back" and each.disabled
    )
    evidence = record.verdict.evidence
    rests_on = None if evidence == "measured" else RESTS_ON[evidence]
    rollout = record.rollout and record.rollout.reason
    text = " ".join(filter(None, [f"{record.experiment}:", *reasons, *applied, rests_on, rollout]))
    # These are the three characters that Slack reads as links and mentions.
    return html.escape(text, quote=False)


def _link(server: str | None, experiment: str) -> str:
    """To the console, as Slack writes a link."""
    if not server:
        return ""
    without_password = re.sub(r"[^/]*@", "", server.strip().rstrip("/"))
    address = f"{without_password}/experiments/{quote(experiment, safe='')}"
    return f" <{html.escape(address, quote=False)}|Open the experiment>"
