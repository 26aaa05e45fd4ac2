"""Runs the parts of the study on fresh servers, at both scales."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from .. import servers
from ..workloads import line, manifest, post
from . import commands, inputs, table, verbs
from .meter import Costs, settle
from .table import Row

Start = Callable[[list[str]], AbstractContextManager[servers.Server]]


def time_verbs(start: Start, name: str, scale: int) -> Costs:
    definition = line("POST", inputs.DEFINITIONS, inputs.definition())
    setup = [definition, post(manifest("ServiceAccount", "default"))]
    with servers.scratch() as files, start([]) as server:
        servers.load(server, servers.write(files / "setup", setup), 1)
        settle(server)
        return verbs.run(server, files, inputs.collections(scale)[name])


def verb_rows(name: str, with_stock: bool) -> Iterator[Row]:
    """Stock runs at the larger scale."""
    usual, large = (time_verbs(servers.muster, name, scale) for scale in inputs.SCALES)
    stock = time_verbs(servers.stock, name, inputs.SCALES[1]) if with_stock else {}
    for verb in sorted(usual):
        peers = (large[verb], stock[verb]) if stock else None
        yield Row(f"{name}: {verb}", usual[verb], large[verb], peers=peers)


def time_commands(start: Start, scale: int) -> Costs:
    with servers.scratch() as files, start(["scheduler", "controllers"]) as server:
        parts = {"cluster:": commands.populate, "kubectl": commands.kubectl}
        if start is servers.muster:
            parts["muster"] = commands.muster
        return {
            f"{title} {name}": cost
            for title, part in parts.items()
            for name, cost in part(server, files, scale).items()
        }


def command_rows(with_stock: bool) -> Iterator[Row]:
    """Stock runs at the usual scale, since its controllers take minutes over the larger."""
    usual, large = (time_commands(servers.muster, scale) for scale in inputs.SCALES)
    stock = time_commands(servers.stock, inputs.SCALES[0]) if with_stock else {}
    for name in usual:
        peers = (usual[name], stock[name]) if name in stock else None
        yield Row(name, usual[name], large[name], name.startswith("muster"), peers)


def report(with_stock: bool) -> None:
    table.print_heading()
    parts = [verb_rows(name, with_stock) for name in inputs.collections(1)]
    rows = []
    for part in *parts, command_rows(with_stock):
        for row in part:
            print(row, flush=True)
            rows.append(row)
    table.print_worst(rows)
