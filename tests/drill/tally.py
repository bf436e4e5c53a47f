"""What a part of the drill found."""

from collections import Counter
from dataclasses import dataclass, field

DUPLICATE, LOSS, BREACH = "duplicate", "silent loss", "other breach"


@dataclass
class Tally:
    runs: int = 0
    out: int = 0
    """Items: an item is one topic on one platform."""
    left: Counter = field(default_factory=Counter)
    """Items that waited for a person once the faults had stopped, by cause."""
    faults: Counter = field(default_factory=Counter)
    findings: list = field(default_factory=list)
    """Each is a kind and a description."""

    def add(self, other):
        self.runs, self.out = self.runs + other.runs, self.out + other.out
        self.left.update(other.left)
        self.faults.update(other.faults)
        self.findings += other.findings
        return self

    def count(self, kind):
        return sum(found == kind for found, _ in self.findings)
