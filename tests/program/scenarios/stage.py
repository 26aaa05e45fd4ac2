"""A namespace and three nodes on any control plane, with this code as their kubelet.

A pod's image is its script: `exit:N` ends with that code, `unready` never passes its probe, and any
other becomes ready. `exit:N@I` fails only for the completion index I, and otherwise succeeds.
"""

import itertools
import time
from datetime import datetime, timezone

from .portrait import KINDS, portrait

MERGE = {"Content-Type": "application/merge-patch+json"}
STRATEGIC = {"Content-Type": "application/strategic-merge-patch+json"}
INDEX = "batch.kubernetes.io/job-completion-index"


def scenario(story):
    story.is_scenario = True
    return story


def now(fraction=""):
    return datetime.now(timezone.utc).strftime(f"%Y-%m-%dT%H:%M:%S{fraction}Z")


class Stage:
    """`judge(stage, label, until)` is called at each `check`, and `pause()` between steps."""

    def __init__(self, name, connect, judge, pause=lambda: None):
        self.name = name.replace(".", "-").replace("_", "-")
        self.connect, self.judge, self.pause = connect, judge, pause
        self.addresses = (f"10.1.0.{n}" for n in itertools.count(1))
        self.nodes = []
        self.renewed = 0
        self.stops_pods = True
        self.call("POST", "/api/v1/namespaces", {"metadata": {"name": self.name}})
        for letter in "abc":
            self.add_node(letter)
        while not self.list("serviceaccounts"):
            time.sleep(0.05)

    def call(self, method, path, body=None, headers=None, allowed=()):
        reply = self.connect().request(method, path, body, headers)
        assert reply.status < 300 or reply.status in allowed, f"{method} {path}: {reply.raw!r}"
        return reply

    def path(self, plural, name=None):
        version = KINDS.get(plural, "v1")
        root = "/api/v1" if version == "v1" else f"/apis/{version}"
        return f"{root}/namespaces/{self.name}/{plural}" + (f"/{name}" if name else "")

    def list(self, plural):
        return self.call("GET", self.path(plural)).json["items"]

    def get(self, plural, name):
        return self.call("GET", self.path(plural, name)).json

    def create(self, plural, name, metadata=None, **fields):
        body = {"metadata": {"name": name} | (metadata or {})} | fields
        made = self.call("POST", self.path(plural), body).json
        self.pause()
        return made

    def patch(self, plural, name, **fields):
        self.call("PATCH", self.path(plural, name), fields, MERGE)
        self.pause()

    def delete(self, plural, name, propagation="Background"):
        self.call("DELETE", f"{self.path(plural, name)}?propagationPolicy={propagation}")
        self.pause()

    def evict(self, name):
        body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        return self.call("POST", self.path("pods", name) + "/eviction", body, allowed=[429]).status

    def template(self, app, image="app:1", **spec):
        container = {"name": "c", "image": image, "ports": [{"name": "web", "containerPort": 8080}]}
        spec = {"containers": [container], "nodeSelector": {"pool": self.name}} | spec
        return {"metadata": {"labels": {"app": app}}, "spec": spec}

    def workload(self, plural, name, image="app:1", **spec):
        own = {"selector": {"matchLabels": {"app": name}}, "template": self.template(name, image)}
        return self.create(plural, name, spec=own | spec)

    def set_image(self, plural, name, image):
        self.patch(plural, name, spec={"template": self.template(name, image)})

    def add_node(self, letter):
        name = f"{self.name}-{letter}"
        labels = {"pool": self.name, "topology.kubernetes.io/zone": "north"}
        ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": now()}
        status = {"capacity": {"cpu": "8", "memory": "8Gi", "pods": "110"}, "conditions": [ready]}
        body = {"metadata": {"name": name, "labels": labels}, "status": status}
        self.call("POST", "/api/v1/nodes", body)
        self.nodes.append(name)

    def patch_node(self, letter, **fields):
        self.call("PATCH", f"/api/v1/nodes/{self.name}-{letter}", fields, MERGE)
        self.pause()

    def check(self, label, until=None):
        """Lets the cluster come to rest. `until()` is for a rest that a timer will end."""
        self.judge(self, label, until or (lambda: True))

    def portrait(self):
        return portrait(self.name, {plural: self.list(plural) for plural in KINDS})

    def act_as_kubelet(self):
        """Takes one pod one step. Returns whether there was any to take."""
        self.renew_leases()
        for pod in self.list("pods"):
            if pod["spec"].get("nodeName") and self.advance(pod):
                self.pause()
                return True
        return False

    def renew_leases(self):
        if time.monotonic() < self.renewed + 5:
            return
        self.renewed = time.monotonic()
        for name in self.nodes:
            path = f"/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/{name}"
            lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease"}
            lease |= {"metadata": {"name": name}, "spec": {"renewTime": now(".%f")}}
            headers = {"Content-Type": "application/apply-patch+yaml"}
            self.call("PATCH", path + "?fieldManager=kubelet", lease, headers)

    def advance(self, pod):
        metadata, phase = pod["metadata"], pod["status"]["phase"]
        image = pod["spec"]["containers"][0]["image"]
        if "deletionTimestamp" in metadata:
            if not self.stops_pods or metadata["deletionGracePeriodSeconds"] == 0:
                return False
            if phase in ("Pending", "Running"):
                self.end(pod, 143)
            else:
                options = {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}}
                self.call("DELETE", self.path("pods", metadata["name"]), options, None, [404, 409])
        elif phase == "Pending":
            ip = next(self.addresses)
            self.report(pod, "Running", image != "unready", podIP=ip, podIPs=[{"ip": ip}])
        elif phase == "Running" and image.startswith("exit:"):
            code, _, index = image[5:].partition("@")
            self.end(pod, int(code) if index in ("", metadata["labels"].get(INDEX)) else 0)
        else:
            return False
        return True

    def end(self, pod, code):
        state = {"terminated": {"exitCode": code, "finishedAt": now()}}
        container = {"name": "c", "image": "i", "imageID": "", "ready": False, "state": state}
        self.report(pod, "Failed" if code else "Succeeded", False, containerStatuses=[container])

    def report(self, pod, phase, is_ready, **more):
        ready = {"type": "Ready", "status": str(is_ready), "lastTransitionTime": now()}
        body = {"metadata": {"uid": pod["metadata"]["uid"]}}
        body["status"] = {"phase": phase, "conditions": [ready], "startTime": now()} | more
        path = self.path("pods", pod["metadata"]["name"]) + "/status"
        self.call("PATCH", path, body, STRATEGIC, [404, 409, 422])
