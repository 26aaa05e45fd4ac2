"""The real kubectl, against a simulated cluster."""

import json
import subprocess
import unittest

from harness import DEFAULT, ROOT, ServerTest, eventually, pod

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

    def test_impersonation_is_refused_and_not_ignored(self):
        self.kubectl("--as=nobody", "create", "configmap", "c", status=1)
        self.assertNotIn("c", self.server.names(f"{DEFAULT}/configmaps"))


if __name__ == "__main__":
    unittest.main()
