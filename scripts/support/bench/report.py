"""Samples as tables and a chart, with the goals that they miss."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator

from .cases import (
    CASES,
    GROWING,
    GROWTH_GOAL,
    LATENCY_GOAL,
    MEMORY_OVER_PEERS,
    MOST_MEMORY,
    NOT_LINEAR,
    PLANS_GOAL,
    REFUSALS_GOAL,
    Case,
    Distance,
)
from .measure import PEERS, QUIET_PEERS, SAMPLING_SECONDS, Sample

Row = tuple[str, str]
MEMORY = "Peak MB (with providers)"


def table(title: str, header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows]]
    return f"### {title}\n\n" + "\n".join(lines) + "\n\n" if len(lines) > 2 else ""


def label(row: Row) -> str:
    return f"{CASES[row[0]].title}: {row[1]}"


class Report:
    def __init__(self, samples: list[Sample]) -> None:
        self.samples: dict[tuple[Row, str], list[Sample]] = defaultdict(list)
        for sample in samples:
            self.samples[(sample.case, sample.step), sample.program].append(sample)
        self.has_quiet = any(sample.program in QUIET_PEERS for sample in samples)
        self.shortfalls: list[str] = []

    def rows(self) -> Iterator[tuple[Row, Case]]:
        every = (((name, step), case) for name, case in CASES.items() for step in case.steps)
        return ((row, case) for row, case in every if self.samples[row, "terrane"])

    def compared(self) -> list[Row]:
        return [row for row, case in self.rows() if case.ratios and self.least(row, PEERS, "cpu")]

    def values(self, row: Row, program: str, figure: str) -> list[float]:
        return [getattr(sample, figure) for sample in self.samples[row, program]]

    def ours(self, row: Row, figure: str) -> float:
        return statistics.median(self.values(row, "terrane", figure))

    def least(self, row: Row, programs: Iterable[str], figure: str) -> float:
        """The median of the best of these programs, or zero if none was run."""
        found = filter(None, (self.values(row, program, figure) for program in programs))
        return min(map(statistics.median, found), default=0)

    def cell(self, row: Row, program: str, figure: str) -> str:
        """The median, and half the range as a share of it."""
        if not (values := self.values(row, program, figure)):
            return ""
        median = statistics.median(values)
        if "memory" in figure:
            return f"{median:.0f}"
        spread = f" ±{(max(values) - min(values)) / 2 / median:.0%}" if len(values) > 1 else ""
        return f"{median:.{2 if median < 10 else 1}f}{spread}"

    def judged(self, text: str, met: bool, goal: str) -> str:
        if not met:
            self.shortfalls.append(f"{goal}: {text}")
        return text if met else f"**{text}** (short)"

    def memory(self, row: Row, program: str) -> str:
        own, whole = (self.cell(row, program, figure) for figure in ("own_memory", "all_memory"))
        return f"{own} ({whole})" if own else ""

    def our_memory(self, row: Row) -> str:
        if self.ours(row, "wall") < 5 * SAMPLING_SECONDS:
            return "too brief to sample"
        limit = CASES[row[0]].megabytes
        met = limit is None or self.ours(row, "own_memory") < limit
        peers = self.least(row, PEERS, "all_memory")
        met &= self.ours(row, "all_memory") <= (peers + MEMORY_OVER_PEERS if peers else MOST_MEMORY)
        return self.judged(self.memory(row, "terrane"), met, f"memory of {label(row)}")

    def cpu_row(self, row: Row) -> list[str]:
        case = CASES[row[0]]
        goal = case.ratios[case.steps.index(row[1])]
        ratio, quiet = (self.least(row, peers, "cpu") / self.ours(row, "cpu") for peers in (PEERS, QUIET_PEERS))
        times = [self.cell(row, program, "cpu") for program in ("terrane", *PEERS)]
        judged = self.judged(f"{ratio:.1f}×", ratio >= goal, f"CPU time of {label(row)}")
        own = f"{self.ours(row, 'own_cpu') / self.ours(row, 'cpu'):.0%}"
        return [label(row), *times, judged, f"{goal}×", *([f"{quiet:.1f}×" if quiet else ""] * self.has_quiet), own]

    def wall_row(self, row: Row) -> list[str]:
        met = self.ours(row, "wall") * CASES[row[0]].wall_ratio <= self.least(row, PEERS, "wall")
        ours = self.judged(self.cell(row, "terrane", "wall"), met, f"wall time of {label(row)}")
        return [label(row), ours, *(self.cell(row, peer, "wall") for peer in PEERS)]

    def distant_row(self, row: Row, distance: Distance) -> list[str]:
        def figures(program: str) -> str:
            refused = self.values(row, program, "refused")
            share = f" ({statistics.median(refused):.0%})" if refused and distance.limits else ""
            return self.cell(row, program, "wall") + share

        # Where the peers are refused more often than the goal allows, they are the measure.
        allowed = max(REFUSALS_GOAL, self.least(row, PEERS, "refused"))
        ours = self.judged(figures("terrane"), self.ours(row, "refused") <= allowed, f"refusals of {label(row)}")
        ratio = self.least(row, PEERS, "wall") / self.ours(row, "wall")
        goal = CASES[row[0]].wall_ratio
        judged = self.judged(f"{ratio:.1f}×", ratio >= goal, f"wall time of {label(row)}") if ratio else ""
        return [CASES[row[0]].title, ours, *map(figures, PEERS), judged, f"{goal}×"]

    def memory_row(self, row: Row) -> list[str]:
        return [label(row), self.our_memory(row), *(self.memory(row, peer) for peer in PEERS)]

    def alone_row(self, row: Row) -> list[str]:
        wall = self.cell(row, "terrane", "wall")
        if shortest := CASES[row[0]].shortest:
            ratio = self.ours(row, "wall") / shortest
            wall += ", " + self.judged(f"{ratio - 1:.1%} over {shortest}", ratio <= LATENCY_GOAL, label(row))
        if (local := CASES[row[0]].local) and self.samples[(local, row[1]), "terrane"]:
            ratio = self.ours(row, "wall") / self.ours((local, row[1]), "wall")
            wall += ", " + self.judged(f"{ratio - 1:.1%} over a local state", ratio <= LATENCY_GOAL, label(row))
        if row[1] in ("refactor", "codify"):
            ratio = self.ours(row, "wall") / self.ours((row[0], "plan"), "wall")
            wall += ", " + self.judged(f"{ratio:.1f}× the plan", ratio <= PLANS_GOAL, label(row))
        if seconds := CASES[row[0]].seconds:
            wall = self.judged(wall, self.ours(row, "wall") < seconds, f"wall time of {label(row)}")
        return [label(row), self.cell(row, "terrane", "cpu"), wall, self.our_memory(row)]

    def growth_rows(self) -> Iterator[list[str]]:
        for name, (size, _) in GROWING.items():
            cases = f"growth_{name}_{size}", f"growth_{name}_{10 * size}"
            cycles = [[(case, step) for step in CASES[case].steps] for case in cases]
            if all(self.samples[row, "terrane"] for cycle in cycles for row in cycle):
                small, large = (sum(self.ours(row, "cpu") for row in cycle) for cycle in cycles)
                growth, met = f"{large / small:.1f}×", large / small <= GROWTH_GOAL
                judged = f"{growth} (no goal)" if name in NOT_LINEAR else self.judged(growth, met, f"growth of {name}")
                own, whole = (max(self.ours(row, of) for row in cycles[1]) for of in ("own_memory", "all_memory"))
                title = f"{size:,} {name.replace('_', ' ')}: {', '.join(step for _, step in cycles[0])}"
                yield [title, f"{small:.2f}", f"{large:.2f}", judged, f"{own:.0f} ({whole:.0f})"]

    def tables(self) -> str:
        programs = ["Work", "terrane", "Terraform", "OpenTofu"]
        compared = self.compared()
        alone = [row for row, _ in self.rows() if row not in compared and not row[0].startswith(("growth", "distant"))]
        distant = [self.distant_row(row, case.distance) for row, case in self.rows() if case.distance]
        text = table("Wall seconds of a plan on a distant cloud (calls refused)", [*programs, "Ratio", "Goal"], distant)
        cpu_header = [*programs, "Ratio", "Goal", *(["Ratio, peers' logs off"] * self.has_quiet), "terrane's own share"]
        text += table("CPU seconds, providers included", cpu_header, map(self.cpu_row, compared))
        text += table("Wall seconds", programs, map(self.wall_row, compared))
        text += table("Peak megabytes (with providers)", programs, map(self.memory_row, compared))
        alone_header = ["Work", "CPU seconds", "Wall seconds", MEMORY]
        text += table("terrane alone", alone_header, map(self.alone_row, alone))
        growth_header = [
            "Work",
            "That size",
            "Ten times it",
            f"Growth (goal {GROWTH_GOAL}×)",
            f"{MEMORY} at the larger",
        ]
        text += table("CPU seconds by size", growth_header, self.growth_rows())
        return text + ("\n".join(f"Short: {goal}" for goal in self.shortfalls) or "Every goal measured is met.")

    def chart(self) -> str:
        """Bars of CPU time, each row scaled to the cheaper peer."""
        bars = [("cheaper peer", PEERS, "#8c959f"), ("terrane", ("terrane",), "#0969da")]
        left, width, height, rows = 230, 440, 34, self.compared()
        shapes = []
        for place, (name, _, colour) in enumerate(bars):
            shapes.append(f'<rect x="{left + 130 * place}" y="10" width="11" height="11" fill="{colour}"/>')
            shapes.append(f'<text x="{left + 130 * place + 16}" y="20">{name}</text>')
        for index, row in enumerate(rows):
            top = 36 + index * height
            shapes.append(f'<text x="{left - 8}" y="{top + 16}" text-anchor="end">{label(row)}</text>')
            for place, (_, programs, colour) in enumerate(bars):
                if cpu := self.least(row, programs, "cpu"):
                    length, y = width * cpu / self.least(row, PEERS, "cpu"), top + 12 * place
                    shapes.append(f'<rect x="{left}" y="{y}" width="{length:.1f}" height="11" fill="{colour}"/>')
                    shapes.append(f'<text x="{left + length + 4:.1f}" y="{y + 10}" font-size="10">{cpu:.2f} s</text>')
        size = f'width="{left + width + 90}" height="{40 + len(rows) * height}"'
        opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
        return "\n".join([opening, '<rect width="100%" height="100%" fill="#fff"/>', *shapes, "</svg>\n"])
