"""Times `muster why` on a large cluster, with its server running and without."""

import signal
import statistics
from pathlib import Path

from . import servers, workloads

PODS = 150_000
ASKED = [PODS * tenth // 10 for tenth in range(10)] + [PODS - 1]


def report_times(title: str, folder: Path) -> None:
    times = [servers.milliseconds(folder, "why", f"pod-{number}") for number in ASKED]
    median = statistics.median(times)
    print(f"why, {title}: median {median:,.0f} ms, slowest {max(times):,.0f} ms", flush=True)


def report() -> None:
    """Asks about pods from the first that was bound to the last."""
    with servers.scratch() as files, servers.muster(["scheduler"]) as server:
        servers.fill(server, files, workloads.basic(pods=PODS))
        report_times("with a server", server.folder)
        server.end(signal.SIGTERM)
        report_times("without one", server.folder)
