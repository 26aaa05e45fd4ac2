"""Measures what the heartbeats of a large, otherwise idle cluster cost."""

import resource
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from . import servers, workloads

ROUNDS = 2


@contextmanager
def cluster() -> Iterator[tuple[servers.Server, Callable[[], None]]]:
    """A Muster with the kubelets of 5,000 nodes, and a wait for their next round of heartbeats."""
    # Each kubelet has a connection of its own.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with servers.muster(["controllers"]) as server:
        command = [servers.MUSTER.with_name("muster-kubelets"), server.folder, workloads.NODES]
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as kubelets:

            def await_round() -> None:
                if not (kubelets.stdout and kubelets.stdout.readline()):
                    raise RuntimeError("muster-kubelets has failed")

            try:
                await_round()
                yield server, await_round
                if kubelets.poll() is not None:
                    raise RuntimeError("muster-kubelets has failed")
            finally:
                kubelets.terminate()


def report() -> None:
    with cluster() as (server, await_round):
        start, cpu_at_start = time.monotonic(), server.cpu_seconds()
        for _ in range(ROUNDS):
            await_round()
        seconds, cpu_seconds = time.monotonic() - start, server.cpu_seconds() - cpu_at_start
        megabytes = server.megabytes("VmRSS")
    print(
        f"heartbeats, {workloads.NODES:,} nodes: {cpu_seconds / seconds:.1%} of a core for "
        f"{ROUNDS * workloads.NODES / seconds:,.0f} renewals a second, in {megabytes:,.0f} MB",
        flush=True,
    )
