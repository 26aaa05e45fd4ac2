from .stage import scenario

KIND = "poddisruptionbudgets"
WEB = {"matchLabels": {"app": "web"}}


@scenario
def evictions(stage):
    stage.workload("deployments", "web", replicas=4)
    stage.create(KIND, "web", spec={"selector": WEB, "maxUnavailable": "30%"})
    stage.check("two may go")
    stage.stops_pods = False
    answers = [stage.evict(pod["metadata"]["name"]) for pod in stage.list("pods")]
    assert answers == [201, 201, 429, 429], answers
    stage.stops_pods = True
    stage.check("replaced")
    stage.patch("deployments", "web", spec={"replicas": 1})
    stage.check("it follows the scale")


@scenario
def bare_pods(stage):
    stage.create(KIND, "web", spec={"selector": WEB, "minAvailable": 1})
    stage.check("no pods")
    for name, image in ("one", "app:1"), ("two", "app:1"), ("three", "unready"):
        stage.create("pods", name, **stage.template("web", image))
    stage.check("one may go")
    assert [stage.evict(name) for name in ("one", "two")] == [201, 429]
    stage.check("none may go")
    stage.patch(KIND, "web", spec={"minAvailable": "50%"})
    stage.check("a share of what nobody controls")
