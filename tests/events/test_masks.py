import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from splitjudge.events.masks import Masker
from splitjudge.schemas.events import TurnCompleted
from splitjudge.schemas.settings import Settings

ADDRESS = r"[\w.+-]+@[\w-]+\.[\w.]+"
PATTERNS = [ADDRESS, r"\b\d{2}\b", r"(?i)\u0131\w", r"(\w)\1", r"(?<=\s)\S$"]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text("aiIİ\u0131ß@. 1٣²नमस्ते名前_\u0301\x1c\n"), st.sampled_from(PATTERNS))
def test_a_pattern_masks_what_pythons_re_matches(text, pattern):
    masker = Masker(Settings(mask_patterns=[pattern]))
    assert masker.text(text) == re.sub(pattern, "[masked]", text)


@pytest.mark.parametrize(
    ("pattern", "slow"),
    [(ADDRESS, "a" * 300_000), ("(a+)+@", "a" * 60)],
    ids=["quadratic", "exponential"],
)
def test_a_text_that_takes_too_long_is_masked_whole_and_counted(pattern, slow):
    counted = []
    turn = TurnCompleted(
        run_id="r", user_id="u", agent="a", input=slow, output="To aa@b.org.", contexts=["Plain."]
    )
    Masker(Settings(mask_patterns=[pattern]), counted.append).event(turn)
    assert (turn.input, turn.contexts, sum(counted)) == ("[masked]", ["Plain."], 1)
    assert turn.output == re.sub(pattern, "[masked]", "To aa@b.org.")


def test_an_event_of_many_slow_texts_is_given_up_on():
    contexts = ["a" * size for size in range(60, 560)]
    turn = TurnCompleted(run_id="r", user_id="u", agent="a", contexts=contexts)
    Masker(Settings(mask_patterns=["(a+)+@"])).event(turn)
    assert turn.contexts == ["[masked]"] * 500


@pytest.mark.parametrize("setting", [{"mask_emails": True}, {"mask_patterns": [ADDRESS]}])
@pytest.mark.parametrize(
    "raw",
    [
        rb'{"input": "zo\u00eb\u0040example.org"}',
        rb'{"input": "zo\u00eb\u0040example.org", broken',
        rb'{"input": "zo\u00eb@example.org", broken',
        rb'{"input": "{\"to\": \"zo\\u00eb\\u0040example.org\"}"}',
        rb'{"input": "zoe@example.org", "input": "again"}',
        rb'{"user_id": {"mail": "zoe@example.org"}}',
        '{"input": "zoe@example.org"}'.encode("utf-16"),
        rb'{"input": "/reset?to=zo%C3%AB%40example%2Eorg"}',
        rb'{"input": "zoe%2540example.org", broken',
        rb'{"input": "zo&euml;&#64;example.org"}',
        rb'{"input": "zoe&#x40;example&period;org or zoe&commat;example.org or zoe@example.org"}',
        rb'{"input": "zoe\u0026amp;#064;example.org", broken',
        rb'{"input": "%7B%22to%22%3A%22zoe%5Cu0040example.org%22%7D"}',
        rb"{'input': 'zo\xeb\x40example.org'}",
    ],
)
def test_no_spelling_hides_an_address_in_a_dead_letter(setting, raw):
    masked = Masker(Settings(**setting)).raw(raw).replace(b"\0", b"")
    assert b"zo" not in masked and b"example" not in masked


def test_an_encoded_secret_stays_masked_beside_an_encoded_address():
    masker = Masker(Settings(mask_emails=True, mask_patterns=[r"key=\S+"]))
    assert masker.raw(b"key=open%20sesame for zoe%40example.org") == b"[masked] for [masked]"


def test_a_dead_letter_keeps_its_bytes_or_at_least_its_user():
    masker = Masker(Settings(mask_emails=True))
    for raw in (rb'{"a":  "\u00e9\n"}', b"\xff\x00 \\u00e9", b'"' + b'\\"' * 200_000):
        assert masker.raw(raw) == raw
    for raw in (b'{"a": "5%25 &amp; %ff%00"}', b"&#" + b"9" * 5000 + b"; &#xd800; \xff%c3"):
        assert masker.raw(raw) == raw
    letter = masker.raw(b'{"user_id": "a@b.org", "input": "a@b.org"}')
    assert json.loads(letter) == {"user_id": "a@b.org", "input": "[masked]"}
