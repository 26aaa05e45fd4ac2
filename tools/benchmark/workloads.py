"""The benchmark's workloads, as lines for muster-load. docs/performance.md describes them."""

import json
import random
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

NODES = 5_000
PODS = 10_000
DEFAULT = "/api/v1/namespaces/default"


@dataclass
class Workload:
    """`setup` is sent first, and `timed` is measured. With `pods`, it ends at the last binding."""

    setup: Iterable[str]
    timed: Iterable[str]
    pods: int = 0
    in_flight: int = 256


def line(method: str, path: str, body: Json | None = None, media: str = "json") -> str:
    if body is None:
        return f"{method}\t{path}\t\t\n"
    return f"{method}\t{path}\tapplication/{media}\t{json.dumps(body, separators=(',', ':'))}\n"


def post(body: Json) -> str:
    scope = "/api/v1" if body["kind"] == "Node" else DEFAULT
    return line("POST", f"{scope}/{body['kind'].lower()}s", body)


def manifest(kind: str, name: str, labels: Json | None = None, **rest: Any) -> Json:
    metadata = {"name": name} | ({"labels": labels} if labels else {})
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata} | rest


def node(number: int, cpu: int = 4, memory_gib: int = 32) -> str:
    name = f"node-{number}"
    labels = {"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": f"zone-{number % 3}"}
    capacity = {"cpu": str(cpu), "memory": f"{memory_gib}Gi", "pods": "110"}
    status = {"capacity": capacity, "conditions": [{"type": "Ready", "status": "True"}]}
    return post(manifest("Node", name, labels, status=status))


def pod(number: int, apps: int = 100, cpu_millis: int = 100, memory_mib: int = 500) -> str:
    requests = {"cpu": f"{cpu_millis}m", "memory": f"{memory_mib}Mi"}
    taints = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
    spec = {
        "containers": [{"name": "main", "image": "app:1", "resources": {"requests": requests}}],
        "tolerations": [{"key": key, "operator": "Exists"} for key in taints],
    }
    return post(manifest("Pod", f"pod-{number}", {"app": f"app-{number % apps}"}, spec=spec))


def basic(nodes: int = NODES, pods: int = PODS) -> Workload:
    return Workload(map(node, range(nodes)), (pod(i, apps=1) for i in range(pods)), pods)


def varied() -> Workload:
    draw = random.Random(1)
    sizes = [(cpu, cpu * ratio) for cpu in (4, 8, 16, 32) for ratio in (2, 4, 8)]
    nodes = [node(i, *draw.choice(sizes)) for i in range(NODES)]
    pods = [pod(i, 100, draw.randint(10, 1000), draw.randint(16, 2048)) for i in range(PODS)]
    return Workload(nodes, pods, PODS)


def trace(folder: Path) -> Workload:
    def read(name: str) -> list[Json]:
        command = ["python3", str(folder / "to-manifests"), str(folder / name)]
        return [json.loads(each) for each in subprocess.check_output(command).splitlines()]

    def gpus(body: Json) -> int:
        return int(body["spec"]["containers"][0]["resources"]["requests"].get("nvidia.com/gpu", 0))

    pods = [each for each in read("pods.csv") if gpus(each) <= 1][:5_000]
    return Workload(map(post, read("nodes.csv")), map(post, pods), len(pods))


def create() -> Workload:
    maps = (manifest("ConfigMap", f"map-{i}", data={"value": "x" * 1024}) for i in range(20_000))
    return Workload([], map(post, maps))


def patch() -> Workload:
    body = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}
    paths = (f"{DEFAULT}/pods/pod-{i}/status" for i in range(PODS))
    patches = (line("PATCH", path, body, "strategic-merge-patch+json") for path in paths)
    return Workload(map(pod, range(PODS)), patches)


def apply() -> Workload:
    """The first round creates each Deployment, and the second changes its image."""

    def deployment(name: str, image: str) -> str:
        labels = {"app": name}
        requests = {"cpu": "100m", "memory": "500Mi"}
        container = {"name": "main", "image": image, "resources": {"requests": requests}}
        template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
        spec = {"replicas": 10, "selector": {"matchLabels": labels}, "template": template}
        body = manifest("Deployment", name, labels, apiVersion="apps/v1", spec=spec)
        path = f"/apis/apps/v1/namespaces/default/deployments/{name}?fieldManager=bench"
        return line("PATCH", path, body, "apply-patch+yaml")

    images = "app:1", "app:2"
    return Workload([], (deployment(f"app-{i}", image) for image in images for i in range(2_500)))


def get() -> Workload:
    draw = random.Random(1)
    gets = (line("GET", f"{DEFAULT}/pods/pod-{draw.randrange(PODS)}") for _ in range(30_000))
    return Workload(map(pod, range(PODS)), gets)


def list_all() -> Workload:
    return Workload(map(pod, range(PODS)), [line("GET", f"{DEFAULT}/pods")] * 20, in_flight=1)


def by_name(traces: Path) -> dict[str, Callable[[], Workload]]:
    return {
        "basic": basic,
        "varied": varied,
        "trace": lambda: trace(traces),
        "create": create,
        "patch": patch,
        "apply": apply,
        "get": get,
        "list": list_all,
        "million": lambda: basic(1_000_000, 1_000_000),
    }
