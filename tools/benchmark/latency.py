"""Measures how long writes and bindings take in a cluster at Kubernetes' own limit."""

import json
import random
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from . import heartbeats, servers, workloads
from .workloads import DEFAULT, line

PODS = 150_000
PER_SECOND = 1_000
SECONDS = 30
TURNS = PER_SECOND * SECONDS // 3


def writes(phase: int) -> Iterator[str]:
    """In turn a pod is created, one is reported on and one is deleted, so their number stays."""
    draw = random.Random(phase)
    for turn in range(phase * TURNS, (phase + 1) * TURNS):
        yield workloads.pod(PODS + turn)
        status = {"phase": "Running", "message": f"report {turn}"}
        path = f"{DEFAULT}/pods/pod-{draw.randrange(PODS // 2, PODS)}/status"
        yield line("PATCH", path, {"status": status}, "strategic-merge-patch+json")
        yield line("DELETE", f"{DEFAULT}/pods/pod-{turn}?gracePeriodSeconds=0")


def summary(millis: list[float]) -> str:
    percentiles = statistics.quantiles(millis, n=100)
    return f"p50 {percentiles[49]:.1f}, p99 {percentiles[98]:.1f}, at worst {max(millis):.0f} ms"


def measure(server: servers.Server, requests: Path, accept: str | None) -> str:
    """With `accept`, all pods are listed in that form meanwhile, one list after another."""
    command = [servers.MUSTER.with_name("muster-pace"), server.kubeconfig, requests, PER_SECOND]
    listing = servers.write(
        requests.with_name("list"), [line("GET", "/api/v1/pods", media=accept or "")]
    )
    lists = 0
    with open(requests.with_name("times"), "w+") as times:
        with subprocess.Popen(list(map(str, command)), stdout=times) as pace:
            deadline = time.monotonic() + SECONDS
            while accept and time.monotonic() < deadline:
                servers.load(server, listing, 1)
                lists += 1
        if pace.returncode != 0:
            raise RuntimeError("muster-pace has failed")
        times.seek(0)
        millis = json.load(times)
    beside = f"beside {lists} lists as {accept}" if accept else "alone"
    return f"{beside}: writes {summary(millis['answers'])}; bindings {summary(millis['bindings'])}"


def report() -> None:
    with servers.scratch() as files, heartbeats.cluster() as (server, _):
        servers.send(server, files, map(workloads.pod, range(PODS)), "bound")
        for phase, accept in enumerate((None, "json", "vnd.kubernetes.protobuf")):
            requests = servers.write(files / "writes", writes(phase))
            print(f"latency, {measure(server, requests, accept)}", flush=True)
