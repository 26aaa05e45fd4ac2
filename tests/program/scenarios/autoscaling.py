"""Pods use what their annotations say. Muster simulates that; stock is served it by `metrics`."""

import re

from .stage import now, scenario

KIND = "horizontalpodautoscalers"
GROUP = "metrics.k8s.io/v1beta1"
TARGET = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}


def metrics(call, list_pods):
    """Answers a call to the metrics API."""
    asked = re.match(rf"/apis/{GROUP}/namespaces/([^/]+)/pods", call.path)
    if not asked:
        pods = {"name": "pods", "namespaced": True, "kind": "PodMetrics", "verbs": ["list"]}
        found = {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": GROUP}
        return 200 if call.path.startswith("/apis/") else 404, found | {"resources": [pods]}
    items = []
    for pod in list_pods(asked[1]):
        notes = pod["metadata"]["annotations"]
        usage = {"cpu": notes["muster/cpu-usage"], "memory": notes["muster/memory-usage"]}
        item = {"metadata": {key: pod["metadata"][key] for key in ("name", "namespace", "labels")}}
        item |= {"timestamp": now(), "window": "15s", "containers": [{"name": "c", "usage": usage}]}
        items.append(item)
    return 200, {"kind": "PodMetricsList", "apiVersion": GROUP, "items": items}


def web(stage, replicas):
    template = stage.template("web")
    usage = {"muster/cpu-usage": "300m", "muster/memory-usage": "10Mi"}
    template["metadata"]["annotations"] = usage
    template["spec"]["containers"][0]["resources"] = {"requests": {"cpu": "100m"}}
    stage.workload("deployments", "web", replicas=replicas, template=template)
    stage.check("running")


def says(stage, *reasons):
    def condition():
        conditions = stage.get(KIND, "web")["status"].get("conditions") or []
        return {each["reason"] for each in conditions} >= set(reasons)

    return condition


@scenario
def simulated_cpu(stage):
    web(stage, 2)
    stage.create(KIND, "web", spec={"scaleTargetRef": TARGET, "maxReplicas": 3})
    stage.check("at its most", says(stage, "ReadyForNewScale", "TooManyReplicas"))


@scenario
def simulated_memory(stage):
    web(stage, 4)
    target = {"type": "AverageValue", "averageValue": "100Mi"}
    spec = {"scaleTargetRef": TARGET, "minReplicas": 2, "maxReplicas": 9}
    spec["metrics"] = [{"type": "Resource", "resource": {"name": "memory", "target": target}}]
    stage.create(KIND, "web", spec=spec)
    stage.check("held up", says(stage, "ScaleDownStabilized"))
    stage.patch(KIND, "web", spec={"behavior": {"scaleDown": {"stabilizationWindowSeconds": 0}}})
    stage.check("at its least", says(stage, "ReadyForNewScale", "TooFewReplicas"))


@scenario
def simulated_trouble(stage):
    web(stage, 1)
    target = {"type": "Utilization", "averageUtilization": 50}
    spec = {"scaleTargetRef": TARGET, "maxReplicas": 9}
    spec["metrics"] = [{"type": "Resource", "resource": {"name": "memory", "target": target}}]
    stage.create(KIND, "web", spec=spec)
    stage.check("no request", says(stage, "FailedGetResourceMetric"))
    stage.patch("deployments", "web", spec={"replicas": 0})
    stage.check("switched off", says(stage, "ScalingDisabled"))
    stage.delete("deployments", "web")
    stage.check("no target", says(stage, "FailedGetScale"))
