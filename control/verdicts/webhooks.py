"""Sends decisions and alerts to the webhook: signed, in order, and until each is taken."""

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

from ...schemas.limits import ANSWER_SECONDS
from ...schemas.results.alerts import Alert
from ...schemas.results.verdicts import VerdictRecord
from ...schemas.settings import Settings
from ...schemas.topics import ALERTS, VERDICTS
from ...sinks import announcements
from ...sinks.database import Database
from ...telemetry import metrics
from ...telemetry.progress import PROGRESS
from .notes import RESTS_ON

# If a worker dies while sending, another tries after this long.
_LEASE = timedelta(seconds=3 * ANSWER_SECONDS)
_LONGEST_WAIT_SECONDS = 600
_GIVE_UP_AFTER = timedelta(days=1)
_RECORDS = {VERDICTS.name: VerdictRecord, ALERTS.name: Alert}

log = structlog.get_logger()


async def send_webhooks(database: Database, settings: Settings, client: httpx.AsyncClient) -> None:
    """Sends all that are due. No transaction is open while the receiver is waited for."""
    while await _send_one(database, settings, client):
        pass


async def _send_one(database: Database, settings: Settings, client: httpx.AsyncClient) -> bool:
    async with database.transaction() as db:
        claimed = await announcements.claim(db, _LEASE, _GIVE_UP_AFTER)
    if not claimed:
        return False
    topic, retry_in = claimed["topic"], None
    record = _RECORDS[topic](**claimed["body"])
    if fault := await _post(client, settings, record):
        metrics.WEBHOOK_FAILURES.inc()
        log.warning("the webhook failed", topic=topic, id=record.id, fault=fault)
        retry_in = timedelta(seconds=min(2 ** (claimed["attempts"] - 1), _LONGEST_WAIT_SECONDS))
        PROGRESS.failed("webhooks", fault, record.id, again_in=retry_in.total_seconds())
    else:
        PROGRESS.made("webhooks", record.id)
    async with database.transaction() as db:
        await announcements.settle(db, topic, record, retry_in)
    return True


async def _post(
    client: httpx.AsyncClient, settings: Settings, record: VerdictRecord | Alert
) -> str | None:
    """What went wrong, without the URL: Slack's is a secret."""
    if isinstance(record, Alert):
        kind, words = "alert", f"{record.state.capitalize()}: {record.text}"
        link = _link(settings.url, record.link, "Open the runs")
    else:
        kind, words = "verdict", _message(record)
        path = f"/experiments/{quote(record.experiment, safe='')}"
        link = _link(settings.url, path, "Open the experiment")
    # These are the three characters that Slack reads as links and mentions.
    text = html.escape(words, quote=False) + link
    body = json.dumps({**record.model_dump(mode="json"), "type": kind, "text": text}).encode()
    timestamp = str(int(time.time()))
    headers = {"Content-Type": "application/json", "Splitjudge-Timestamp": timestamp}
    if secret := settings.webhook_secret:
        signed = timestamp.encode() + b"." + body
        digest = hmac.new(secret.get_secret_value().encode(), signed, hashlib.sha256).hexdigest()
        headers["Splitjudge-Signature"] = f"sha256={digest}"
    try:
        async with (
            asyncio.timeout(ANSWER_SECONDS),
            client.stream(
                "POST", settings.need("webhook_url"), content=body, headers=headers, timeout=None
            ) as response,
        ):
            return None if response.is_success else f"status {response.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        return type(error).__name__


def _message(record: VerdictRecord) -> str:
    reasons = dict.fromkeys([record.verdict.reason, *(each.reason for each in record.variants)])
    # Apart from shadows, only an experiment that we do not assign has no sample-ratio test.
    is_external = record.health.sample_ratio_alarm is None and not record.shadow
    done = "must be turned off in your flag system" if is_external else "has been disabled"
    applied = (
        f"{each.label} {done}."
        for each in record.variants
        if each.decision == "roll_back" and each.disabled
    )
    evidence = record.verdict.evidence
    rests_on = None if evidence == "measured" else RESTS_ON[evidence]
    rollout = record.rollout and record.rollout.reason
    return " ".join(filter(None, [f"{record.experiment}:", *reasons, *applied, rests_on, rollout]))


def _link(server: str | None, path: str, label: str) -> str:
    """To the console, as Slack writes a link."""
    if not server:
        return ""
    without_password = re.sub(r"[^/]*@", "", server.strip().rstrip("/"))
    return f" <{html.escape(without_password + path, quote=False)}|{label}>"
