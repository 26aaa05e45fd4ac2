"""The real kubectl rolls workloads out, back and off a node, in a simulated cluster."""

import json
import re
import unittest

from harness import APPS, DEFAULT, ServerTest, deployment, eventually, run

KINDS = "Deployment", "StatefulSet", "DaemonSet"
POD_METRICS = "/apis/metrics.k8s.io/v1beta1/namespaces/default/pods"


class RolloutTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.server.start("--simulate", "--machines=node-{1..3}", "--metric-resolution=1s")
        self.kubectl = self.server.kubectl

    def create(self, kind, **annotations):
        """Rolls out three pods, labelled with the kind in lower case. Returns KIND/NAME."""
        name = kind.lower()
        body = deployment(name, 3) | {"kind": kind}
        body["spec"]["template"]["metadata"]["annotations"] = annotations
        if kind == "DaemonSet":
            del body["spec"]["replicas"]
        self.server.call("POST", f"{APPS}/{name}s", body)
        self.await_rollout(f"{name}/{name}")
        return f"{name}/{name}"

    def await_rollout(self, workload):
        self.kubectl("rollout", "status", workload, "--timeout=20s")

    def refusal(self, *words):
        return run(*self.server.kubectl_command(), *words, status=1).stderr

    def pods(self, workload):
        pods = self.server.items(f"{DEFAULT}/pods?labelSelector=app={workload.split('/')[1]}")
        return [each for each in pods if "deletionTimestamp" not in each["metadata"]]

    def images(self, workload):
        return [each["spec"]["containers"][0]["image"] for each in self.pods(workload)]

    def nodes(self, workload):
        return sorted(each["spec"].get("nodeName", "") for each in self.pods(workload))

    def revisions(self, workload):
        return re.findall(r"^(\d+) +(.*?) *$", self.kubectl("rollout", "history", workload), re.M)

    def test_history_and_undo(self):
        for kind in KINDS:
            with self.subTest(kind):
                workload = self.create(kind)
                for image in "app:2", "app:3":
                    change = {
                        "metadata": {"annotations": {"kubernetes.io/change-cause": image}},
                        "spec": {
                            "template": {"spec": {"containers": [{"name": "c", "image": image}]}}
                        },
                    }
                    self.kubectl("patch", workload, "--patch", json.dumps(change))
                    self.await_rollout(workload)
                    self.assertEqual(self.images(workload), [image] * 3)
                history = [("1", "<none>"), ("2", "app:2"), ("3", "app:3")]
                self.assertEqual(self.revisions(workload), history)
                second = self.kubectl("rollout", "history", workload, "--revision=2")
                self.assertRegex(second, r"Image:\s+app:2")

                for flags, image in ([], "app:2"), (["--to-revision=1"], "app:1"):
                    self.kubectl("rollout", "undo", workload, *flags)
                    self.await_rollout(workload)
                    self.assertEqual(self.images(workload), [image] * 3)
                self.assertEqual([number for number, _ in self.revisions(workload)], list("345"))

    def test_restart_replaces_every_pod(self):
        for kind in KINDS:
            with self.subTest(kind):
                workload = self.create(kind)
                before = {each["metadata"]["uid"] for each in self.pods(workload)}
                self.kubectl("rollout", "restart", workload)
                self.await_rollout(workload)
                after = {each["metadata"]["uid"] for each in self.pods(workload)}
                self.assertEqual((len(after), after & before), (3, set()))

    def test_pause_and_resume_of_a_deployment(self):
        workload = self.create("Deployment")
        self.kubectl("rollout", "pause", workload)
        self.kubectl("set", "image", workload, "c=app:2")
        self.kubectl("scale", workload, "--replicas=4")
        self.kubectl("wait", workload, "--for=jsonpath={.status.readyReplicas}=4", "--timeout=20s")
        self.assertEqual(self.images(workload), ["app:1"] * 4)
        self.assertIn("DeploymentPaused", self.kubectl("describe", workload))
        self.kubectl("rollout", "resume", workload)
        self.await_rollout(workload)
        self.assertEqual(self.images(workload), ["app:2"] * 4)

    def test_status_reports_a_missed_deadline(self):
        workload = self.create("Deployment")
        template = {"metadata": {"annotations": {"muster/ready-after": "forever"}}}
        change = {"spec": {"progressDeadlineSeconds": 1, "template": template}}
        self.kubectl("patch", workload, "--patch", json.dumps(change))
        why = self.refusal("rollout", "status", workload, "--timeout=20s")
        self.assertIn("exceeded its progress deadline", why)
        self.kubectl("rollout", "undo", workload)
        self.kubectl("wait", workload, "--for=condition=Progressing", "--timeout=20s")
        self.await_rollout(workload)
        self.assertEqual(len(self.pods(workload)), 3)

    def test_drain_honours_a_budget_and_leaves_daemons(self):
        web, daemons = self.create("Deployment"), self.create("DaemonSet")
        self.kubectl("create", "pdb", "web", "--selector=app=deployment", "--min-available=3")
        placed = self.nodes(web)
        node = placed[0]
        self.assertIn("cannot delete DaemonSet-managed Pods", self.refusal("drain", node))
        why = self.refusal("drain", node, "--ignore-daemonsets", "--timeout=1s")
        self.assertIn("would violate the pod's disruption budget", why)
        self.assertEqual(self.nodes(web), placed)

        self.kubectl("patch", "pdb/web", "--patch", '{"spec": {"minAvailable": 2}}')
        self.kubectl("drain", node, "--ignore-daemonsets", "--timeout=30s")
        self.await_rollout(web)
        self.assertNotIn(node, self.nodes(web))
        self.assertEqual(self.nodes(daemons), ["node-1", "node-2", "node-3"])

    def test_a_job_from_a_cron_job(self):
        self.kubectl("create", "cronjob", "report", "--image=app:1", "--schedule=@yearly")
        self.kubectl("create", "job", "now", "--from=cronjob/report")
        self.kubectl("wait", "job/now", "--for=condition=Complete", "--timeout=20s")
        self.assertRegex(self.kubectl("get", "jobs"), r"\nnow +Complete +1/1")
        self.kubectl("delete", "cronjob/report")
        eventually(lambda: not self.server.items(f"{DEFAULT}/pods"))

    def test_autoscale(self):
        workload = self.create("Deployment", **{"muster/memory-usage": "100Mi"})
        eventually(lambda: len(self.server.items(POD_METRICS)) == 3)
        self.kubectl("autoscale", workload, "--max=5", "--memory=50Mi")
        eventually(lambda: len(self.pods(workload)) == 5)
        self.assertRegex(self.kubectl("get", "hpa"), r"memory: \w+/50Mi +1 +5 ")
        eventually(lambda: "SuccessfulRescale" in self.kubectl("describe", "hpa"))

    def test_history_leads_from_a_pod_to_who_changed_its_workload(self):
        self.kubectl("create", "rolebinding", "ann", "--clusterrole=edit", "--user=ann")
        ann = self.write("ann.kubeconfig", self.server.muster("kubeconfig", "--user=ann").stdout)
        for kind in KINDS:
            workload = self.create(kind)
            self.kubectl(f"--kubeconfig={ann}", "set", "image", workload, "c=app:2")
            self.await_rollout(workload)
            for name in (each["metadata"]["name"] for each in self.pods(workload)):
                with self.subTest(name):
                    lines = self.server.muster("history", f"pod/{name}", "-o", "json").stdout
                    events = map(json.loads, lines.splitlines())
                    origin = [each for each in events if each["type"] == "ADDED"][-1]["origin"]
                    self.assertEqual((origin["actor"], origin["object"]["kind"]), ("ann", kind))
                    text = self.server.muster("history", f"pod/{name}").stdout
                    self.assertIn(f"because ann modified {kind.lower()} default/", text)


if __name__ == "__main__":
    unittest.main()
