import io
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from splitjudge.evals import evaluate
from splitjudge.evals.output import as_junit, as_markdown, show

TEXT = "[red]a|b `c` ``<img src=x> ![d](e) @f ]]> &amp; é\n# g \x1b[2J\x07\uffff"


@pytest.fixture
def report():
    def agent(case):
        raise ValueError(TEXT)

    return evaluate([{"question": TEXT}], target=agent, agent=TEXT, minimums={"context_overlap": 1})


def test_text_stays_text_in_markdown(report):
    blocks = MarkdownIt("js-default", {"html": True}).parse(as_markdown(report))
    inline = [token for block in blocks for token in block.children or ()]
    assert {token.type for token in inline} == {"text", "code_inline"}
    assert {token.type for token in inline if "@f" in token.content} == {"code_inline"}
    assert [block.tag for block in blocks if block.type == "heading_open"] == ["h3", "h4"]


def test_text_stays_text_in_junit(report):
    suite = ElementTree.fromstring(as_junit(report, strict=False)).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "2")
    assert "<img src=x> ![d](e) @f ]]> &amp; é" in suite.find("testcase/failure").text


def test_text_stays_text_in_a_terminal_that_knows_only_ascii(report):
    screen = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    show(report, Console(file=screen, force_terminal=False))
    shown = screen.buffer.getvalue().decode()
    assert "[red]a|b" in shown
    assert "\x1b" not in shown
    assert "1 of 1 scored" in shown
