from .stage import scenario

KIND = "statefulsets"
CLAIM = {
    "metadata": {"name": "data"},
    "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
}


def add_volumes(stage, count):
    """Returns a claim template that only they fit."""
    for number in range(count):
        spec = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}}
        spec |= {"storageClassName": stage.name, "hostPath": {"path": "/data"}}
        name = f"{stage.name}-{number}"
        spec["claimRef"] = {"namespace": stage.name, "name": f"data-db-{number}"}
        stage.call("POST", "/api/v1/persistentvolumes", {"metadata": {"name": name}, "spec": spec})
    return CLAIM | {"spec": CLAIM["spec"] | {"storageClassName": stage.name}}


def runs(stage, count):
    return lambda: stage.get(KIND, "db")["status"].get("readyReplicas") == count


@scenario
def ordered(stage):
    stage.workload(KIND, "db", replicas=3, serviceName="db")
    stage.check("created")
    stage.set_image(KIND, "db", "app:2")
    stage.check("updated")
    stage.set_image(KIND, "db", "app:1")
    stage.check("rolled back")
    stage.patch(KIND, "db", spec={"replicas": 1})
    stage.check("scaled down")


@scenario
def partition(stage):
    strategy = {"rollingUpdate": {"partition": 2}}
    stage.workload(KIND, "db", replicas=3, updateStrategy=strategy)
    stage.check("created")
    stage.set_image(KIND, "db", "app:2")
    stage.check("canary")
    stage.delete("pods", "db-0")
    stage.check("an old pod comes back old")
    stage.patch(KIND, "db", spec={"updateStrategy": {"rollingUpdate": {"partition": 0}}})
    stage.check("updated")


@scenario
def blocked(stage):
    stage.workload(KIND, "db", "unready", replicas=3, ordinals={"start": 5})
    stage.check("only the first")


@scenario
def parallel_on_delete(stage):
    spec = {"podManagementPolicy": "Parallel", "updateStrategy": {"type": "OnDelete"}}
    stage.workload(KIND, "db", "unready", replicas=3, revisionHistoryLimit=0, **spec)
    stage.check("all at once")
    stage.set_image(KIND, "db", "app:2")
    stage.check("nothing is replaced")
    stage.set_image(KIND, "db", "app:3")
    stage.check("the unused revision goes")
    stage.delete("pods", "db-1")
    stage.check("one is replaced")
    stage.end(stage.get("pods", "db-2"), 1)
    stage.check("a failed one too")


@scenario
def claims(stage):
    policy = {"whenScaled": "Delete", "whenDeleted": "Delete"}
    spec = {"volumeClaimTemplates": [add_volumes(stage, 3)]}
    stage.workload(KIND, "db", replicas=3, persistentVolumeClaimRetentionPolicy=policy, **spec)
    stage.check("created", runs(stage, 3))
    stage.patch(KIND, "db", spec={"replicas": 2})
    stage.check("a claim goes with its pod")
    retain = {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain"}}
    stage.patch(KIND, "db", spec=retain)
    stage.check("retained")
    stage.delete(KIND, "db")
    stage.check("the claims stay")
