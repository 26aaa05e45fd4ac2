"""The real kubectl, against a simulated cluster."""

import json
import os
import subprocess
import unittest

from harness import (
    APPS,
    DEFAULT,
    MERGE,
    ROOT,
    ServerTest,
    deployment,
    eventually,
    pod,
    run,
    widgets,
)

GUESTBOOK = ROOT / "examples" / "guestbook.yaml"


class KubectlTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.server.start("--simulate", "--machines=node-{1..3}")
        self.kubectl = self.server.kubectl

    def running(self, selector):
        pods = self.server.items(f"{DEFAULT}/pods?labelSelector={selector}")
        return sum(each["status"]["phase"] == "Running" for each in pods)

    def test_a_workload_from_apply_to_delete(self):
        self.assertIn("replicaset.apps/frontend created", self.kubectl("apply", "-f", GUESTBOOK))
        self.assertNotIn("created", self.kubectl("apply", "-f", GUESTBOOK))
        eventually(lambda: self.running("app") == 6)
        self.assertRegex(
            self.kubectl("get", "pods", "-o", "wide"), r"frontend-\w+ +1/1 +Running.*node-"
        )
        self.assertRegex(self.kubectl("get", "nodes"), r"node-2 +Ready")
        self.assertRegex(self.kubectl("get", "all"), r"service/frontend +NodePort +10\.96\.")

        self.kubectl("scale", "replicaset", "frontend", "--replicas=5")
        self.kubectl("scale", "rc", "redis-leader", "--replicas=0")
        eventually(lambda: self.running("app=guestbook") == 5 and self.running("role=leader") == 0)
        self.assertRegex(self.kubectl("get", "rs", "frontend"), r"frontend +5 +5 +5")

        name = self.server.names(f"{DEFAULT}/pods?labelSelector=app=guestbook")[0]
        self.kubectl("label", "pod", name, "colour=green")
        self.assertEqual(self.kubectl("get", "pods", "-l", "colour", "-o", "name"), f"pod/{name}\n")
        described = self.kubectl("describe", "pod", name)
        self.assertRegex(described, "Controlled By: +ReplicaSet/frontend")
        self.assertIn(f"Successfully assigned default/{name} to node-", described)
        self.assertIn("redis-follower-", self.kubectl("describe", "nodes"))

        self.kubectl("delete", "pod", name)
        eventually(lambda: self.running("app=guestbook") == 5)
        self.kubectl("delete", "-f", GUESTBOOK)
        eventually(lambda: not self.server.items(f"{DEFAULT}/pods"))

    def test_watch(self):
        self.server.call("POST", f"{DEFAULT}/pods", pod("first"))
        command = [*self.server.kubectl_command(), "get", "pods", "-w"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watch:
            try:
                self.assertIn("NAME", watch.stdout.readline())
                self.server.call("POST", f"{DEFAULT}/pods", pod("second"))
                rows = (line.split() for line in watch.stdout if line.startswith("second"))
                self.assertEqual([next(rows)[2] for _ in range(3)], ["Pending"] * 2 + ["Running"])
            finally:
                watch.kill()

    def test_apply_removes_what_left_the_file(self):
        def apply(*names):
            env = [{"name": name, "value": "x"} for name in names]
            spec = {"containers": [{"name": "c", "image": "app:1", "env": env}]}
            body = {"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "t"}}
            items = [body | {"template": {"spec": spec}}]
            listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
            self.kubectl("apply", "-f", "-", input=listed)
            stored = self.server.call("GET", f"{DEFAULT}/podtemplates/t")
            return [each["name"] for each in stored["template"]["spec"]["containers"][0]["env"]]

        self.assertEqual(apply("A", "B", "C"), ["A", "B", "C"])
        self.assertEqual(apply("D", "C", "A"), ["D", "C", "A"])

    def test_a_namespace_is_furnished_and_emptied(self):
        self.kubectl("create", "namespace", "team")
        self.kubectl("-n", "team", "create", "secret", "generic", "s", "--from-literal=k=v")
        self.kubectl("-n", "team", "run", "p", "--image=app:1")
        authority = self.server.call("GET", "/api/v1/namespaces/team/configmaps/kube-root-ca.crt")
        self.assertEqual(
            authority["data"]["ca.crt"], (self.server.folder / "pki/ca.crt").read_text()
        )
        self.kubectl("delete", "namespace", "team", "--timeout=20s")
        self.assertEqual(self.server.items("/api/v1/namespaces/team/secrets"), [])

    def test_a_pod_that_fits_nowhere_says_why_until_it_does(self):
        self.kubectl("cordon", "node-1")
        self.kubectl("taint", "node", "node-2", "node-3", "own=yes:NoSchedule")
        self.kubectl("run", "p", "--image=app:1")
        why = "available: 1 node(s) were unschedulable, 2 node(s) had untolerated taint(s)."
        eventually(lambda: why in self.kubectl("describe", "pod", "p"))
        self.kubectl("uncordon", "node-1")
        self.kubectl("wait", "--for=condition=Ready", "pod/p", "--timeout=20s")
        self.assertEqual(self.server.call("GET", f"{DEFAULT}/pods/p")["spec"]["nodeName"], "node-1")

    def test_drain_evicts(self):
        self.kubectl("apply", "-f", GUESTBOOK)
        eventually(lambda: self.running("app") == 6)
        node = self.server.items(f"{DEFAULT}/pods")[0]["spec"]["nodeName"]
        self.assertIn("evicting pod default/", self.kubectl("drain", node, "--timeout=30s"))
        eventually(lambda: self.running("app") == 6)
        self.assertEqual(self.server.items(f"/api/v1/pods?fieldSelector=spec.nodeName={node}"), [])


class KubectlApiTest(ServerTest):
    """The commands that need neither nodes nor controllers."""

    def setUp(self):
        super().setUp()
        self.server.start("--controllers=none")
        self.kubectl = self.server.kubectl

    def send(self, body, *words, **options):
        return self.kubectl(*words, "-f", "-", input=json.dumps(body), **options)

    def refusal(self, *words, **options):
        return run(*self.server.kubectl_command(), *words, status=1, **options).stderr

    def web(self):
        return self.server.call("GET", f"{APPS}/deployments/web")

    def test_version_discovery_and_explain(self):
        version = json.loads(self.kubectl("version", "-o", "json"))["serverVersion"]
        self.assertEqual((version["major"], version["minor"]), ("1", "34"))
        self.assertRegex(self.kubectl("api-resources"), r"deployments +deploy +apps/v1 +true")
        self.assertIn("batch/v1", self.kubectl("api-versions").split())
        self.assertIn("replicas <integer>", self.kubectl("explain", "deployment.spec.replicas"))
        self.assertIn("metrics not available yet", self.refusal("top", "nodes"))

    def test_create_get_and_describe_each_kind(self):
        self.kubectl("create", "serviceaccount", "default")
        for kind, flags in {
            "deployment": "--image=app:1",
            "job": "--image=app:1",
            "cronjob": "--image=app:1 --schedule=@daily",
            "configmap": "--from-literal=k=v",
            "secret generic": "--from-literal=k=v",
            "service clusterip": "--tcp=80:8080",
            "serviceaccount": "",
            "ingress": "--rule=example.com/=made:80",
            "poddisruptionbudget": "--selector=app=made --min-available=1",
            "priorityclass": "--value=10",
            "role": "--verb=get --resource=pods",
            "rolebinding": "--role=made --user=ann",
            "clusterrole": "--verb=get --resource=nodes",
            "clusterrolebinding": "--clusterrole=made --user=ann",
            "namespace": "",
            "quota": "--hard=pods=10",
        }.items():
            with self.subTest(kind):
                self.kubectl("create", *kind.split(), "made", *flags.split())
                resource = kind.split()[0]
                self.assertRegex(self.kubectl("get", resource, "made", "-o", "wide"), r"\nmade ")
                self.assertRegex(self.kubectl("describe", resource, "made"), r"Name:\s+made")
        self.kubectl("expose", "deployment", "made", "--name=exposed", "--port=80")
        self.kubectl("autoscale", "deployment", "made", "--max=3")
        listed = self.kubectl("get", "all")
        for kind in "deployment.apps", "cronjob.batch", "horizontalpodautoscaler.autoscaling":
            self.assertIn(f"{kind}/made", listed)

    def test_sorting_and_paging(self):
        for name, replicas in ("a", 3), ("b", 1), ("c", 2):
            self.send(deployment(name, replicas), "create")
        rows = self.kubectl("get", "deploy", "--sort-by=.spec.replicas", "--chunk-size=2")
        self.assertEqual([row.split()[0] for row in rows.splitlines()], ["NAME", "b", "c", "a"])

    def test_server_side_apply_takes_over_and_reports_conflicts(self):
        self.send(deployment("web", 2), "apply")
        self.send(deployment("web", 3), "apply", "--server-side")
        other = "apply", "--server-side", "--field-manager=other"
        why = self.refusal(*other, "-f", "-", input=json.dumps(deployment("web", 4)))
        self.assertIn('conflict with "kubectl": .spec.replicas', why)
        self.assertEqual(self.web()["spec"]["replicas"], 3)
        self.send(deployment("web", 4), *other, "--force-conflicts")
        self.assertEqual(self.web()["spec"]["replicas"], 4)

    def test_diff_changes_nothing(self):
        self.send(deployment("web", 2), "apply")
        before = self.web()
        self.assertEqual(self.send(deployment("web", 2), "diff"), "")
        for flags in [], ["--server-side"]:
            difference = self.send(deployment("web", 3), "diff", *flags, status=1)
            self.assertIn("-  replicas: 2\n+  replicas: 3\n", difference)
        self.assertEqual(self.web(), before)

    def test_a_misspelt_field_is_refused(self):
        body = deployment("web")
        body["spec"]["replicsa"] = 1
        why = self.refusal("apply", "-f", "-", input=json.dumps(body))
        self.assertIn('unknown field "spec.replicsa"', why)

    def test_the_ways_to_change_an_object(self):
        self.send(deployment("web"), "create")
        self.send(deployment("web", 3), "replace")
        editor = os.environ | {"KUBE_EDITOR": "sed -i s/app:1/app:2/"}
        self.kubectl("edit", "deploy/web", env=editor)
        self.kubectl("set", "env", "deploy/web", "A=b")
        self.kubectl("annotate", "deploy/web", "note=yes")
        self.kubectl("scale", "deploy/web", "--current-replicas=3", "--replicas=4")
        self.kubectl("patch", "deploy/web", "-p", '{"spec":{"minReadySeconds":5}}')
        self.kubectl("patch", "deploy/web", "--type=merge", "-p", '{"spec":{"paused":true}}')
        change = '[{"op":"replace","path":"/spec/revisionHistoryLimit","value":6}]'
        self.kubectl("patch", "deploy/web", "--type=json", "-p", change)
        self.kubectl("wait", "deploy/web", "--for=jsonpath={.spec.replicas}=4", "--timeout=20s")
        web = self.web()
        wanted = {"replicas": 4, "minReadySeconds": 5, "paused": True, "revisionHistoryLimit": 6}
        self.assertEqual({key: web["spec"][key] for key in wanted}, wanted)
        container = web["spec"]["template"]["spec"]["containers"][0]
        self.assertEqual(container["image"], "app:2")
        self.assertEqual(container["env"], [{"name": "A", "value": "b"}])
        self.assertEqual(web["metadata"]["annotations"]["note"], "yes")

    def test_drain_respects_a_budget(self):
        self.kubectl("create", "serviceaccount", "default")
        self.server.call("POST", "/api/v1/nodes", {"metadata": {"name": "n"}})
        self.send(pod("p", nodeName="n", terminationGracePeriodSeconds=0), "create")
        self.kubectl("label", "pod/p", "app=p")
        status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
        self.server.call("PATCH", f"{DEFAULT}/pods/p/status", {"status": status}, MERGE)
        self.kubectl("create", "pdb", "b", "--selector=app=p", "--min-available=1")
        budget = {"status": {"observedGeneration": 1, "currentHealthy": 1, "desiredHealthy": 1}}
        self.kubectl("patch", "pdb/b", "--subresource=status", "-p", json.dumps(budget))
        self.assertIn("disruption budget", self.refusal("drain", "n", "--force", "--timeout=1s"))
        self.kubectl("delete", "pdb/b")
        self.kubectl("drain", "n", "--force", "--timeout=20s")
        self.assertEqual(self.server.items(f"{DEFAULT}/pods"), [])

    def test_impersonation_is_subject_to_rbac(self):
        self.assertRegex(self.kubectl("--as=ann", "auth", "whoami"), r"Username +ann\n")
        create = "--as=ann", "create", "configmap", "c"
        self.assertIn('User "ann" cannot create resource "configmaps"', self.refusal(*create))
        question = "--as=ann", "auth", "can-i", "create", "configmaps"
        self.assertEqual(self.kubectl(*question, status=1), "no\n")
        self.kubectl("create", "role", "maker", "--verb=create", "--resource=configmaps")
        self.kubectl("create", "rolebinding", "maker", "--role=maker", "--user=ann")
        self.assertEqual(self.kubectl(*question), "yes\n")
        rules = self.kubectl("--as=ann", "auth", "can-i", "--list")
        self.assertRegex(rules, r"configmaps +\[\] +\[\] +\[create\]")
        self.kubectl(*create)
        self.assertIn("Forbidden", self.refusal("--as=ann", "delete", "configmap", "c"))

    def test_a_token_is_its_account_and_cannot_impersonate(self):
        self.kubectl("create", "serviceaccount", "robot")
        token = self.kubectl("create", "token", "robot").strip()
        self.kubectl("config", "set-credentials", "robot", f"--token={token}")
        whoami = self.kubectl("--user=robot", "auth", "whoami")
        self.assertIn("system:serviceaccount:default:robot", whoami)
        why = self.refusal("--user=robot", "--as=ann", "get", "--raw", f"{DEFAULT}/pods")
        self.assertIn('cannot impersonate resource "users"', why)

    def test_a_custom_resource(self):
        spec = {"type": "object", "properties": {"size": {"type": "integer", "maximum": 9}}}
        self.send(widgets({"type": "object", "properties": {"spec": spec}}), "apply")
        self.kubectl("wait", "--for=condition=Established", "crd/widgets.example.com")
        widget = {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}}
        for size in 1, 2:
            self.send(widget | {"spec": {"size": size}}, "apply")
        large = json.dumps(widget | {"spec": {"size": 10}})
        self.assertIn("spec.size", self.refusal("apply", "-f", "-", input=large))
        self.assertEqual(self.kubectl("get", "wd", "w", "-o", "jsonpath={.spec.size}"), "2")
        self.assertIn("size <integer>", self.kubectl("explain", "widget.spec.size"))
        self.kubectl("delete", "crd/widgets.example.com", "--timeout=20s")
        self.assertEqual(
            self.server.client.request("GET", "/apis/example.com/v1/widgets").status, 404
        )


if __name__ == "__main__":
    unittest.main()
