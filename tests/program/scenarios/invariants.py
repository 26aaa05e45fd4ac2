"""What must hold at every revision of a scenario's log."""

import math
from collections import defaultdict


def check(events):
    """Raises at the first breach. Returns how many changes it has judged."""
    state = defaultdict(dict)
    judged = 0
    for event in events:
        item = event["object"]
        kind, uid = item["kind"], item["metadata"].get("uid")
        before = state[kind].pop(uid, None)
        if event["type"] != "DELETED":
            state[kind][uid] = item
        if kind != "Pod":
            continue
        is_new = before is None
        goes = before and is_live(before) and "deletionTimestamp" in item["metadata"]
        top = workload_of(item, state)
        rule = top and RULES.get((top["kind"], event["actor"].rpartition(":")[2]))
        try:
            if goes and is_ready(before) and was_evicted(item):
                judged += keeps_budgets(item, state)
            elif rule and (is_new or goes):
                pods = [each for each in state["Pod"].values() if workload_of(each, state) is top]
                rule(top, pods, item if is_new else None, None if is_new else before)
                judged += 1
        except AssertionError as error:
            name = item["metadata"]["name"]
            raise AssertionError(f"revision {event['revision']}, pod {name}: {error}") from None
    return judged


def workload_of(item, state):
    owner = next(iter(item["metadata"].get("ownerReferences", [])), None)
    found = owner and state[owner["kind"]].get(owner["uid"])
    return workload_of(found, state) if found and found["kind"] == "ReplicaSet" else found


def has_ended(pod):
    return pod["status"].get("phase") in ("Succeeded", "Failed")


def is_live(pod):
    return "deletionTimestamp" not in pod["metadata"] and not has_ended(pod)


def is_ready(pod):
    conditions = {each["type"]: each["status"] for each in pod["status"].get("conditions", [])}
    return is_live(pod) and conditions.get("Ready") == "True"


def was_evicted(pod):
    return any(c.get("reason") == "EvictionByEvictionAPI" for c in pod["status"]["conditions"])


def share(value, total, rounding):
    return value if isinstance(value, int) else rounding(int(value[:-1]) * total / 100)


def count(test, pods):
    return sum(map(test, pods))


def deployment(top, pods, made, gone):
    replicas, rolling = top["spec"]["replicas"], top["spec"]["strategy"].get("rollingUpdate")
    if made and rolling:
        most = replicas + share(rolling["maxSurge"], replicas, math.ceil)
        assert count(is_live, pods) <= most, f"more than {most} pods"
    elif made:
        hashes = {p["metadata"]["labels"]["pod-template-hash"] for p in pods if not has_ended(p)}
        assert len(hashes) == 1, "two versions run at once"
    elif rolling and is_ready(gone):
        least = replicas - share(rolling["maxUnavailable"], replicas, math.floor)
        assert count(is_ready, pods) >= least, f"fewer than {least} pods are ready"


def ordinal(pod):
    return int(pod["metadata"]["name"].rpartition("-")[2])


def stateful_set(top, pods, made, gone):
    if top["spec"]["podManagementPolicy"] == "Parallel":
        return
    first, own = top["spec"].get("ordinals", {}).get("start", 0), ordinal(made or gone)
    end = first + top["spec"]["replicas"]
    ready = set(map(ordinal, filter(is_ready, pods)))
    if made:
        assert ready >= set(range(first, own)), "an earlier pod is not ready"
    else:
        assert ready >= set(range(first, end)) - {own}, "another pod is not ready"
        assert all(ordinal(each) <= own or ordinal(each) < end for each in pods), "out of order"


def node_of(pod):
    affinity = pod["spec"]["affinity"]["nodeAffinity"]
    [term] = affinity["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
    return term["matchFields"][0]["values"][0]


def daemon_set(top, pods, made, gone):
    rolling = top["spec"]["updateStrategy"].get("rollingUpdate")
    wanted = top["status"]["desiredNumberScheduled"]
    surge = share(rolling["maxSurge"], wanted, math.ceil) if rolling else 0
    nodes = [node_of(each) for each in pods if is_live(each)]
    assert len(nodes) - len(set(nodes)) <= surge, "too many nodes have two pods"
    if gone and rolling and is_ready(gone):
        least = wanted - share(rolling["maxUnavailable"], wanted, math.ceil)
        assert len(set(map(node_of, filter(is_ready, pods)))) >= least, "too many are unavailable"


def job(top, pods, made, gone):
    if not made:
        return
    assert count(is_live, pods) <= top["spec"]["parallelism"], "too many pods at once"
    assert not top["spec"]["suspend"], "it is suspended"
    if top["spec"]["completionMode"] == "Indexed":
        busy = [p for p in pods if is_live(p) or p["status"]["phase"] == "Succeeded"]
        assert len({each["spec"]["hostname"] for each in busy}) == len(busy), "an index runs twice"


def keeps_budgets(pod, state):
    judged = 0
    for budget in state["PodDisruptionBudget"].values():
        wanted = budget["spec"]["selector"]["matchLabels"].items()
        if wanted <= pod["metadata"]["labels"].items():
            pods = [p for p in state["Pod"].values() if wanted <= p["metadata"]["labels"].items()]
            assert count(is_ready, pods) >= budget["status"]["desiredHealthy"], "over budget"
            judged += 1
    return judged


RULES = {
    ("Deployment", "replicaset"): deployment,
    ("StatefulSet", "statefulset"): stateful_set,
    ("DaemonSet", "daemonset"): daemon_set,
    ("Job", "job"): job,
}
