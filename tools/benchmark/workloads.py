"""The benchmark's workloads, as lines for muster-load. docs/performance.md describes them."""

import json
import random
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

Json = dict[str, Any]
Until = Literal["answered", "decided", "bound", "gone"]  # As in load.cc.

NODES = 5_000
PODS = 10_000
APPS = 100
HOST = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
DEFAULT = "/api/v1/namespaces/default"


@dataclass
class Workload:
    """`setup` is sent first, and `timed` is measured. `backlog` waits unschedulable meanwhile."""

    setup: Iterable[str]
    timed: Iterable[str]
    until: Until = "answered"
    in_flight: int = 256
    backlog: Iterable[str] | None = None
    restarts: bool = False  # Afterwards, and that is timed too.


def line(method: str, path: str, body: Json | None = None, media: str = "json") -> str:
    """Without a body, `media` is what the answer is asked to be."""
    if body is None:
        return f"{method}\t{path}\tapplication/{media}\t\n"
    return f"{method}\t{path}\tapplication/{media}\t{json.dumps(body, separators=(',', ':'))}\n"


def post(body: Json) -> str:
    scope = "/api/v1" if body["kind"] == "Node" else DEFAULT
    return line("POST", f"{scope}/{body['kind'].lower()}s", body)


def manifest(kind: str, name: str, labels: Json | None = None, **rest: Any) -> Json:
    metadata = {"name": name} | ({"labels": labels} if labels else {})
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata} | rest


def account() -> str:
    """Pods need it, and without the controllers nothing makes it."""
    return post(manifest("ServiceAccount", "default"))


def deployment(name: str, replicas: int, labels: Json, pod: Json) -> Json:
    template = {"metadata": {"labels": labels}, "spec": pod}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return manifest("Deployment", name, apiVersion="apps/v1", spec=spec)


def definition(kind: str, spec_schema: Json) -> str:
    """Of a custom resource in example.com/v1."""
    plural = f"{kind.lower()}s"
    schema = {"type": "object", "properties": {"spec": spec_schema}}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"plural": plural, "kind": kind}
    spec = {"group": "example.com", "scope": "Namespaced", "names": names, "versions": [version]}
    name, api = f"{plural}.example.com", "apiextensions.k8s.io/v1"
    body = manifest("CustomResourceDefinition", name, apiVersion=api, spec=spec)
    return line("POST", f"/apis/{api}/customresourcedefinitions", body)


def node(number: int, cpu: int = 4, memory_gib: int = 32) -> str:
    name = f"node-{number}"
    labels = {HOST: name, ZONE: f"zone-{number % 3}"}
    capacity = {"cpu": str(cpu), "memory": f"{memory_gib}Gi", "pods": "110"}
    status = {"capacity": capacity, "conditions": [{"type": "Ready", "status": "True"}]}
    return post(manifest("Node", name, labels, status=status))


def app(number: int) -> Json:
    return {"app": f"app-{number % APPS}"}


def pod_spec(cpu_millis: int = 100, memory_mib: int = 500, **more: Any) -> Json:
    requests = {"cpu": f"{cpu_millis}m", "memory": f"{memory_mib}Mi"}
    taints = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
    return {
        "containers": [{"name": "main", "image": "app:1", "resources": {"requests": requests}}],
        "tolerations": [{"key": key, "operator": "Exists"} for key in taints],
    } | more


def pod(
    number: int, apps: int = APPS, cpu_millis: int = 100, memory_mib: int = 500, **more: Any
) -> str:
    spec = pod_spec(cpu_millis, memory_mib, **more)
    return post(manifest("Pod", f"pod-{number}", app(number % apps), spec=spec))


def basic(nodes: int = NODES, pods: int = PODS) -> Workload:
    return Workload(map(node, range(nodes)), (pod(i, apps=1) for i in range(pods)), "bound")


def varied() -> Workload:
    draw = random.Random(1)
    sizes = [(cpu, cpu * ratio) for cpu in (4, 8, 16, 32) for ratio in (2, 4, 8)]
    nodes = [node(i, *draw.choice(sizes)) for i in range(NODES)]
    pods = [pod(i, APPS, draw.randint(10, 1000), draw.randint(16, 2048)) for i in range(PODS)]
    return Workload(nodes, pods, "bound")


def services() -> Workload:
    specs = ({"selector": app(i), "ports": [{"port": 80}]} for i in range(APPS))
    made = [post(manifest("Service", f"app-{i}", spec=spec)) for i, spec in enumerate(specs)]
    return Workload([*made, *map(node, range(NODES))], map(pod, range(PODS)), "bound")


def within_apps(topology_key: str, placement: Callable[[Json], Json]) -> Workload:
    """`placement` makes fields of a pod's spec from a term that selects the pod's own app."""
    terms = (
        {"topologyKey": topology_key, "labelSelector": {"matchLabels": app(i)}} for i in range(PODS)
    )
    pods = (pod(i, **placement(term)) for i, term in enumerate(terms))
    return Workload(map(node, range(NODES)), pods, "bound")


def spread() -> Workload:
    evenly = {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    return within_apps(ZONE, lambda term: {"topologySpreadConstraints": [term | evenly]})


def anti_affinity() -> Workload:
    def apart(term: Json) -> Json:
        required = {"requiredDuringSchedulingIgnoredDuringExecution": [term]}
        return {"affinity": {"podAntiAffinity": required}}

    return within_apps(HOST, apart)


def affinity() -> Workload:
    def together(term: Json) -> Json:
        terms = [{"weight": 100, "podAffinityTerm": term}]
        preferred = {"preferredDuringSchedulingIgnoredDuringExecution": terms}
        return {"affinity": {"podAffinity": preferred}}

    return within_apps(ZONE, together)


def preemption(nodes: int = 1_000) -> Workload:
    """Each urgent pod needs a node to itself, and three of the four pods there gone."""

    def sudden(number: int, cpu_millis: int, **more: Any) -> str:
        return pod(number, cpu_millis=cpu_millis, terminationGracePeriodSeconds=0, **more)

    version = "scheduling.k8s.io/v1"
    priority = manifest("PriorityClass", "urgent", apiVersion=version, value=1_000)
    setup = [line("POST", f"/apis/{version}/priorityclasses", priority), *map(node, range(nodes))]
    setup += (sudden(nodes + i, 900, nodeName=f"node-{i // 4}") for i in range(4 * nodes))
    urgent = (sudden(i, 3_000, priorityClassName="urgent") for i in range(nodes))
    return Workload(setup, urgent, "bound")


def backlog(waiting: int = 100_000) -> Workload:
    """No two waiting pods are alike, so that no answer serves for another."""
    oversized = (pod(PODS + i, cpu_millis=4_001 + i) for i in range(waiting))
    return Workload(map(node, range(NODES)), map(pod, range(PODS)), "bound", backlog=oversized)


def trace_manifests(folder: Path, *words: str | Path) -> str:
    """What the trace's own converter prints."""
    return subprocess.check_output(["python3", folder / "to-manifests", *words], text=True)


def trace(folder: Path) -> Workload:
    def read(name: str) -> list[Json]:
        return [json.loads(each) for each in trace_manifests(folder, folder / name).splitlines()]

    def gpus(body: Json) -> int:
        return int(body["spec"]["containers"][0]["resources"]["requests"].get("nvidia.com/gpu", 0))

    pods = [each for each in read("pods.csv") if gpus(each) <= 1][:5_000]
    return Workload(map(post, read("nodes.csv")), map(post, pods), "decided")


def create() -> Workload:
    maps = (manifest("ConfigMap", f"map-{i}", data={"value": "x" * 1024}) for i in range(20_000))
    return Workload([], map(post, maps))


def rules() -> Workload:
    """Custom resources that each pass ten CEL rules."""
    checks = [
        "self.minReplicas <= self.replicas",
        "self.replicas <= self.maxReplicas",
        "self.image.matches('^[a-z0-9./-]+:[a-z0-9.]+$')",
        "!self.image.endsWith(':latest')",
        "self.mode in ['fast', 'safe']",
        "self.mode == 'safe' ? self.replicas >= 2 : true",
        "has(self.owner) && size(self.owner) > 0",
        "self.ports.all(p, p.port > 0 && p.port < 65536)",
        "self.ports.all(p, self.ports.exists_one(q, q.name == p.name))",
        "self.ports.exists(p, p.name == 'http')",
    ]
    text, number = {"type": "string", "maxLength": 100}, {"type": "integer"}
    port = {"type": "object", "properties": {"name": text, "port": number}}
    fields: Json = {"ports": {"type": "array", "maxItems": 16, "items": port}}
    fields |= dict.fromkeys(("image", "mode", "owner"), text)
    fields |= dict.fromkeys(("minReplicas", "replicas", "maxReplicas"), number)
    validations = {"x-kubernetes-validations": [{"rule": each} for each in checks]}

    def resource(index: int) -> str:
        ports = [
            {"name": name, "port": 80 + i} for i, name in enumerate(("http", "https", "admin"))
        ]
        spec = {"image": f"app:1.{index}", "mode": "safe", "owner": "shop", "ports": ports}
        counts = {"minReplicas": 1, "replicas": 2 + index % 5, "maxReplicas": 10}
        body = manifest("App", f"app-{index}", apiVersion="example.com/v1", spec=spec | counts)
        return line("POST", "/apis/example.com/v1/namespaces/default/apps", body)

    setup = definition("App", {"type": "object", "properties": fields} | validations)
    return Workload([setup], map(resource, range(20_000)))


def patch() -> Workload:
    body = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}
    paths = (f"{DEFAULT}/pods/pod-{i}/status" for i in range(PODS))
    patches = (line("PATCH", path, body, "strategic-merge-patch+json") for path in paths)
    return Workload(map(pod, range(PODS)), patches)


def apply() -> Workload:
    """The first round creates each Deployment, and the second changes its image."""

    def applied(name: str, image: str) -> str:
        labels = {"app": name}
        requests = {"cpu": "100m", "memory": "500Mi"}
        container = {"name": "main", "image": image, "resources": {"requests": requests}}
        body = deployment(name, 10, labels, {"containers": [container]})
        body["metadata"]["labels"] = labels
        path = f"/apis/apps/v1/namespaces/default/deployments/{name}?fieldManager=bench"
        return line("PATCH", path, body, "apply-patch+yaml")

    images = "app:1", "app:2"
    return Workload([], (applied(f"app-{i}", image) for image in images for i in range(2_500)))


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
        "services": services,
        "spread": spread,
        "anti-affinity": anti_affinity,
        "affinity": affinity,
        "preemption": preemption,
        "backlog": backlog,
        "trace": lambda: trace(traces),
        "create": create,
        "rules": rules,
        "patch": patch,
        "apply": apply,
        "get": get,
        "list": list_all,
        "million": lambda: replace(basic(1_000_000, 1_000_000), restarts=True),
    }
