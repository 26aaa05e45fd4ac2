from .stage import scenario

KIND = "daemonsets"


@scenario
def rolling(stage):
    stage.workload(KIND, "agent")
    stage.check("created")
    stage.set_image(KIND, "agent", "app:2")
    stage.check("updated")
    stage.set_image(KIND, "agent", "app:1")
    stage.check("rolled back")


@scenario
def surge(stage):
    strategy = {"rollingUpdate": {"maxSurge": "100%", "maxUnavailable": 0}}
    stage.workload(KIND, "agent", updateStrategy=strategy)
    stage.check("created")
    stage.set_image(KIND, "agent", "unready")
    stage.check("the old pods stay")
    stage.set_image(KIND, "agent", "app:3")
    stage.check("mended")


@scenario
def one_surges_at_a_time(stage):
    strategy = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
    stage.workload(KIND, "agent", updateStrategy=strategy)
    stage.check("created")
    stage.set_image(KIND, "agent", "app:2")
    stage.check("updated")


@scenario
def nodes(stage):
    stage.workload(KIND, "agent", updateStrategy={"type": "OnDelete"})
    stage.check("created")
    stage.set_image(KIND, "agent", "app:2")
    stage.add_node("d")
    stage.check("a new node gets the new version")
    stage.patch_node("a", metadata={"labels": {"pool": None}})
    stage.patch_node("b", spec={"taints": [{"key": "busy", "effect": "NoSchedule"}]})
    stage.patch_node("c", spec={"unschedulable": True})
    stage.check("one leaves, and one is misscheduled")
    [pod] = [each for each in stage.list("pods") if each["spec"]["nodeName"].endswith("-c")]
    stage.end(pod, 1)
    stage.check("a failed pod is replaced")
