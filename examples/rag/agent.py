"""A help-desk agent that needs no model: BM25 retrieval, then the best sentence found."""

import math
import re
from collections import Counter
from pathlib import Path

PASSAGES = (Path(__file__).parent / "handbook.txt").read_text("utf-8").strip().split("\n\n")


def terms(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"\w+", text.lower())]


PASSAGES_WITH = Counter(term for passage in PASSAGES for term in set(terms(passage)))
MEAN_LENGTH = sum(len(terms(passage)) for passage in PASSAGES) / len(PASSAGES)


def bm25(question: str, text: str) -> float:
    counts = Counter(terms(text))
    damping = 1.2 * (0.25 + 0.75 * counts.total() / MEAN_LENGTH)
    return sum(
        math.log((len(PASSAGES) + 1) / (PASSAGES_WITH[term] + 0.5))
        * counts[term]
        / (counts[term] + damping)
        for term in set(terms(question))
    )


def retrieve(question: str) -> list[str]:
    return sorted(PASSAGES, key=lambda passage: -bm25(question, passage))[:2]


def generate(question: str, contexts: list[str]) -> str:
    sentences = [each for context in contexts for each in re.split(r"(?<=\.) ", context)]
    return max(sentences, key=lambda sentence: bm25(question, sentence))


def answer(case: dict) -> dict:
    contexts = retrieve(case["question"])
    return {"answer": generate(case["question"], contexts), "contexts": contexts}
