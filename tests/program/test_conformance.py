"""Replays the cases that were recorded from stock Kubernetes, for the kinds that Muster serves."""

import sys
import unittest

from harness import CONFORMANCE, ServerTest, run

WHOLE_GROUPS = ["core", "quantity", "list", "watch"]
SINGLE_CASES = {
    "admission": "namespace-* priority-* own-* new-node-* service-account-*",
    "apply": "creates-* yaml-* needs-* unknown-* force-* omitted-* managers-* conflict same-* "
    "shared-* update-* port-* atomic-map-* finalizers-* dry-run stale-* cleared-*",
    "defaults": "pod-minimal pod-rich pod-zero-* podtemplate-* replica* service* configmap-* "
    "secret-* priorityclass-* lease-* event-core-minimal scale-replicaset-*",
    "patch": "json-* merge-null-* merge-version-* merge-empty-* merge-cannot-* merge-wrong-* "
    "plain-* dry-run strategic-replace-map strategic-*primitive* strategic-conditions-*",
    "table": "pod-* empty-* include-* watch-* node namespace replicaset service secret event",
    "validation": "name* label-* annotation-* owner-* finalizer-* pod-* node-* replicaset-* "
    "service-* configmap-* secret-* priorityclass-* event-*",
}


class ConformanceTest(ServerTest):
    def replay(self, runner, *cases):
        kubeconfig = f"--kubeconfig={self.server.kubeconfig}"
        output = run(sys.executable, "-B", CONFORMANCE / runner, kubeconfig, *cases).stdout
        print(output)
        self.assertRegex(output, r"\n[1-9]\d* passed, 0 failed\n$")

    def test_api(self):
        self.server.start("--controllers=none")
        singles = [f"{group}/{one}" for group, all in SINGLE_CASES.items() for one in all.split()]
        self.replay("api", *WHOLE_GROUPS, *singles)

    def test_scheduling(self):
        self.server.start("--controllers=scheduler")
        self.replay("scheduling", "basic")
        self.assertEqual(self.server.muster_json("replay", "--check")["mismatches"], 0)


if __name__ == "__main__":
    unittest.main()
