"""Runs Debian's etcd on loopback, for the benchmark and for the tests of replicas."""

import http.client
import re
import socket
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

# As in tools/stock/stock.
STOCK_FLAGS = (
    "--quota-backend-bytes=8589934592",
    "--election-timeout=500",
    "--heartbeat-interval=50",
)
START_SECONDS = 30


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        ports = [each.getsockname()[1] for each in held]
    return ports


class Member:
    def __init__(self, folder: Path, scheme: str, ports: Sequence[int]) -> None:
        self.folder = folder
        self.port, peer_port, self.metrics_port = ports
        self.url = f"{scheme}://127.0.0.1:{self.port}"
        self.peer_url = f"http://127.0.0.1:{peer_port}"
        self.process: subprocess.Popen[bytes] | None = None

    def launch(self, flags: Sequence[str]) -> None:
        command = ["etcd", f"--name={self.folder.name}", f"--data-dir={self.folder}", *flags]
        command += f"--listen-client-urls={self.url}", f"--advertise-client-urls={self.url}"
        command += [f"--listen-peer-urls={self.peer_url}"]
        command += [f"--initial-advertise-peer-urls={self.peer_url}"]
        command += [f"--listen-metrics-urls=http://127.0.0.1:{self.metrics_port}"]
        with self.folder.with_suffix(".log").open("a") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
        self.process = None

    def ask(self, path: str) -> str:
        """A page of its metrics port, which needs no certificate; empty if it does not answer."""
        connection = http.client.HTTPConnection("127.0.0.1", self.metrics_port, timeout=2)
        try:
            connection.request("GET", path)
            return connection.getresponse().read().decode()
        except (OSError, http.client.HTTPException):
            return ""
        finally:
            connection.close()

    def metric(self, name: str) -> float:
        return float(re.findall(rf"^{name} (\S+)", self.ask("/metrics"), re.M)[0])


class Etcd:
    """Its members have their addresses at once, and run from `start` until `kill`."""

    def __init__(
        self, folder: Path, size: int = 1, flags: Sequence[str] = (), scheme: str = "http"
    ) -> None:
        folder.mkdir()
        ports = free_ports(3 * size)
        self.members = [Member(folder / f"member-{i}", scheme, ports[i::size]) for i in range(size)]
        peers = ",".join(f"{each.folder.name}={each.peer_url}" for each in self.members)
        self.flags = [f"--initial-cluster={peers}", *flags]
        self.servers_flag = "--etcd-servers=" + ",".join(each.url for each in self.members)

    def start(self) -> None:
        """Starts the members that are not running, and waits until all are healthy."""
        for member in self.members:
            if not member.process:
                member.launch(self.flags)
        deadline = time.monotonic() + START_SECONDS
        for member in self.members:
            while '"true"' not in member.ask("/health"):
                if time.monotonic() > deadline:
                    log = member.folder.with_suffix(".log").read_text()
                    raise RuntimeError(f"etcd did not start:\n{log[-2000:]}")
                time.sleep(0.02)

    def kill(self) -> None:
        for member in self.members:
            member.kill()
