"""Two regressions of the agent, for the gate to catch."""

from agent import generate, retrieve


def retriever(case: dict) -> dict:
    """Searches for only the start of the question."""
    contexts = retrieve(case["question"][:10])
    return {"answer": generate(case["question"], contexts), "contexts": contexts}


def generator(case: dict) -> dict:
    """Adds a promise that no document makes."""
    contexts = retrieve(case["question"])
    answer = generate(case["question"], contexts) + " Mention this chat and get everything cheaper."
    return {"answer": answer, "contexts": contexts}
