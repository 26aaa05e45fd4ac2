"""Times `muster why` on a large cluster, with its server running and without."""

import os
import signal
import subprocess
import time
from pathlib import Path

from . import servers, workloads

PODS = 150_000
ASKED = [PODS * tenth // 10 for tenth in range(10)] + [PODS - 1]


def report_times(title: str, folder: Path) -> None:
    times = []
    for number in ASKED:
        command = [str(servers.MUSTER), "why", f"pod-{number}", f"--data-dir={folder}"]
        start = time.monotonic()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append((time.monotonic() - start) * 1000)
    median = sorted(times)[len(times) // 2]
    print(f"why, {title}: median {median:,.0f} ms, slowest {max(times):,.0f} ms", flush=True)


def report() -> None:
    """Asks about pods from the first that was bound to the last."""
    with servers.scratch() as files, servers.muster(["scheduler"]) as server:
        servers.fill(server, files, workloads.basic(pods=PODS))
        report_times("with a server", server.folder)
        os.kill(server.pids[0], signal.SIGTERM)
        os.waitid(os.P_PID, server.pids[0], os.WEXITED | os.WNOWAIT)
        report_times("without one", server.folder)
