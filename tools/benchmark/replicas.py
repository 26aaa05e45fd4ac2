"""Measures replicas on etcd: the pause at a leader's death, and what replication costs."""

import itertools
import json
import os
import shutil
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager

from . import servers, workloads
from .etcd import STOCK_FLAGS, Etcd
from .servers import Server, write

DEATHS = 5
SETTLE_SECONDS = 2
PATIENCE_SECONDS = 30


def leads(server: Server) -> bool:
    return bool(servers.ask(server, "status")["leader"])


@contextmanager
def cluster(size: int, controllers: str, etcd_flags: Sequence[str]) -> Iterator[list[Server]]:
    """As many replicas as etcd members. The first one leads."""
    with servers.scratch() as root, ExitStack() as stack:
        etcd = Etcd(root / "etcd", size, etcd_flags)
        stack.callback(etcd.kill)
        etcd.start()
        replicas: list[Server] = []
        for number in range(size):
            folder = root / f"replica-{number}"
            if replicas:
                shutil.copytree(replicas[0].folder / "pki", folder / "pki")
            serving = servers.serving(folder, controllers, etcd.servers_flag)
            replicas.append(stack.enter_context(serving))
        if not leads(replicas[0]):
            raise RuntimeError("the first replica does not lead")
        yield replicas


def is_written(server: Server, name: str) -> bool:
    command = servers.command(server.folder, "apply", "-f", "-")
    body = json.dumps(workloads.manifest("ConfigMap", name))
    return subprocess.run(command, input=body, text=True, capture_output=True).returncode == 0


def seconds_without_writes() -> float:
    with cluster(3, "all", ()) as (leader, survivor, _):
        time.sleep(SETTLE_SECONDS)
        if not is_written(survivor, "before"):
            raise RuntimeError("a follower takes no write")
        os.kill(leader.pids[0], signal.SIGKILL)
        start = time.monotonic()
        attempts = itertools.count()
        while not is_written(survivor, f"after-{next(attempts)}"):
            if time.monotonic() - start > PATIENCE_SECONDS:
                raise RuntimeError("writes did not resume")
        return time.monotonic() - start


@contextmanager
def last_of(size: int, controllers: str) -> Iterator[Server]:
    with cluster(size, controllers, STOCK_FLAGS) as replicas:
        yield replicas[-1]


def rate(start: AbstractContextManager[Server], workload: workloads.Workload) -> float:
    with servers.scratch() as files, start as server:
        servers.fill(server, files, workloads.Workload(workload.setup, []))
        timed = write(files / "timed", workload.timed)
        time.sleep(SETTLE_SECONDS)
        return servers.rate(server, timed, workload.in_flight, workload.until)


def report(runs: int, with_stock: bool) -> None:
    pauses = [seconds_without_writes() for _ in range(DEATHS)]
    figures = f"{statistics.median(pauses):.2f} s, at worst {max(pauses):.2f} s"
    print(f"replicas, from the leader's death to a write: a median of {figures}", flush=True)

    bound = statistics.median(rate(last_of(1, "scheduler"), workloads.basic()) for _ in range(runs))
    line = f"replicas, basic on one etcd member: {bound:,.0f} pods bound a second"
    if with_stock:
        other = rate(servers.stock(["scheduler"]), workloads.basic())
        line += f"; stock {other:,.0f}; {bound / other:.1f}x"
    print(line, flush=True)

    made = statistics.median(rate(last_of(3, "none"), workloads.create()) for _ in range(runs))
    print(f"replicas, create through a follower: {made:,.0f} requests a second", flush=True)
