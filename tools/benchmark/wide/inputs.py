"""The objects of the study. A scale of 1 is the usual size, and 10 is ten times that."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from .. import workloads
from ..workloads import DEFAULT, HOST, ZONE, Json, manifest

SCALES = 1, 10
WIDGETS = "/apis/example.com/v1/namespaces/default/widgets"
POOLS = 8
APPS = 50


def labels(number: int) -> Json:
    return {"study": "wide", "tenth": str(number % 10)}


def noise(seed: int, length: int) -> str:
    return random.Random(seed).randbytes(length // 2).hex()


def image(number: int) -> str:
    return f"registry.example.com/team-{number % 7}/service-{number}:1.{number % 40}.0"


def namespace(name: str, number: int) -> Json:
    return manifest("Namespace", name, labels(number))


def config_map(name: str, number: int, keys: int = 4, length: int = 40) -> Json:
    data = {f"setting-{noise(i, 8)}.conf": noise(number + i, length) for i in range(keys)}
    return manifest("ConfigMap", name, labels(number), data=data)


def widget(name: str, number: int, parts: int = 2) -> Json:
    names = [f"part-{noise(i, 10)}" for i in range(parts)]
    spec = {
        "size": number,
        "parts": [{"name": each, "weight": i} for i, each in enumerate(names)],
        "tags": names,
        "steps": names,
        "settings": dict.fromkeys(names, "on"),
    }
    return manifest("Widget", name, labels(number), apiVersion="example.com/v1", spec=spec)


def definition() -> str:
    """Widgets have a keyed list, a set, an atomic list and a map."""
    text, number = {"type": "string"}, {"type": "integer"}
    part = {"type": "object", "required": ["name"], "properties": {"name": text, "weight": number}}
    keyed = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}
    fields = {
        "size": number,
        "parts": {"type": "array", "items": part} | keyed,
        "tags": {"type": "array", "items": text, "x-kubernetes-list-type": "set"},
        "steps": {"type": "array", "items": text},
        "settings": {"type": "object", "additionalProperties": text},
    }
    return workloads.definition("Widget", {"type": "object", "properties": fields})


def container(name: str, app: int, variables: int, volumes: list[str], port: int) -> Json:
    draw = random.Random(f"{name}{app}")
    requests = {"cpu": f"{draw.randint(20, 300)}m", "memory": f"{draw.randint(32, 512)}Mi"}
    secret = {"secretKeyRef": {"name": f"app-{app}", "key": "password"}}
    env: list[Json] = [
        {"name": f"SETTING_{noise(i, 8)}", "value": noise(app + i, 40)} for i in range(variables)
    ]
    probe = {"httpGet": {"path": "/healthz", "port": port}, "periodSeconds": 5}
    return {
        "name": name,
        "image": image(draw.randrange(200)),
        "args": [f"--option-{i}={noise(app + i, 16)}" for i in range(5)],
        "env": [*env, {"name": "PASSWORD", "valueFrom": secret}],
        "ports": [{"name": name, "containerPort": port}],
        "resources": {"requests": requests, "limits": {"memory": "1Gi"}},
        "livenessProbe": probe,
        "readinessProbe": probe,
        "securityContext": {"runAsNonRoot": True, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [{"name": each, "mountPath": f"/etc/{each}"} for each in volumes],
    }


def pod(name: str, number: int, variables: int = 14) -> Json:
    """About 10 KB as served: an app and two sidecars, with a preferred pool and a zone spread."""
    app = number % APPS
    own = {"app": f"app-{app}"}
    volumes = [f"volume-{i}" for i in range(variables // 4)]
    pool = {"key": "pool", "operator": "In", "values": [f"pool-{app % POOLS}"]}
    preferred = [{"weight": 50, "preference": {"matchExpressions": [pool]}}]
    spread = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "ScheduleAnyway"}
    taints = "node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable", f"team-{app % 7}"
    spec = {
        "containers": [
            container("main", app, variables, volumes, 8080),
            container("proxy", app, 6, volumes[:2], 8081),
            container("logs", app, 2, volumes[:1], 8082),
        ],
        "volumes": [{"name": each, "configMap": {"name": each}} for each in volumes],
        "automountServiceAccountToken": False,
        "terminationGracePeriodSeconds": 0,
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "affinity": {
            "nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preferred}
        },
        "topologySpreadConstraints": [spread | {"labelSelector": {"matchLabels": own}}],
        "tolerations": [{"key": key, "operator": "Exists"} for key in taints],
    }
    body = manifest("Pod", name, labels(number) | own, spec=spec)
    notes = {f"example.com/sum-{i}": noise(app + i, 64) for i in range(4)}
    notes["cluster-autoscaler.kubernetes.io/safe-to-evict"] = "true"
    body["metadata"]["annotations"] = notes
    return body


def node(number: int) -> Json:
    """No two have the same size, labels or images, and a third have a taint."""
    draw = random.Random(number)
    name = f"node-{number}"
    marks = {HOST: name, ZONE: f"zone-{number % 3}", "kubernetes.io/os": "linux"}
    marks |= {"pool": f"pool-{draw.randrange(POOLS)}", "rack": f"rack-{number // 20}"}
    marks |= {f"example.com/feature-{i}": "true" for i in draw.sample(range(60), 15)}
    effect = draw.choice(("NoSchedule", "PreferNoSchedule"))
    taints = (
        [{"key": f"team-{draw.randrange(7)}", "effect": effect}] if draw.random() < 1 / 3 else []
    )
    cpu, memory = draw.randint(8_000, 64_000), draw.randint(32_000, 256_000)
    status = {
        "capacity": {"cpu": f"{cpu}m", "memory": f"{memory}Mi", "pods": "110"},
        "conditions": [{"type": "Ready", "status": "True"}],
        "images": [
            {"names": [image(i)], "sizeBytes": (i + 20) * 3_000_000}
            for i in draw.sample(range(200), 30)
        ],
    }
    return manifest("Node", name, marks, spec={"taints": taints}, status=status)


@dataclass
class Collection:
    """`count` objects exist throughout. Each verb on single objects is sent for `sample` more."""

    path: str
    make: Callable[[str, int], Json]
    count: int
    sample: int
    object_scale: int = 1


def collections(scale: int) -> dict[str, Collection]:
    """The big objects grow in size, and the others in number. Namespaces stay, so come last."""
    maps, pods = f"{DEFAULT}/configmaps", f"{DEFAULT}/pods"

    def big(path: str, make: Callable[..., Json], *sizes: int) -> Collection:
        return Collection(path, lambda name, number: make(name, number, *sizes), 10, 2, scale)

    return {
        "small maps": Collection(maps, config_map, 300 * scale, 50),
        "10 KB pods": Collection(pods, pod, 150 * scale, 25),
        "small custom": Collection(WIDGETS, widget, 300 * scale, 50),
        "one big value": big(maps, config_map, 1, 90_000 * scale),
        "many keys": big(maps, config_map, 500 * scale, 40),
        "long custom": big(WIDGETS, widget, 200 * scale),
        "long pods": big(pods, pod, 100 * scale),
        "namespaces": Collection("/api/v1/namespaces", namespace, 1_000 * scale, 50),
    }
