"""Times start-up, `history` and a past list, with a short log and with one ten times as long."""

import statistics
import subprocess
from collections.abc import Iterable
from pathlib import Path

from . import servers

OBJECTS = 10_000
SHORT, LONG = 1_000_000, 10_000_000
SAMPLES = 11
ROW = "{:<36}{:>12}{:>12}{:>8}"


def median_milliseconds(folder: Path, commands: Iterable[list[str]]) -> float:
    return statistics.median(servers.milliseconds(folder, *words) for words in commands)


def time_reads(folder: Path, events: int, suffix: str) -> dict[str, float]:
    """No object and no moment is asked for twice, so that no cache answers."""
    pods = [f"pod/pod-{OBJECTS * i // SAMPLES}" for i in range(SAMPLES)]
    moments = [str(events * i // (SAMPLES + 1) + 1_777 * i) for i in range(1, SAMPLES + 1)]
    commands = {
        "history": (["history", pod] for pod in pods),
        "past list": (["get", "pods", "--at", moment] for moment in moments),
    }
    return {name + suffix: median_milliseconds(folder, each) for name, each in commands.items()}


def time_start(folder: Path) -> float:
    with servers.serving(folder, "none") as server:
        return server.ready_seconds * 1000


def measure(folder: Path, events: int) -> dict[str, float]:
    for path in (folder / "log").iterdir():
        path.read_bytes()  # Into the page cache.
    figures = {"start-up": statistics.median(time_start(folder) for _ in range(SAMPLES))}
    figures |= time_reads(folder, events, ", without a server")
    with servers.serving(folder, "none"):
        return figures | time_reads(folder, events, ", with a server")


def fill_and_measure(events: int) -> dict[str, float]:
    with servers.scratch() as folder:
        fill = [servers.MUSTER.with_name("muster-fill"), folder, OBJECTS, events]
        subprocess.run(list(map(str, fill)), check=True)
        return measure(folder, events)


def report() -> None:
    short, long = fill_and_measure(SHORT), fill_and_measure(LONG)
    print(ROW.format("history: ms, by events in the log", f"{SHORT:,}", f"{LONG:,}", "ratio"))
    for name in short:
        cells = f"{short[name]:,.0f}", f"{long[name]:,.0f}", f"{long[name] / short[name]:.1f}x"
        print(ROW.format(name, *cells), flush=True)
