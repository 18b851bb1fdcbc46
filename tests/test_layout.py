"""A folder imports only from the rows below its own."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ROWS = [
    ["cli"],
    ["api", "local"],
    ["streams", "evals"],
    ["control"],
    ["sinks", "judges", "sdk"],
    ["rules"],
    ["schemas", "stats"],
]
ROW_OF = {folder: number for number, row in enumerate(ROWS) for folder in row}


def imported_folders(file):
    depth = len(file.relative_to(ROOT).parts)
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level == depth:
            names = [node.module] if node.module else [alias.name for alias in node.names]
            yield from (name.partition(".")[0] for name in names)


@pytest.mark.parametrize("folder", ROW_OF)
def test_a_folder_imports_only_from_below(folder):
    files = list((ROOT / folder).rglob("*.py"))
    upwards = [
        f"{file.name} imports {other}"
        for file in files
        for other in imported_folders(file)
        if other != folder and ROW_OF[other] <= ROW_OF[folder]
    ]
    assert files and not upwards


def test_the_check_sees_imports():
    assert {"sinks", "rules"} <= set(imported_folders(ROOT / "streams" / "ingesting.py"))
