"""What a namespace looks like, without what must differ between any two runs."""

import json
import re

KINDS = {
    **dict.fromkeys(("deployments", "replicasets", "statefulsets", "daemonsets"), "apps/v1"),
    "controllerrevisions": "apps/v1",
    **dict.fromkeys(("jobs", "cronjobs"), "batch/v1"),
    "poddisruptionbudgets": "policy/v1",
    "horizontalpodautoscalers": "autoscaling/v2",
    "endpointslices": "discovery.k8s.io/v1",
    **dict.fromkeys(("pods", "persistentvolumeclaims", "endpoints", "events"), "v1"),
}
# Their Events are the workload controllers' own.
SOURCES = re.compile(r"(deployment|replicaset|statefulset|daemonset|job|cronjob)-controller")
NOISE = "uid", "resourceVersion", "managedFields", "creationTimestamp", "namespace"
POD_FIELDS = "hostname", "subdomain", "volumes", "affinity", "tolerations"
UID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
SUFFIX = "[bcdfghjklmnpqrstvwxz2456789]"
# When the last change of a pod reached stock's controller. Muster has no such lag to report.
TRIGGER_TIME = "endpoints.kubernetes.io/last-change-trigger-time"


def portrait(namespace, objects):
    """Returns a sorted line for each object, and one for each sort of Event."""
    lines = [told(event) for event in objects.pop("events") if is_portrayed(event)]
    lines += [
        f"{plural} {json.dumps(trimmed(plural, each), sort_keys=True, separators=(',', ':'))}"
        for plural, items in objects.items()
        for each in items
    ]
    text = "\n".join(lines).replace(namespace, "NS")
    for pattern, name in [
        *hashes(objects),
        (UID, "UID"),
        (r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)", "TIME"),
        (rf"-{SUFFIX}{{5}}\b", "-*"),
        (r"-\d{8}\b", "-MINUTE"),
        (r"10\.1\.0\.\d+", "IP"),
        (r'"nodeName":"NS-."', '"nodeName":"NODE"'),
        (r'"resourceVersion":"\d+"', '"resourceVersion":"N"'),
    ]:
        text = re.sub(pattern, name, text)
    lines = text.splitlines()
    events = {re.sub(r"\b\d+\b", "N", line) for line in lines if line.startswith("event ")}
    return sorted(events) + sorted(ordered(x) for x in lines if not x.startswith("event "))


def is_portrayed(event):
    """Stock reports the races that it loses against its own caches."""
    return SOURCES.fullmatch(source(event)) and "has been modified" not in event["message"]


def source(event):
    return event.get("source", {}).get("component", "")


def told(event):
    message = event["message"].removeprefix("(combined from similar events): ")
    message = re.sub(r"(replica set|pod:|pod) \S+", r"\1 NAME", message)
    about = event["involvedObject"]["kind"]
    return f"event {source(event)} {about} {event['type']} {event['reason']}: {message}"


def hashes(objects):
    """Names the hash of a template by its image. A StatefulSet's must be stock's own."""
    for each in objects["replicasets"] + objects["controllerrevisions"]:
        labels = each["metadata"].get("labels", {})
        value = labels.get("pod-template-hash") or labels.get("controller-revision-hash")
        if value:
            template = each.get("data", each)["spec"]["template"]
            yield value, f"HASH({template['spec']['containers'][0]['image']})"


def trimmed(plural, item):
    metadata = {k: v for k, v in item["metadata"].items() if k not in NOISE}
    metadata.get("annotations", {}).pop(TRIGGER_TIME, None)
    item = item | {"metadata": {key: value for key, value in metadata.items() if value}}
    if plural in ("replicasets", "endpointslices", "pods"):
        # It counts the steps that were taken to get here.
        generation = item["metadata"].pop("generation", None)
        if plural == "replicasets":
            item["status"]["observedGeneration"] = (
                item["status"].get("observedGeneration") == generation
            )
    if plural == "pods":
        spec = item["spec"]
        spec["volumes"] = [each for each in spec["volumes"] if "projected" not in each]
        item["spec"] = {key: spec[key] for key in POD_FIELDS if spec.get(key)}
        item["spec"]["containers"] = [[c["image"], c.get("env")] for c in spec["containers"]]
        item["status"] = item["status"]["phase"]
    if plural == "horizontalpodautoscalers":
        del item["spec"]
    if plural == "persistentvolumeclaims":
        del item["status"]
    if plural in ("deployments", "statefulsets", "daemonsets", "jobs", "cronjobs"):
        del item["spec"]  # The scenario's own.
    return item


def ordered(line):
    """Sorts the lists whose order follows from chance."""
    plural, _, text = line.partition(" ")
    item = json.loads(text)
    lists = [item.get("endpoints"), item.get("subsets")]
    for subset in item.get("subsets", []):
        lists[:0] = subset.values()
    if plural == "deployments":
        lists.append(item["status"].get("conditions"))
    for each in filter(None, lists):
        each.sort(key=json.dumps)
    return f"{plural} {json.dumps(item, separators=(',', ':'))}"
