"""No way in keeps the bytes of a picture, or loses the question beside it."""

import base64
import json
import random
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from splitjudge.events.encoder import encode
from splitjudge.events.masks import Masker
from splitjudge.events.parser import parse_value
from splitjudge.events.prices import price_turn
from splitjudge.schemas.config.prices import PriceSpec
from splitjudge.schemas.events import TurnCompleted
from splitjudge.schemas.settings import Settings
from splitjudge.schemas.topics import TURNS
from splitjudge.streams.ingest.records import read_batches

TURN = {"run_id": "r", "user_id": "u", "agent": "a"}
URL = "data:image/png;base64," + base64.b64encode(random.Random(0).randbytes(30_000)).decode()
PARTS = [{"type": "image_url", "image_url": {"url": URL}}, {"type": "text", "text": "Damaged?"}]


@pytest.mark.parametrize("given", [PARTS, json.dumps(PARTS)], ids=["parts", "their JSON"])
async def test_the_question_is_kept_by_http_and_by_kafka(given):
    event = TURN | {"input": given, "variables": {"photo": URL}}
    posted = json.loads(encode(parse_value(event, datetime.now(UTC))))
    record = SimpleNamespace(value=json.dumps(event).encode(), timestamp=1, partition=0, headers=())
    reading = await read_batches(
        [SimpleNamespace(records=[record])], TURNS, Masker(Settings()), None
    )
    expected = "Damaged?", {"photo": "data:image/png;base64,[binary]"}
    assert (posted["input"], posted["variables"]) == expected
    assert [(run.input, run.variables) for run in reading.events] == [expected]


@pytest.mark.parametrize(
    ("model", "cached", "micros"),
    [
        ("gpt-audio", 0, 58_350),
        ("gpt-4o-realtime-preview", 300, 700 * 40 + 300 * 2.5 + 50 * 20 + 450 * 80),
        ("own", 0, 100 * 1 + 900 * 10 + 500 * 2),
    ],
)
def test_audio_has_its_own_price(model, cached, micros):
    call = {"model": model, "input_tokens": 1000, "output_tokens": 500, "cached_tokens": cached}
    call |= {"audio_input_tokens": 900, "audio_output_tokens": 450}
    for turn in (TurnCompleted(**TURN, **call), TurnCompleted(**TURN, model_calls=[call])):
        price_turn(turn, {"own": PriceSpec(model="own", input=1, output=2, audio_input=10)})
        assert (turn.cost_usd, turn.audio_input_tokens) == (pytest.approx(micros / 1e6), 900)
