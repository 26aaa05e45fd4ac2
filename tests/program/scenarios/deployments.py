from .stage import scenario

KIND = "deployments"


def progress(stage):
    conditions = stage.get(KIND, "web")["status"].get("conditions", [])
    return {each["type"]: each["reason"] for each in conditions}.get("Progressing")


@scenario
def rolling(stage):
    stage.workload(KIND, "web", replicas=5)
    stage.check("created")
    stage.patch(KIND, "web", metadata={"annotations": {"kubernetes.io/change-cause": "two"}})
    stage.set_image(KIND, "web", "app:2")
    stage.check("updated")
    stage.set_image(KIND, "web", "app:1")
    stage.check("rolled back")
    stage.patch(KIND, "web", spec={"replicas": 2})
    stage.check("scaled")


@scenario
def without_surge(stage):
    strategy = {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
    stage.workload(KIND, "web", replicas=3, strategy=strategy, minReadySeconds=1)
    stage.check("created")
    stage.set_image(KIND, "web", "app:2")
    stage.check("updated")


@scenario
def recreate(stage):
    stage.workload(KIND, "web", replicas=2, strategy={"type": "Recreate"})
    stage.check("created")
    stage.stops_pods = False
    stage.set_image(KIND, "web", "app:2")
    stage.check("waiting for the old pods")
    stage.stops_pods = True
    stage.check("updated")


@scenario
def pause(stage):
    stage.workload(KIND, "web", replicas=2)
    stage.check("created")
    stage.patch(KIND, "web", spec={"paused": True})
    stage.set_image(KIND, "web", "app:2")
    stage.patch(KIND, "web", spec={"replicas": 3})
    stage.check("paused")
    stage.patch(KIND, "web", spec={"paused": False})
    stage.check("resumed")


@scenario
def history(stage):
    stage.workload(KIND, "web", revisionHistoryLimit=1)
    for version in range(2, 5):
        stage.check(f"before {version}")
        stage.set_image(KIND, "web", f"app:{version}")
    stage.check("trimmed")


@scenario
def stuck_and_scaled(stage):
    strategy = {"rollingUpdate": {"maxSurge": 3, "maxUnavailable": 2}}
    stage.workload(KIND, "web", replicas=10, strategy=strategy)
    stage.check("created")
    stage.set_image(KIND, "web", "unready")
    stage.check("stuck")
    stage.patch(KIND, "web", spec={"replicas": 15})
    stage.check("scaled in proportion")
    stage.patch(KIND, "web", spec={"progressDeadlineSeconds": 2})
    stage.check("timed out", lambda: progress(stage) == "ProgressDeadlineExceeded")
    stage.patch(KIND, "web", spec={"progressDeadlineSeconds": 600})
    stage.set_image(KIND, "web", "app:3")
    stage.check("mended")


@scenario
def refused(stage):
    stage.workload(KIND, "web", template=stage.template("web", serviceAccountName="late"))
    stage.check("refused")
    stage.create("serviceaccounts", "late")
    stage.check("admitted", lambda: progress(stage) == "NewReplicaSetAvailable")
