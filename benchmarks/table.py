"""The sizes that go into a benchmark, and the lines that come out."""

from dataclasses import dataclass

HEADER = "| work | sheetcast | baseline | ratio | target |\n|---|--:|--:|--:|---|"
TIMES = "\N{MULTIPLICATION SIGN}"


@dataclass(frozen=True)
class Scale:
    runs: int
    """Of each side. Short commands run three times as often."""
    rows: tuple[int, int]
    wide: tuple[int, int]
    """Rows and columns."""
    mebibytes: tuple[int, int]
    claims: int
    burst: int
    years: int
    video: int
    """Seconds."""
    period: int
    """The seconds between two rounds of `run` at rest."""
    rounds: int


@dataclass(frozen=True)
class Target:
    bound: float
    on_ratio: bool = False
    at_least: bool = False


@dataclass(frozen=True)
class Line:
    work: str
    unit: str
    ours: float
    baseline: float | None = None
    target: Target | None = None

    def __str__(self) -> str:
        ratio = self.ours / self.baseline if self.baseline else None
        wanted = ""
        if target := self.target:
            bound = f"{target.bound:g}{TIMES}" if target.on_ratio else self._amount(target.bound)
            wanted = f"at least {bound}" if target.at_least else f"at most {bound}"
        shown = "" if ratio is None else f"{ratio:.2f}{TIMES}"
        cells = (self.work, self._amount(self.ours), self._amount(self.baseline), shown, wanted)
        return f"| {' | '.join(cells)} |"

    def _amount(self, value: float | None) -> str:
        if value is None:
            return ""
        return f"{value:,.0f} {self.unit}".strip() if value >= 100 else f"{value:.3g} {self.unit}".strip()
