import pytest

from tests.stack import unique


class Shop:
    """One agent of the shared stack with three prompts, and a configuration file for it."""

    def __init__(self, stack):
        self.stack, self.agent, self.id = stack, unique("agent"), unique("experiment")
        self.prompts = [
            {"agent": self.agent, "name": name, "content": name.upper(), "default": name == "old"}
            for name in ("old", "new", "third")
        ]
        self.experiment = {
            "id": self.id,
            "primary": "rating",
            "variants": [self.variant("old", 0), self.variant("new", 100)],
        }

    def variant(self, name, weight):
        return {"label": name, "weight": weight, "prompts": {self.agent: name}}

    @property
    def file(self):
        return {"prompts": self.prompts, "experiments": [self.experiment]}

    def apply(self):
        return self.stack.apply(self.file)

    def served(self, user, agent=None):
        """The experiment, the variant and the prompt's text."""
        answer = self.stack.post(
            "/assignments/resolve", {"user_id": user, "agent": agent or self.agent}
        )
        return answer["experiment"], answer["variant"], answer["prompt"]["content"]

    def act(self, action, variant=None):
        return self.stack.post(f"/experiments/{self.id}", {"action": action, "variant": variant})

    def weigh(self, **weights):
        by_id = {f"{self.id}/{label}": weight for label, weight in weights.items()}
        return self.stack.api.post(
            "/prompts", json={"action": "batch_update_weights", "weights": by_id}
        )

    def weights(self):
        variants = self.stack.get("/prompts", agent=self.agent)["variants"]
        return {each["label"]: each["weight"] for each in variants}


@pytest.fixture
def shop(stack):
    return Shop(stack)
