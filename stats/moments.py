"""Sufficient statistics. They add, and stay exact for large values that barely vary."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import fsum

# Values that differ by less than this share of their size differ only by rounding.
_ROUNDING = 1e-13
# A gap between scores of an everyday size that can only have come from rounding.
NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Moments:
    """How many values there are, their mean, and their summed squared distances from it."""

    n: int = 0
    mean: float = 0.0
    squares: float = 0.0

    @classmethod
    def of(cls, values: Iterable[float]) -> "Moments":
        if not (listed := list(values)):
            return cls()
        mean = fsum(listed) / len(listed)
        return cls(len(listed), mean, fsum((each - mean) ** 2 for each in listed))

    def __add__(self, other: "Moments") -> "Moments":
        if not self.n:
            return other
        n = self.n + other.n
        if n <= 0:
            return Moments()
        gap = other.mean - self.mean
        squares = self.squares + other.squares + gap**2 * self.n * other.n / n
        return Moments(n, self.mean + gap * other.n / n, max(squares, 0.0))

    def __sub__(self, part: "Moments") -> "Moments":
        return self + Moments(-part.n, part.mean, -part.squares) if self.n else self

    @property
    def variance(self) -> float:
        variance = self.squares / (self.n - 1) if self.n > 1 else 0.0
        return variance if variance > (_ROUNDING * self.mean) ** 2 else 0.0


@dataclass(frozen=True)
class Pairs:
    """Turns that both a person and the judge scored."""

    human: Moments = Moments()
    judge: Moments = Moments()
    # Judge minus human.
    error: Moments = Moments()

    @classmethod
    def of(cls, scores: Iterable[tuple[float, float]]) -> "Pairs":
        """From (human, judge) scores."""
        listed = list(scores)
        return cls(
            Moments.of(human for human, _ in listed),
            Moments.of(judge for _, judge in listed),
            Moments.of(judge - human for human, judge in listed),
        )

    def __add__(self, other: "Pairs") -> "Pairs":
        return Pairs(self.human + other.human, self.judge + other.judge, self.error + other.error)

    @property
    def n(self) -> int:
        return self.human.n

    @property
    def products(self) -> float:
        """The summed products of both scores' distances from their means."""
        return (self.human.squares + self.judge.squares - self.error.squares) / 2


def total(parts: Iterable[Moments]) -> Moments:
    return sum(parts, Moments())
