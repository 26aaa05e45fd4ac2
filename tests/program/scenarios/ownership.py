from harness import widgets

from .stage import scenario

DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
ROLES = "/apis/rbac.authorization.k8s.io/v1/clusterroles"


@scenario
def orphan_and_adopt(stage):
    stage.workload("deployments", "web", replicas=2)
    stage.workload("statefulsets", "db", replicas=1)
    stage.check("created")
    stage.delete("deployments", "web", "Orphan")
    stage.delete("statefulsets", "db", "Orphan")
    stage.check("orphaned")
    stage.workload("deployments", "web", replicas=2)
    stage.workload("statefulsets", "db", replicas=1)
    stage.check("adopted")


@scenario
def foreground(stage):
    stage.workload("deployments", "web", replicas=2)
    stage.check("created")
    stage.stops_pods = False
    stage.delete("deployments", "web", "Foreground")
    stage.check("waiting for the pods")
    stage.stops_pods = True
    stage.check("gone")


@scenario
def namespace(stage):
    stage.workload("deployments", "web", replicas=2)
    stage.workload("daemonsets", "agent")
    stage.create("jobs", "work", spec={"template": stage.template("work", restartPolicy="Never")})
    stage.check("created")
    path = f"/api/v1/namespaces/{stage.name}"
    stage.call("DELETE", path)
    stage.pause()
    stage.check("gone", lambda: stage.call("GET", path, allowed=[404]).status == 404)


@scenario
def custom_owner(stage):
    stage.call("POST", DEFINITIONS, widgets({"type": "object"}))
    path = f"/apis/example.com/v1/namespaces/{stage.name}/widgets"
    stage.check("defined", lambda: stage.call("GET", path, allowed=[404]).status == 200)
    widget = {"apiVersion": "example.com/v1", "kind": "Widget"}

    def make(name, owners):
        body = widget | {"metadata": {"name": name, "ownerReferences": owners}}
        return widget | {
            "name": name,
            "uid": stage.call("POST", path, body).json["metadata"]["uid"],
        }

    owners = [make("child", [make("parent", [])])]
    stage.create("pods", "leaf", {"ownerReferences": owners}, spec=stage.template("leaf")["spec"])
    stage.check("owned")
    stage.call("DELETE", f"{path}/parent")
    stage.check("collected", lambda: not stage.list("pods"))
    assert stage.call("GET", path).json["items"] == []


@scenario
def aggregated_role(stage):
    def rule(resource):
        return {"verbs": ["get"], "apiGroups": [""], "resources": [resource]}

    def has(*resources):
        wanted = list(map(rule, resources))
        return lambda: (stage.call("GET", f"{ROLES}/whole").json["rules"] or []) == wanted

    selectors = {"clusterRoleSelectors": [{"matchLabels": {"part-of": "whole"}}]}
    stage.call("POST", ROLES, {"metadata": {"name": "whole"}, "aggregationRule": selectors})
    for name, resources in ("b", ["pods", "nodes"]), ("a", ["services", "pods"]):
        metadata = {"name": name, "labels": {"part-of": "whole"}}
        stage.call("POST", ROLES, {"metadata": metadata, "rules": list(map(rule, resources))})
        stage.pause()
    stage.check("in the order of their names, and once", has("services", "pods", "nodes"))
    stage.call("DELETE", f"{ROLES}/a")
    stage.check("without the deleted", has("pods", "nodes"))
