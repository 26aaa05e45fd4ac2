"""Replays the cases that were recorded from stock Kubernetes."""

import sys
import unittest

from harness import CONFORMANCE, ServerTest, run


class ConformanceTest(ServerTest):
    def replay(self, runner, *cases):
        kubeconfig = f"--kubeconfig={self.server.kubeconfig}"
        output = run(sys.executable, "-B", CONFORMANCE / runner, kubeconfig, *cases).stdout
        print(output)
        self.assertRegex(output, r"\n[1-9]\d* passed, 0 failed\n$")

    def test_api(self):
        self.server.start("--controllers=none")
        self.replay("api")

    def test_scheduling(self):
        self.server.start("--controllers=scheduler")
        self.replay("scheduling", "basic")
        self.assertEqual(self.server.muster_json("replay", "--check")["mismatches"], 0)


if __name__ == "__main__":
    unittest.main()
