"""Starts and stops the two control planes that the benchmark compares."""

import json
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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
        """By each process's cpu clock, as clock_getcpuclockid names it. /proc counts only ticks."""
        return sum(time.clock_gettime(~pid << 3 | 2) for pid in self.pids)

    def end(self, how: signal.Signals) -> None:
        """Signals a Muster and waits for it to exit."""
        os.kill(self.pids[0], how)
        os.waitid(os.P_PID, self.pids[0], os.WEXITED | os.WNOWAIT)


Start = Callable[[list[str]], AbstractContextManager[Server]]  # `muster` or `stock`.


def command(folder: Path, *words: str) -> list[str]:
    return [str(MUSTER), *words, f"--data-dir={folder}"]


def ask(server: Server, *words: str) -> Any:
    return json.loads(subprocess.check_output(command(server.folder, *words, "-o", "json")))


def milliseconds(folder: Path, *words: str) -> float:
    """How long a command of Muster's takes."""
    start = time.monotonic()
    subprocess.run(command(folder, *words), check=True, stdout=subprocess.DEVNULL)
    return (time.monotonic() - start) * 1000


@contextmanager
def scratch() -> Iterator[Path]:
    # Beside the build, because /tmp may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=MUSTER.parent) as folder:
        os.sync()
        yield Path(folder)


@contextmanager
def serving(folder: Path, controllers: str, *more: str) -> Iterator[Server]:
    (folder / "admin.kubeconfig").unlink(missing_ok=True)
    serve = command(folder, "serve", "--listen=127.0.0.1:0", f"--controllers={controllers}", *more)
    start = time.monotonic()
    # A pipe that nobody reads would stop the server once it was full.
    with tempfile.TemporaryFile() as log, subprocess.Popen(serve, stderr=log) as process:
        try:
            # The kubeconfig is written last, once requests are answered.
            while not (folder / "admin.kubeconfig").exists():
                if process.poll() is not None:
                    log.seek(0)
                    raise RuntimeError(f"muster did not start: {log.read()!r}")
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
    server.end(signal.SIGKILL)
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
    words = [MUSTER.with_name("muster-load"), server.kubeconfig, requests, in_flight, until]
    return dict(json.loads(subprocess.check_output(list(map(str, words)))))


def rate(
    server: Server, requests: Path, in_flight: int, until: workloads.Until = "answered"
) -> float:
    """Requests a second, or bindings if it waits for the scheduler."""
    result = load(server, requests, in_flight, until)
    return result["requests" if until == "answered" else "bound"] / result["seconds"]


def send(
    server: Server, files: Path, lines: Iterable[str], until: workloads.Until = "answered"
) -> None:
    load(server, write(files / "requests", lines), 256, until)


def fill(server: Server, files: Path, workload: workloads.Workload) -> None:
    """Runs a workload without timing it."""
    send(server, files, [workloads.account()])
    send(server, files, workload.setup)
    send(server, files, workload.timed, workload.until)
