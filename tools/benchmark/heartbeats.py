"""Measures what the heartbeats of a large, otherwise idle cluster cost."""

import resource
import subprocess
import time

from . import servers, workloads

ROUNDS = 2


def report() -> None:
    # Each kubelet has a connection of its own.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with servers.muster(["controllers"]) as server:
        command = [servers.MUSTER.with_name("muster-kubelets"), server.folder, workloads.NODES]
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as kubelets:
            try:
                marks = []
                for _ in range(ROUNDS + 1):
                    if not (kubelets.stdout and kubelets.stdout.readline()):
                        raise RuntimeError("muster-kubelets has failed")
                    marks.append((time.monotonic(), server.cpu_seconds()))
                megabytes = server.megabytes("VmRSS")
            finally:
                kubelets.terminate()
    seconds, cpu_seconds = (last - first for first, last in zip(marks[0], marks[-1]))
    print(
        f"heartbeats, {workloads.NODES:,} nodes: {cpu_seconds / seconds:.1%} of a core for "
        f"{ROUNDS * workloads.NODES / seconds:,.0f} renewals a second, in {megabytes:,.0f} MB",
        flush=True,
    )
