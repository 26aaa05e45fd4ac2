"""Measures what one piece of work costs."""

import resource
import time
from collections.abc import Callable
from dataclasses import dataclass

from ..servers import Server


@dataclass
class Cost:
    """In seconds. `job` says how much work was asked for, in any unit that all scales share."""

    wall: float
    server: float
    client: float
    job: float


Costs = dict[str, Cost]


def client_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(server: Server, work: Callable[[], object], job: float, times: int = 1) -> Cost:
    """`work` runs its clients as child processes, and does the job `times` times."""
    clocks = time.monotonic, server.cpu_seconds, client_seconds
    before = [clock() for clock in clocks]
    work()
    wall, cpu, client = ((clock() - start) / times for clock, start in zip(clocks, before))
    return Cost(wall, cpu, client, job)


def settle(server: Server) -> None:
    """Waits until the server takes under a tenth of a core, or for 10 s."""
    for _ in range(100):
        before = server.cpu_seconds()
        time.sleep(0.1)
        if server.cpu_seconds() - before < 0.01:
            return
