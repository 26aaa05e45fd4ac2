"""The real helm takes a release through its life."""

import json
import os
import unittest
from pathlib import Path

from harness import APPS, DEFAULT, MERGE, ServerTest, eventually, run, stock_program

CHART = Path(__file__).with_name("chart")
FULL_CHART = Path(__file__).with_name("full-chart")
JOBS = "/apis/batch/v1/namespaces/default/jobs"
ROLES = "/apis/rbac.authorization.k8s.io/v1/clusterroles"


class HelmUser(ServerTest):
    def setUp(self):
        super().setUp()
        self.program = stock_program("helm")

    def helm(self, *words, **options):
        folders = "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "KUBECACHEDIR"
        env = os.environ | {name: str(self.scratch / name) for name in folders}
        return run(self.program, "--kubeconfig", self.server.kubeconfig, *words, env=env, **options)


class HelmTest(HelmUser):
    """With no controllers."""

    def setUp(self):
        super().setUp()
        self.server.start("--controllers=none")

    def state(self):
        spec = self.server.call("GET", f"{APPS}/deployments/shop")["spec"]
        container = spec["template"]["spec"]["containers"][0]
        maps = self.server.names(f"{DEFAULT}/configmaps")
        return container["image"], [each["name"] for each in container.get("env", [])], maps

    def live_a_life(self, mode):
        self.helm("install", "shop", CHART, mode)
        self.assertEqual(self.state(), ("app:1", [], []))
        self.helm("upgrade", "shop", CHART, mode, "--set=image=app:2,banner=Sale")
        self.assertEqual(self.state(), ("app:2", ["BANNER"], ["shop"]))
        self.helm("rollback", "shop", "1", mode)
        self.assertEqual(self.state(), ("app:1", [], []))
        history = json.loads(self.helm("history", "shop", "-o", "json").stdout)
        self.assertEqual([each["status"] for each in history], ["superseded"] * 2 + ["deployed"])
        self.helm("uninstall", "shop", "--wait", "--timeout=20s")
        for path in f"{APPS}/deployments", f"{DEFAULT}/services", f"{DEFAULT}/secrets":
            self.assertNotIn("shop", " ".join(self.server.names(path)))

    def test_with_server_side_apply(self):
        self.live_a_life("--server-side=true")

    def test_with_strategic_patches(self):
        self.live_a_life("--server-side=false")

    def test_wait_follows_the_status(self):
        why = self.helm("install", "shop", CHART, "--wait", "--timeout=2s", status=1).stderr
        self.assertRegex(why, "not ready.*Deployment|Deployment.*not ready")
        counts = "replicas", "updatedReplicas", "readyReplicas", "availableReplicas"
        status = dict.fromkeys(counts, 2) | {
            "observedGeneration": 1,
            "conditions": [
                {"type": "Available", "status": "True"},
                {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"},
            ],
        }
        self.server.call("PATCH", f"{APPS}/deployments/shop/status", {"status": status}, MERGE)
        self.helm("upgrade", "shop", CHART, "--wait", "--timeout=20s")


class FullChartTest(HelmUser):
    """With every controller, and a chart that needs them."""

    WAIT = "--wait", "--wait-for-jobs", "--timeout=30s"

    def setUp(self):
        super().setUp()
        self.server.start("--simulate", "--machines=node-{1..3}")

    def servers(self):
        """The workload, image and readiness of each pod that serves."""
        pods = self.server.items(f"{DEFAULT}/pods?labelSelector=!job-name")
        return sorted(
            (
                each["metadata"]["labels"]["app"],
                each["spec"]["containers"][0]["image"],
                all(
                    c["ready"] for c in each["status"].get("containerStatuses", [{"ready": False}])
                ),
            )
            for each in pods
            if "deletionTimestamp" not in each["metadata"]
        )

    def assert_serves(self, image):
        apps = ["agent"] * 3 + ["db"] * 2 + ["web"] * 2
        self.assertEqual(self.servers(), [(app, image, True) for app in apps])

    def volumes(self):
        claims = self.server.items(f"{DEFAULT}/persistentvolumeclaims")
        return {each["metadata"]["name"]: each["spec"]["volumeName"] for each in claims}

    def live_a_life(self, mode):
        self.helm("install", "shop", FULL_CHART, mode, *self.WAIT)
        self.assert_serves("app:1")
        volumes = self.volumes()
        self.assertEqual(list(volumes), ["data-db-0", "data-db-1"])
        self.assertEqual(self.server.names(JOBS), ["seed"])
        eventually(lambda: self.server.call("GET", f"{JOBS}/seed")["status"].get("succeeded") == 2)
        for name in "web", "db":
            [subset] = self.server.call("GET", f"{DEFAULT}/endpoints/{name}")["subsets"]
            self.assertEqual(len(subset["addresses"]), 2)
        self.assertRegex(self.server.kubectl("get", "pdb/web"), r"\nweb +1 +N/A +1 ")

        self.helm("upgrade", "shop", FULL_CHART, mode, "--set=image=app:2", *self.WAIT)
        self.assert_serves("app:2")
        self.helm("rollback", "shop", "1", mode, *self.WAIT)
        self.assert_serves("app:1")
        [rule] = self.server.call("GET", f"{ROLES}/shop")["rules"]
        self.assertEqual(rule["resources"], ["pods"])

        self.helm("uninstall", "shop", "--wait", "--timeout=30s")
        kinds = "all,pdb,endpoints,endpointslices,controllerrevisions,secrets"
        left = "get", kinds, "--field-selector=metadata.name!=kubernetes", "--output=name"
        eventually(lambda: not self.server.kubectl(*left))
        self.assertNotIn("shop", self.server.names(ROLES))
        self.assertEqual(self.volumes(), volumes)

    def test_with_server_side_apply(self):
        self.live_a_life("--server-side=true")

    def test_with_strategic_patches(self):
        self.live_a_life("--server-side=false")

    def test_a_failed_hook_stops_the_install(self):
        why = self.helm("install", "shop", FULL_CHART, "--set=hookExitCode=1", *self.WAIT, status=1)
        self.assertRegex(why.stderr, "pre-install.*migrate")
        self.assertEqual(self.servers(), [])

    def test_an_upgrade_that_never_gets_ready_keeps_the_old_pods(self):
        self.helm("install", "shop", FULL_CHART, *self.WAIT)
        broken = "--set=image=app:2,readyAfter=forever", "--no-hooks", "--wait", "--timeout=2s"
        self.helm("upgrade", "shop", FULL_CHART, *broken, status=1)
        ready = [(app, image) for app, image, is_ready in self.servers() if is_ready]
        self.assertEqual(ready, [(app, "app:1") for app in ("agent", "agent", "db", "web", "web")])


if __name__ == "__main__":
    unittest.main()
