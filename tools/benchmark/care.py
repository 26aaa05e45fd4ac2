"""Measures what history costs on disk, and what a backup or an analysis costs the writers."""

import random
import shutil
import statistics
import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import servers, workloads
from .servers import ask, send, write
from .workloads import DEFAULT, Json

NODES = 200
WAVE = 2_000  # Pods that are alive together.
WAVES = 10
WRITES = 60_000
ROUNDS = 3


def replica(name: str, app: int) -> str:
    """A pod as a ReplicaSet makes it, of one of many applications."""
    draw = random.Random(app)
    container = {
        "name": "main",
        "image": f"registry.example.com/team-{app % 7}/app-{app}:1.{draw.randrange(40)}.0",
        "env": [{"name": f"SETTING_{i}", "value": draw.randbytes(8).hex()} for i in range(6)],
        "ports": [{"name": "http", "containerPort": 8080}],
        "readinessProbe": {"httpGet": {"path": "/ready", "port": "http"}},
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
    }
    labels = workloads.app(app) | {"pod-template-hash": draw.randbytes(5).hex()}
    tolerations = [{"operator": "Exists"}]
    spec = {"containers": [container], "tolerations": tolerations}
    body = workloads.manifest("Pod", name, labels, spec=spec)
    owner = {
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "name": f"app-{app}",
        "controller": True,
    }
    body["metadata"]["ownerReferences"] = [
        owner | {"uid": str(uuid.UUID(bytes=draw.randbytes(16)))}
    ]
    return workloads.post(body)


def reports(number: int, app: int) -> Iterator[Json]:
    """What a kubelet says of a pod: starting, running, and then ready."""
    draw = random.Random(-number - 1)
    time = f"2027-01-02T{number // 3600 % 24:02}:{number // 60 % 60:02}:{number % 60:02}Z"
    container: Json = {"name": "main", "image": f"app-{app}", "restartCount": 0}
    digest = random.Random(app).randbytes(32).hex()
    running = {
        "containerID": f"containerd://{draw.randbytes(32).hex()}",
        "imageID": f"registry.example.com/app-{app}@sha256:{digest}",
        "state": {"running": {"startedAt": time}},
        "started": True,
    }
    for step in range(3):
        truths = {
            "Initialized": 0,
            "PodReadyToStartContainers": 1,
            "ContainersReady": 2,
            "Ready": 2,
        }
        conditions = [
            {"type": name, "status": str(step >= since), "lastTransitionTime": time}
            for name, since in truths.items()
        ]
        state = running if step else {"state": {"waiting": {"reason": "ContainerCreating"}}}
        status = {
            "phase": "Running" if step else "Pending",
            "conditions": conditions,
            "hostIP": f"10.0.0.{number % NODES}",
            "startTime": time,
            "containerStatuses": [container | state | {"ready": step == 2}],
        }
        address = {"podIP": f"10.244.{number // 256 % 256}.{number % 256}"} if step else {}
        yield {"status": status | address}


def churn(server: servers.Server, files: Path, wave: int) -> None:
    """A pod's events lie a wave apart, so none is compressed against the last of its pod."""
    draw = random.Random(wave)
    numbers = range(wave * WAVE, (wave + 1) * WAVE)
    apps = {number: draw.randrange(workloads.APPS) for number in numbers}
    names = {n: f"app-{apps[n]}-{draw.randbytes(5).hex()}" for n in numbers}
    send(server, files, (replica(names[n], apps[n]) for n in numbers), "bound")
    steps = {number: list(reports(number, apps[number])) for number in numbers}
    for step in range(3):
        media = "strategic-merge-patch+json"
        paths = ((f"{DEFAULT}/pods/{names[n]}/status", steps[n][step]) for n in numbers)
        send(server, files, (workloads.line("PATCH", *each, media) for each in paths))
    ends = (f"{DEFAULT}/pods/{name}?gracePeriodSeconds=0" for name in names.values())
    send(server, files, (workloads.line("DELETE", path) for path in ends))


def rate_during(
    server: servers.Server, files: Path, words: list[str], turn: int
) -> tuple[float, int]:
    """The write rate while a command is run over and over, and how often it was started."""
    paths = (f"{DEFAULT}/configmaps/map-{i % WAVE}" for i in range(WRITES))
    patches = (
        workloads.line("PATCH", path, {"data": {"n": f"{turn}-{i}"}}, "merge-patch+json")
        for i, path in enumerate(paths)
    )
    requests = write(files / "load", patches)
    done = threading.Event()

    def repeat() -> int:
        runs = 0
        while words and not done.is_set():
            runs += 1
            ask(server, *words)
            shutil.rmtree(files / "backup", ignore_errors=True)
        return runs

    with ThreadPoolExecutor() as pool:
        repeated = pool.submit(repeat)
        try:
            rate = servers.rate(server, requests, 256)
        finally:
            done.set()
        return rate, repeated.result()


def report() -> None:
    with servers.scratch() as files, servers.muster(["scheduler"]) as server:
        send(server, files, [workloads.account(), *map(workloads.node, range(NODES))])
        for wave in range(WAVES):
            churn(server, files, wave)
        # A backup has the same table files, and nothing that is not compressed yet.
        events = ask(server, "backup", str(files / "backup"))["revision"]
        size = sum(path.stat().st_size for path in (files / "backup" / "log").iterdir())
        shutil.rmtree(files / "backup")
        print(f"care, pod churn: {size / events:,.0f} bytes an event, of {events:,}", flush=True)

        maps = (
            workloads.manifest("ConfigMap", f"map-{i}", data={"v": "x" * 1024}) for i in range(WAVE)
        )
        send(server, files, map(workloads.post, maps))
        commands: list[list[str]] = [
            [],
            ["backup", str(files / "backup")],
            ["replay", "--check"],
            ["verify"],
        ]
        figures = [
            rate_during(server, files, words, turn) for turn, words in enumerate(commands * ROUNDS)
        ]
        rates = [
            statistics.median(rate for rate, _ in figures[i :: len(commands)])
            for i in range(len(commands))
        ]
        print(f"care, writes alone: {rates[0]:,.0f} a second")
        for i, words in enumerate(commands[1:], 1):
            runs = sum(runs for _, runs in figures[i :: len(commands)])
            print(f"care, writes during {words[0]}: {rates[i] / rates[0]:.0%} ({runs} runs)")
