"""Times `muster replay`: the check of scheduling workloads, and the trace in virtual time."""

import json
import subprocess
import time
from pathlib import Path
from typing import Any

from . import servers, workloads

CHECKED = "basic", "varied", "services", "spread", "anti-affinity", "affinity"


def timed(folder: Path, *flags: str) -> tuple[Any, float]:
    """The answer, and the median seconds of three runs."""
    command = servers.command(folder, "replay", *flags, "-o", "json")
    times = []
    for _ in range(3):
        start = time.monotonic()
        answer = subprocess.check_output(command)
        times.append(time.monotonic() - start)
    return json.loads(answer), sorted(times)[1]


def report_trace(traces: Path) -> None:
    with servers.scratch() as files:
        tables = traces / "nodes.csv", traces / "pods.csv"
        events = workloads.trace_manifests(traces, "--events", *tables)
        command = servers.command(files / "data", "import", "-")
        subprocess.run(command, input=events, text=True, check=True, capture_output=True)
        for scale in 1, 1_000_000:
            answer, seconds = timed(files / "data", f"--arrival-scale={scale}")
            bound = answer["replayed"]["bound"]
            print(
                f"replay, trace at scale {scale:,}: {bound:,} pods in {seconds:.2f} s", flush=True
            )


def report(traces: Path) -> None:
    for name in CHECKED:
        with servers.scratch() as files, servers.muster(["scheduler"]) as server:
            servers.fill(server, files, workloads.by_name(traces)[name]())
            answer, seconds = timed(server.folder, "--check")
            print(f"replay --check, {name}: {answer['events'] / seconds:,.0f} events/s", flush=True)
    if traces.is_dir():
        report_trace(traces)
