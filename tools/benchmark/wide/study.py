"""Runs the parts of the study on fresh servers, at both scales."""

from collections.abc import Iterator
from dataclasses import replace

from .. import servers, workloads
from ..servers import Start
from . import commands, inputs, table, verbs
from .meter import Costs, settle
from .table import Row


def time_verbs(start: Start, collections: dict[str, inputs.Collection]) -> Costs:
    """The collections take turns on one server."""
    with servers.scratch() as files, start([]) as server:
        servers.send(server, files, [inputs.definition(), workloads.account()])
        settle(server)
        return {
            f"{name}: {verb}": cost
            for name, collection in collections.items()
            for verb, cost in sorted(verbs.run(server, files, collection).items())
        }


def verb_rows(names: list[str], with_stock: bool) -> Iterator[Row]:
    """Stock runs at the larger scale, and to save time on one server and with smaller samples."""
    small, big = map(inputs.collections, inputs.SCALES)
    fewer = {name: replace(big[name], sample=max(big[name].sample // 5, 1)) for name in names}
    stock = time_verbs(servers.stock, fewer) if with_stock else {}
    for name in names:
        usual, large = (time_verbs(servers.muster, {name: each[name]}) for each in (small, big))
        for verb in usual:
            peers = (large[verb], stock[verb]) if stock else None
            yield Row(verb, usual[verb], large[verb], peers=peers)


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
    rows = []
    for part in verb_rows(list(inputs.collections(1)), with_stock), command_rows(with_stock):
        for row in part:
            print(row, flush=True)
            rows.append(row)
    table.print_worst(rows)
