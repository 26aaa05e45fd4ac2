"""The stock scheduler and controller manager, with Muster as their API server alone."""

import subprocess
import unittest

from harness import APPS, DEFAULT, MERGE, ServerTest, deployment, eventually, stock_program

PODS = f"{DEFAULT}/pods"
READY = [{"type": "Ready", "status": "True"}]


class ComponentsTest(ServerTest):
    def setUp(self):
        super().setUp()
        programs = [*map(stock_program, ("kube-scheduler", "kube-controller-manager"))]
        self.server.start("--controllers=none")
        self.call, self.kubectl = self.server.call, self.server.kubectl
        status = {"capacity": {"cpu": "4", "memory": "8Gi", "pods": "110"}, "conditions": READY}
        for name in "ab":
            self.call("POST", "/api/v1/nodes", {"metadata": {"name": name}, "status": status})
        flags = f"--kubeconfig={self.server.kubeconfig}", "--secure-port=0"
        self.spawn(programs[0], *flags)
        # The nodes send no heartbeats, and nothing is to be made outside the scratch folder.
        plugins = f"--flex-volume-plugin-dir={self.scratch}/plugins"
        self.spawn(programs[1], *flags, "--node-monitor-grace-period=1h", plugins)

    def spawn(self, *command):
        process = subprocess.Popen(command)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)

    def act_as_kubelets(self):
        """Starts the bound pods and removes the ended ones. Returns the images that were up."""
        images = []
        for pod in self.server.items(f"{PODS}?fieldSelector=spec.nodeName!="):
            path = f"{PODS}/{pod['metadata']['name']}"
            if "deletionTimestamp" in pod["metadata"]:
                self.call("DELETE", f"{path}?gracePeriodSeconds=0")
            elif pod["status"]["phase"] == "Pending":
                running = {"status": {"phase": "Running", "conditions": READY}}
                self.call("PATCH", f"{path}/status", running, MERGE)
            else:
                images.append(pod["spec"]["containers"][0]["image"])
        return images

    def await_rollout(self, image):
        eventually(lambda: self.act_as_kubelets() == [image] * 3, 60)
        status = self.kubectl("rollout", "status", "deploy/web", "--timeout=20s")
        self.assertIn("successfully rolled out", status)

    def test_a_deployment_is_rolled_out_rolled_back_and_collected(self):
        eventually(lambda: self.server.items(f"{DEFAULT}/serviceaccounts"), 60)
        self.call("POST", f"{APPS}/deployments", deployment("web", 3))
        self.await_rollout("app:1")
        self.kubectl("set", "image", "deploy/web", "c=app:2")
        self.await_rollout("app:2")
        self.assertRegex(self.kubectl("rollout", "history", "deploy/web"), r"\n1 .*\n2 ")
        self.kubectl("rollout", "undo", "deploy/web")
        self.await_rollout("app:1")
        self.assertIn("Successfully assigned default/web-", self.kubectl("events"))
        leases = self.server.names("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases")
        self.assertLessEqual({"kube-scheduler", "kube-controller-manager"}, set(leases))

        self.kubectl("delete", "deploy/web")
        eventually(lambda: not self.act_as_kubelets() and not self.server.items(PODS), 60)
        self.assertEqual(self.server.items(f"{APPS}/replicasets"), [])

        self.kubectl("create", "namespace", "team")
        self.kubectl("-n", "team", "create", "secret", "generic", "s")
        self.kubectl("delete", "namespace", "team", "--timeout=60s")
        self.assertEqual(self.server.items("/api/v1/namespaces/team/secrets"), [])


class SharedDutyTest(ServerTest):
    def test_a_controller_is_switched_off_in_favour_of_stock(self):
        program = stock_program("kube-controller-manager")
        self.server.start("--simulate", "--machines=a", "--controllers=-deployment")
        self.server.call("POST", f"{APPS}/deployments", deployment("web"))
        self.assertEqual(self.server.items(f"{APPS}/replicasets"), [])
        flags = "--secure-port=0", "--leader-elect=false", "--controllers=deployment-controller"
        with subprocess.Popen([program, f"--kubeconfig={self.server.kubeconfig}", *flags]) as stock:
            try:
                self.server.kubectl("rollout", "status", "deploy/web", "--timeout=60s")
            finally:
                stock.kill()
        sets = self.server.names(f"{APPS}/replicasets")
        self.server.stop()
        self.server.start("--machines=a")
        self.server.kubectl("scale", "deploy/web", "--replicas=3")
        self.server.kubectl("rollout", "status", "deploy/web", "--timeout=60s")
        self.assertEqual(self.server.names(f"{APPS}/replicasets"), sets)


if __name__ == "__main__":
    unittest.main()
