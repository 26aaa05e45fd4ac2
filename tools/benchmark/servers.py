"""Starts and stops the two control planes that the benchmark compares."""

import json
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import workloads

ROOT = Path(__file__).resolve().parents[2]
MUSTER = ROOT / "build" / "muster"
STOCK = ROOT / "tools" / "stock" / "stock"


@dataclass
class Server:
    folder: Path
    pids: list[int]
    ready_seconds: float

    @property
    def kubeconfig(self) -> Path:
        return self.folder / "admin.kubeconfig"

    def megabytes(self, field: str) -> float:
        """The sum over its processes of a field of /proc/PID/status, such as VmHWM."""
        statuses = "".join(Path(f"/proc/{pid}/status").read_text() for pid in self.pids)
        return sum(map(int, re.findall(rf"^{field}:\s*(\d+)", statuses, re.M))) * 1024 / 1e6

    def cpu_seconds(self) -> float:
        """The user and system time that its processes have used."""
        stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2] for pid in self.pids)
        ticks = sum(int(field) for stat in stats for field in stat.split()[11:13])
        return ticks / os.sysconf("SC_CLK_TCK")


@contextmanager
def scratch() -> Iterator[Path]:
    # Beside the build, because /tmp may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=MUSTER.parent) as folder:
        os.sync()
        yield Path(folder)


@contextmanager
def serving(folder: Path, controllers: str, *more: str) -> Iterator[Server]:
    (folder / "admin.kubeconfig").unlink(missing_ok=True)
    flags = [f"--data-dir={folder}", "--listen=127.0.0.1:0", f"--controllers={controllers}"]
    start = time.monotonic()
    with subprocess.Popen([MUSTER, "serve", *flags, *more], stderr=subprocess.PIPE) as process:
        try:
            # The kubeconfig is written last, once requests are answered.
            while not (folder / "admin.kubeconfig").exists():
                if process.poll() is not None:
                    raise RuntimeError(f"muster did not start: {process.communicate()[1]!r}")
                time.sleep(0.001)
            yield Server(folder, [process.pid], time.monotonic() - start)
        finally:
            process.terminate()


@contextmanager
def muster(parts: list[str]) -> Iterator[Server]:
    """`parts` is as for tools/stock/stock: nothing, the scheduler, or the controllers too."""
    selection = "all" if "controllers" in parts else "scheduler" if parts else "none"
    with scratch() as folder, serving(folder, selection) as server:
        yield server


def restart_seconds(server: Server) -> float:
    """Kills a Muster, and times a new one on its folder until that answers."""
    os.kill(server.pids[0], signal.SIGKILL)
    os.waitid(os.P_PID, server.pids[0], os.WEXITED | os.WNOWAIT)
    with serving(server.folder, "scheduler") as again:
        return again.ready_seconds


@contextmanager
def stock(parts: list[str]) -> Iterator[Server]:
    subprocess.run([STOCK, "install"], check=True, stdout=subprocess.DEVNULL)
    with scratch() as folder:
        try:
            start = time.monotonic()
            subprocess.run([STOCK, "up", folder, *parts], check=True, stdout=subprocess.DEVNULL)
            elapsed = time.monotonic() - start
            pids = [int(each.split()[0]) for each in (folder / "pids").read_text().splitlines()]
            yield Server(folder, pids, elapsed)
        finally:
            subprocess.run([STOCK, "down", folder], check=True)
            time.sleep(0.5)  # For its files to be closed.


def write(path: Path, lines: Iterable[str]) -> Path:
    with path.open("w") as file:
        file.writelines(lines)
    return path


def load(
    server: Server, requests: Path, in_flight: int, until: workloads.Until = "answered"
) -> dict[str, float]:
    client = MUSTER.with_name("muster-load")
    command = [client, server.kubeconfig, requests, in_flight, until]
    return dict(json.loads(subprocess.check_output(list(map(str, command)))))


def fill(server: Server, files: Path, workload: workloads.Workload) -> None:
    """Runs a workload without timing it."""
    account = [workloads.post(workloads.manifest("ServiceAccount", "default"))]
    steps: list[tuple[Iterable[str], workloads.Until]] = [
        (account, "answered"),
        (workload.setup, "answered"),
        (workload.timed, workload.until),
    ]
    for lines, until in steps:
        load(server, write(files / "requests", lines), 256, until)
