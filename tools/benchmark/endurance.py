"""Measures whether memory and disk stay flat under half an hour of churn."""

import itertools
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from . import servers, workloads
from .workloads import line, manifest

MINUTES = 30
MINUTES_A_LINE = 5
SECONDS_A_ROUND = 2
APPS = 20


def applications(namespace: str) -> Iterator[str]:
    core, apps = f"/api/v1/namespaces/{namespace}", f"/apis/apps/v1/namespaces/{namespace}"
    for name in (f"{namespace}-app-{i}" for i in range(APPS)):
        labels = {"app": name}
        pod = workloads.pod_spec(terminationGracePeriodSeconds=0)
        deployment = workloads.deployment(name, 10, labels, pod)
        service = manifest("Service", name, spec={"selector": labels, "ports": [{"port": 80}]})
        yield line("POST", f"{core}/secrets", manifest("Secret", name, stringData={"key": name}))
        yield line("POST", f"{core}/services", service)
        yield line("POST", f"{apps}/deployments", deployment)


def churn(server: servers.Server, files: Path, namespace: str) -> None:
    steps: list[tuple[list[str], workloads.Until]] = [
        ([line("POST", "/api/v1/namespaces", manifest("Namespace", namespace))], "answered"),
        (list(applications(namespace)), "bound"),
        ([line("DELETE", f"/api/v1/namespaces/{namespace}")], "gone"),
    ]
    for lines, until in steps:
        servers.load(server, servers.write(files / "requests", lines), 16, until)
        time.sleep(SECONDS_A_ROUND / len(steps))


def disk_megabytes(folder: Path) -> float:
    sizes = []
    for path in (folder / "log").iterdir():
        with suppress(FileNotFoundError):  # A compaction has just removed it.
            sizes.append(path.stat().st_size)
    return sum(sizes) / 1e6


def report() -> None:
    flags = "--simulate", "--machines=node-{1..100}", "--retention=5m"
    names = (f"round-{i}" for i in itertools.count())  # None is used twice.
    with servers.scratch() as files, servers.serving(files / "data", "all", *flags) as server:
        start = time.monotonic()
        for minute in range(MINUTES_A_LINE, MINUTES + 1, MINUTES_A_LINE):
            memory = disk = 0.0
            while time.monotonic() < start + 60 * minute:
                churn(server, files, next(names))
                memory = max(memory, server.megabytes("VmRSS"))
                disk = max(disk, disk_megabytes(server.folder))
            events = servers.ask(server, "status")["revision"]
            print(
                f"endurance, up to minute {minute}: {events:,} events; "
                f"at most {memory:,.0f} MB of memory and {disk:,.0f} MB of disk",
                flush=True,
            )
