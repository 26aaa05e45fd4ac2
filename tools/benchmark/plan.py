"""Times `muster plan` on a large cluster, and packs the trace onto its commonest machines."""

import collections
import csv
import json
import subprocess
from pathlib import Path
from typing import Any

from . import servers, workloads
from .workloads import HOST, ZONE, Json

PODS = 150_000
APPS = 500
MORE_PODS = 10_000
MACHINES = 4


def template(app: str, cpu_millis: int, keeps_apart: bool = True) -> Json:
    """Its pods are spread over the zones, and keep off each other's hosts."""
    peers = {"labelSelector": {"matchLabels": {"app": app}}}
    apart = {"requiredDuringSchedulingIgnoredDuringExecution": [peers | {"topologyKey": HOST}]}
    spread = peers | {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    requests = {"cpu": f"{cpu_millis}m", "memory": "200Mi"}
    spec = {
        "containers": [{"name": "main", "image": "app:1", "resources": {"requests": requests}}],
        "tolerations": [{"operator": "Exists"}],
        "topologySpreadConstraints": [spread],
        "affinity": {"podAntiAffinity": apart} if keeps_apart else {},
    }
    return {"metadata": {"labels": {"app": app}}, "spec": spec}


def running_pod(number: int) -> str:
    app = number % APPS
    body = template(f"app-{app}", 20 + app % 7 * 10)
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": f"app-{app}", "uid": str(app)}
    body["metadata"] |= {"name": f"pod-{number}", "ownerReferences": [owner | {"controller": True}]}
    return workloads.post({"apiVersion": "v1", "kind": "Pod"} | body)


def deployment(name: str, replicas: int, pods: Json) -> str:
    return json.dumps(workloads.deployment(name, replicas, {"app": name}, pods["spec"]))


def plan(folder: Path, *words: str, manifests: str = "") -> tuple[Any, str]:
    command = servers.command(folder, "plan", *words, "--times", "-o", "json")
    done = subprocess.run(command, input=manifests, text=True, capture_output=True, check=True)
    return json.loads(done.stdout), done.stderr.strip().removeprefix("muster: ")


def report_large(files: Path) -> None:
    with servers.muster(["scheduler"]) as server:
        nodes = map(workloads.node, range(workloads.NODES))
        servers.fill(
            server, files, workloads.Workload(nodes, map(running_pod, range(PODS)), "bound")
        )

        def show(title: str, key: str, *words: str, manifests: str = "") -> None:
            answer, times = plan(server.folder, *words, manifests=manifests)
            figure = len(answer[key]) if isinstance(answer[key], list) else answer[key]
            print(f"plan {title}: {key} {figure:,}; {times}", flush=True)

        wanted = [template(f"new-{i}", 1000 + i % 5 * 500) for i in range(100)]
        for each in wanted:  # New nodes are all in one zone.
            each["spec"]["topologySpreadConstraints"][0]["whenUnsatisfiable"] = "ScheduleAnyway"
        more = "".join(
            deployment(f"new-{i}", MORE_PODS // 100, each) for i, each in enumerate(wanted)
        )
        show("scale-up", "nodes", "scale-up", "--like=node-0", "-f", "-", manifests=more)
        show("scale-down", "remove", "scale-down")
        show("scale-down --zone", "moves", "scale-down", "--zone=zone-0")
        for keeps_apart in True, False:
            one = deployment("new", 1, template("new", 100, keeps_apart))
            show(
                "fit" if keeps_apart else "fit, spread only",
                "copies",
                "fit",
                "-f",
                "-",
                manifests=one,
            )


def report_trace(files: Path, traces: Path) -> None:
    with (traces / "nodes.csv").open() as file:
        shapes = [(row["cpu_milli"], row["memory_mib"], row["gpu"]) for row in csv.DictReader(file)]
    pods = workloads.trace_manifests(traces, traces / "pods.csv")
    with servers.muster([]) as server:
        for (cpu, memory, gpus), count in collections.Counter(shapes).most_common(MACHINES):
            capacity = {"cpu": f"{cpu}m", "memory": f"{memory}Mi", "nvidia.com/gpu": gpus}
            model = files / "model.json"
            model.write_text(
                json.dumps(workloads.manifest("Node", "m", status={"capacity": capacity}))
            )
            words = "scale-up", f"--node-template={model}", "-f", "-"
            ffd, _ = plan(server.folder, *words, "--estimator=ffd", manifests=pods)
            best, times = plan(server.folder, *words, manifests=pods)
            print(
                f"plan, trace on {int(cpu) // 1000} cpu, {int(memory) // 1024}Gi,",
                f"{gpus} GPUs ({count} machines):",
                f"bound {best['lowerBound']}, best {best['packed']}, ffd {ffd['packed']},",
                f"scheduler {best['nodes']}, unplaceable {len(best['unplaceable'])}; {times}",
                flush=True,
            )


def report(traces: Path) -> None:
    with servers.scratch() as files:
        report_large(files)
        if traces.is_dir():
            report_trace(files, traces)
