"""The real helm takes a release through its life."""

import json
import os
import unittest
from pathlib import Path

from harness import APPS, DEFAULT, MERGE, ServerTest, run, stock_program

CHART = Path(__file__).with_name("chart")


class HelmTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.program = stock_program("helm")
        self.server.start("--controllers=none")

    def helm(self, *words, **options):
        folders = "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "KUBECACHEDIR"
        env = os.environ | {name: str(self.scratch / name) for name in folders}
        return run(self.program, "--kubeconfig", self.server.kubeconfig, *words, env=env, **options)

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


if __name__ == "__main__":
    unittest.main()
