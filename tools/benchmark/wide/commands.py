"""Schedules 10 KB pods on nodes that all differ, and times the commands on that cluster."""

import functools
import json
import os
import shlex
import signal
import subprocess
from collections.abc import Iterable
from pathlib import Path

from .. import servers
from ..servers import Server, load, write
from ..workloads import DEFAULT, Json, deployment, line, post
from . import inputs
from .meter import Costs, measure, settle

NODES, PODS, NAMESPACES, MANIFESTS = 100, 300, 1_000, 30
EARLIER = 3 * NAMESPACES + 3 * PODS  # A revision from while the pods were made.

# A command that starts with `=` has the same job at every scale.
KUBECTL = """\
= version
= api-resources
= explain pod.spec
= get pod pod-7 -o yaml
= describe pod pod-7
= describe node node-7
= label pod pod-7 mark=a
= auth can-i list pods
get pods
get pods -o wide
get pods -l tenth=3 -o yaml
get pods -l tenth=3 -o json
get pods -l tenth=3
get nodes
get namespaces
get configmaps -A
get widgets
get events -A
get all -A
create -f pods.json
delete -f pods.json --wait=false
apply -f pods.json
apply -f changed.json
delete pods -l batch --wait=false
apply --server-side -f pods.json
apply --server-side -f changed.json
apply --server-side -f big.json
describe configmap big
get -f big.json -o yaml
delete -f big.json
= drain node-8 --force"""

# These are timed both with a server and without.
LOOKUPS = """\
= status
= get pod pod-7 -o yaml
= history pod/pod-7
= why pod-7
get pods"""

READERS = f"""\
{LOOKUPS}
get pods -o wide
get pods -o json
get pods -o yaml
get pods -l tenth=3
get pods --at EARLIER
get nodes
get namespaces
get configmaps -A
get widgets
get configmap big -o yaml
history configmap/big
history widget/big
minions
log
log pods --diff
diff EARLIER
export
plan scale-up --like node-7 -f deployment.json
plan scale-down
plan fit -f pod.json
replay
replay --check
verify"""

WRITERS = """\
apply -f pods.json
apply -f changed.json
apply -f again.yaml
apply -f big.json
apply -f big-changed.json
= minions add extra
= minions remove extra
= kubeconfig --user reader
backup backup"""

WITHOUT_SERVER = f"""\
{LOOKUPS}
log
export
verify
apply -f pods.json"""

NEW_FOLDERS = """\
restore backup --data-dir restored
import export.out --data-dir imported
get widget w-99 --data-dir recorded
= run -- true"""


def as_yaml(value: object, margin: str = "\n") -> str:
    if isinstance(value, dict) and value:
        return "".join(f"{margin}{k}:{as_yaml(v, margin + '  ')}" for k, v in value.items())
    if isinstance(value, list) and value:
        return "".join(f"{margin}-{as_yaml(each, margin + '  ')}" for each in value)
    return f" {json.dumps(value)}"


def write_manifests(files: Path, scale: int) -> None:
    def save(name: str, bodies: Iterable[Json]) -> None:
        write(files / name, (json.dumps(body) + "\n" for body in bodies))

    pods = [inputs.pod(f"applied-{i}", i) for i in range(MANIFESTS * scale)]
    for name in "pods", "changed", "again":
        for each in pods:
            each["metadata"]["labels"]["batch"] = name
        save(f"{name}.json", pods)
    write(files / "again.yaml", (f"---{as_yaml(each)}\n" for each in pods))
    for name, seed in ("big", 0), ("big-changed", 1):
        big = inputs.config_map("big", seed, 500 * scale), inputs.widget("big", seed, 200 * scale)
        save(f"{name}.json", big)
    model = inputs.pod("model", 0)
    save("pod.json", [model])
    replicas, labels = 150 * NODES * scale // 4, model["metadata"]["labels"]
    save("deployment.json", [deployment("more", replicas, labels, model["spec"])])


def populate(server: Server, files: Path, scale: int) -> Costs:
    """The server has all controllers on, and what they do in reply counts too."""
    servers.send(server, files, [inputs.definition()])
    spaces = (inputs.namespace(f"space-{i}", i) for i in range(NAMESPACES * scale))
    pods = range(PODS * scale)
    steps = {
        "create namespaces": (line("POST", "/api/v1/namespaces", each) for each in spaces),
        "create nodes": (post(inputs.node(i)) for i in range(NODES * scale)),
        "create widgets": (line("POST", inputs.WIDGETS, inputs.widget(f"w-{i}", i)) for i in pods),
        "schedule pods": (line("POST", f"{DEFAULT}/pods", inputs.pod(f"pod-{i}", i)) for i in pods),
    }
    costs = {}
    for name, lines in steps.items():
        requests = write(files / "fill", lines)

        def work() -> None:
            load(server, requests, 64, "bound" if name == "schedule pods" else "answered")
            settle(server)

        costs[name] = measure(server, work, scale)
    write_manifests(files, scale)
    return costs


def time_each(server: Server, files: Path, scale: int, program: list[str], script: str) -> Costs:
    """The commands run in `files`, and the output of `export` is left in `export.out`."""
    costs = {}
    # The commands find this server alone, and keep their caches here.
    env = os.environ | {"KUBECONFIG": str(server.kubeconfig), "HOME": str(files)}
    for text in script.splitlines():
        name = text.removeprefix("= ")
        words = shlex.split(name.replace("EARLIER", str(EARLIER * scale)))
        with (files / f"{words[0]}.out").open("w") as output:
            command = [program[0], *words, *program[1:]]
            work = functools.partial(
                subprocess.run, command, cwd=files, env=env, stdout=output, check=True
            )
            costs[name] = measure(server, work, scale if name == text else 1)
    return costs


def kubectl(server: Server, files: Path, scale: int) -> Costs:
    folder = subprocess.check_output([servers.STOCK, "install"], text=True).strip()
    return time_each(server, files, scale, [f"{folder}/kubectl"], KUBECTL)


def start_and_stop(folder: Path) -> None:
    with servers.serving(folder, "all"):
        pass


def record(server: Server, folder: Path) -> None:
    """Until the recorder has caught up, and so falls idle."""
    command = servers.command(folder, "record", f"--kubeconfig={server.kubeconfig}")
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            assert process.stderr
            if b"recording" not in (said := process.stderr.readline()):
                raise RuntimeError(f"muster record did not start: {said!r}")
            settle(Server(folder, [process.pid], 0))
        finally:
            process.terminate()


def muster(server: Server, files: Path, scale: int) -> Costs:
    """Stops the server on the way."""
    program = servers.command(server.folder)
    costs = time_each(server, files, scale, program, f"{WRITERS}\n{READERS}")
    costs["record"] = measure(server, lambda: record(server, files / "recorded"), scale)
    server.end(signal.SIGTERM)
    stopped = Server(server.folder, [], 0)
    alone = time_each(stopped, files, scale, program, WITHOUT_SERVER)
    costs |= {f"{name}, no server": cost for name, cost in alone.items()}
    costs["serve"] = measure(stopped, lambda: start_and_stop(server.folder), scale)
    return costs | time_each(stopped, files, scale, program[:1], NEW_FOLDERS)
