"""Measures what it costs to refresh a large fleet in which nothing has changed."""

import time

from . import servers

MINIONS = 100_000
TTL_SECONDS = 3
REFRESHES = 5


def revision_of(server: servers.Server) -> int:
    return int(servers.ask(server, "status")["revision"])


def await_quiet(server: servers.Server) -> int:
    """Returns the revision, once a second has passed without a write."""
    before = 0
    while (revision := revision_of(server)) != before:
        before = revision
        time.sleep(1)
    return revision


def report() -> None:
    with servers.scratch() as files:
        (files / "machines").write_text("".join(f"minion-{n}\n" for n in range(MINIONS)))
        flags = [
            f"--machines-file={files / 'machines'}",
            f"--minion-cache-ttl={TTL_SECONDS}s",
            "--health-check-minions=false",
        ]
        with servers.serving(files / "data", "all", *flags) as server:
            revision = await_quiet(server)
            # The TTL runs from the end of a refresh, so the time that they take is not counted.
            start, before = time.monotonic(), server.cpu_seconds()
            time.sleep(TTL_SECONDS * REFRESHES)
            cpu = server.cpu_seconds() - before
            refreshes = (time.monotonic() - start - cpu) / TTL_SECONDS
            events = revision_of(server) - revision
    cost = f"{cpu / refreshes:.2f} s of CPU each, {events} events"
    print(f"minions, refreshes of {MINIONS:,} unchanged: {cost}", flush=True)
