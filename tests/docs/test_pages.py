"""Pages whose example needs no server, and the links between all pages."""

import re
import runpy

import pytest

from .pages import ROOT, blocks, follow

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_example_of_datasets_passes_its_gate(tmp_path):
    [printed] = follow(blocks("docs/datasets.md"), tmp_path)
    assert "question from input.text" in printed


def test_the_reference_is_what_the_code_says():
    reference = runpy.run_path(ROOT / "docs/reference.py")
    assert reference["PAGE"].read_text() == reference["page"](), "run `make schemas`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            anchors = {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles}
            assert anchor in anchors, f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_recipe_for_a_gate_passes_and_then_fails(tmp_path):
    _install, *steps = blocks("docs/recipes/gate.md")
    [printed] = follow(steps, tmp_path)
    assert re.search(r"Passed.*Failed: generation is to blame.*exit 1", printed, re.DOTALL)
