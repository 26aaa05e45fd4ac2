"""Deployments become bound pods, with every controller on; then their namespace is deleted."""

import statistics
import time

from . import servers, workloads
from .servers import load, write

NODES = 1_000
DEPLOYMENTS = 1_000
REPLICAS = 10
SETTLE_SECONDS = 2


def deployment(number: int) -> str:
    name = f"app-{number}"
    # No node has a kubelet to confirm that a pod has stopped.
    pod = workloads.pod_spec(terminationGracePeriodSeconds=0)
    body = workloads.deployment(name, REPLICAS, {"app": name}, pod)
    return workloads.line("POST", "/apis/apps/v1/namespaces/shop/deployments", body)


def measure(start: servers.Start) -> tuple[float, float, float]:
    """Returns the seconds to the last binding and to the namespace's end, and the megabytes."""
    shop = workloads.line("POST", "/api/v1/namespaces", workloads.manifest("Namespace", "shop"))
    with servers.scratch() as files, start(["scheduler", "controllers"]) as server:
        servers.send(server, files, [shop, *map(workloads.node, range(NODES))])
        timed = write(files / "timed", map(deployment, range(DEPLOYMENTS)))
        deletion = write(files / "deletion", [workloads.line("DELETE", "/api/v1/namespaces/shop")])
        time.sleep(SETTLE_SECONDS)
        rolled_out = load(server, timed, 256, "bound")
        assert rolled_out["bound"] == DEPLOYMENTS * REPLICAS
        time.sleep(SETTLE_SECONDS)
        deleted = load(server, deletion, 1, "gone")
        return rolled_out["seconds"], deleted["seconds"], server.megabytes("VmHWM")


def report(runs: int, with_stock: bool) -> None:
    figures = [measure(servers.muster) for _ in range(runs)]
    rollout, deletion, megabytes = (
        statistics.median(each[i] for each in figures) for i in range(3)
    )
    lines = [
        f"deployments: {DEPLOYMENTS / rollout:,.0f} a second in {megabytes:,.0f} MB",
        f"deleting their namespace: {deletion:.2f} s",
    ]
    if with_stock:
        other = measure(servers.stock)
        lines[0] += f"; stock {DEPLOYMENTS / other[0]:.1f} in {other[2]:,.0f} MB"
        lines[0] += f"; {other[0] / rollout:.1f}x"
        lines[1] += f"; stock {other[1]:.1f} s; {other[1] / deletion:.1f}x"
    print(*lines, sep="\n", flush=True)
