from .stage import scenario

PORTS = [{"name": "http", "port": 80, "targetPort": "web"}, {"name": "raw", "port": 81}]


@scenario
def follow_pods(stage):
    spec = {"selector": {"app": "web"}, "ports": PORTS}
    stage.create("services", "web", {"labels": {"tier": "front"}}, spec=spec)
    stage.check("empty")
    stage.workload("deployments", "web", replicas=2)
    stage.create("pods", "slow", **stage.template("web", "unready"))
    bare = stage.template("web")
    del bare["spec"]["containers"][0]["ports"]
    stage.create("pods", "portless", **bare)
    stage.check("two sets of ports")
    stage.stops_pods = False
    stage.delete("pods", "portless")
    stage.patch("services", "web", spec={"trafficDistribution": "PreferClose"})
    stage.check("one is terminating")
    stage.stops_pods = True
    stage.patch("services", "web", spec={"selector": {"app": "other"}})
    stage.check("empty again")
    stage.delete("services", "web")
    stage.check("gone")


@scenario
def headless(stage):
    spec = {"selector": {"app": "db"}, "clusterIP": "None", "publishNotReadyAddresses": True}
    stage.create("services", "db", spec=spec)
    stage.workload("statefulsets", "db", "unready", replicas=1, serviceName="db")
    stage.check("named")


@scenario
def mirror(stage):
    stage.create("services", "outside", spec={"ports": [{"port": 80}]})
    subset = {"addresses": [{"ip": "10.9.0.1"}], "notReadyAddresses": [{"ip": "10.9.0.2"}]}
    stage.create("endpoints", "outside", subsets=[subset | {"ports": [{"port": 8080}]}])
    stage.check("mirrored")
    stage.delete("services", "outside")
    stage.check("gone")
