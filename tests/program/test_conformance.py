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

    def test_extensions(self):
        self.server.start("--controllers=none")
        self.replay("api", f"--cases={CONFORMANCE / 'extension-cases'}")

    def test_scheduling(self):
        self.server.start("--controllers=scheduler")
        self.replay("scheduling")
        self.assertEqual(self.server.muster_json("replay", "--check")["mismatches"], 0)

    def test_scheduling_under_other_policies(self):
        """One log takes them all in turn, so the check at the end crosses each change."""
        for config in sorted(CONFORMANCE.glob("policy-cases/*/config.yaml")):
            self.server.stop()
            self.server.start("--controllers=scheduler", f"--scheduler-config={config}")
            with self.subTest(config.parent.name):
                self.replay("scheduling", f"--cases={config.parent}")
        self.assertEqual(self.server.muster_json("replay", "--check")["mismatches"], 0)


if __name__ == "__main__":
    unittest.main()
