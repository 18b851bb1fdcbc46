"""`apply` and `send`, on files as people write them."""

import json
from pathlib import Path

import pytest
import yaml

from splitjudge.cli.config_file import read_config
from splitjudge.control.applying import apply_config
from splitjudge.schemas.errors import Refusal
from tests.stack import unique

EXAMPLES = Path(__file__).parents[2] / "examples"
VARIANTS = "experiments:\n  - id: 007\n    agent: a\n    variants:\n      - {label: off}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prompts:\n  - {agent: a, name: b}\n", r"line 2: prompts\[0\].content"),
        (VARIANTS + "      - {label: on, wieght: 1}\n", "line 6: .*wieght"),
        (VARIANTS + "      - {label: on, weight: 101}\n", "line 6: .*weight"),
        ("prompts: []\nprompts: []\n", "line 2: the key prompts is repeated"),
        ("prompts:\n\t- agent: a\n", "line 2: not valid YAML"),
        ("", "must start with"),
        ("prompts: " + "[" * 5000, "nests|not valid YAML"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_is_named_by_its_line_and_key(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(Refusal, match=message):
        read_config(tmp_path / "c.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_labels_and_ids_stay_the_text_that_was_typed(tmp_path, encoding):
    (tmp_path / "c.yaml").write_text(VARIANTS + "      - {label: no}\n", encoding, newline="\r\n")
    (experiment,) = read_config(tmp_path / "c.yaml").experiments
    assert [experiment.id, *(each.label for each in experiment.variants)] == ["007", "off", "no"]


async def test_the_example_file_applies_once(database):
    config = read_config(EXAMPLES / "splitjudge.yaml")
    async with database.transaction() as db:
        first = await apply_config(db, "test", config, None)
        assert "start experiment support-tone" in first.changes and not first.warnings
        assert not (await apply_config(db, "test", config, None)).changes


def test_the_commands_apply_and_ship(stack, shop, tmp_path):
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(shop.file))
    remote = {
        "SPLITJUDGE_DATABASE_URL": "",
        "SPLITJUDGE_URL": stack.url,
        "SPLITJUDGE_API_KEY": stack.key,
    }
    assert f"start experiment {shop.id}" in stack.cli("apply", tmp_path / "c.yaml", **remote).stdout
    assert (
        "it has old, new"
        in stack.cli("experiments", "ship", shop.id, "x", status=2, **remote).stderr
    )
    stack.cli("experiments", "ship", shop.id, "new", **remote)
    assert shop.served("anyone") == (None, None, "NEW")


def test_send_names_each_bad_line_and_sends_the_rest(stack, tmp_path):
    turns = [{"run_id": unique("run"), "user_id": 1, "agent": "sent"} for _ in range(2)]
    lines = [
        json.dumps(turns[0]),
        "",
        "{oops",
        '{"run_id": "r", "agent": "a"}',
        json.dumps(turns[1]),
    ]
    (tmp_path / "e.jsonl").write_text("\n".join(lines), "utf-8-sig", newline="\r\n")
    done = stack.cli("send", tmp_path / "e.jsonl", status=2)
    assert "line 3: not valid JSON" in done.stderr and "line 4: user_id" in done.stderr
    assert [stack.run(turn["run_id"])["run"]["user_id"] for turn in turns] == ["1", "1"]
