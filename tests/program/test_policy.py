"""--scheduler-config, from the file to the log and on to the decisions."""

import json
import unittest

from harness import DEFAULT, MUSTER, ROOT, ServerTest, eventually, pod, run, stock_program

EXAMPLE = ROOT / "examples" / "scheduler-config.yaml"
HEAD = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"


class PolicyTest(ServerTest):
    def policies_after(self, *flags):
        """Starts and stops the server, and returns each policy that its log has held."""
        self.server.start("--controllers=none", *flags).stop()
        events = map(json.loads, self.server.muster("log", "-o", "json").stdout.splitlines())
        objects = (event["object"] for event in events)
        return [each.get("schedulerConfig") for each in objects if each["kind"] == "Settings"]

    def test_only_a_change_is_logged(self):
        self.assertEqual(self.policies_after(), [None])
        _, policy = logged = self.policies_after("--scheduler-config", EXAMPLE)
        self.assertEqual(self.policies_after(), logged)
        from_windows = "\ufeff" + EXAMPLE.read_text().replace("\n", "\r\n") + "parallelism: 2\r\n"
        for same in self.write("same.json", policy), self.write("same.yaml", from_windows):
            self.assertEqual(self.policies_after("--scheduler-config", same), logged)
        self.assertEqual(self.policies_after("--scheduler-config=default"), [None, policy, None])

    def test_what_stock_writes_is_the_default(self):
        written = self.scratch / "stock.yaml"
        self.server.start("--controllers=none")
        flags = f"--kubeconfig={self.server.kubeconfig}", f"--write-config-to={written}"
        run(stock_program("kube-scheduler"), "--secure-port=0", *flags)
        self.server.stop()
        self.assertEqual(self.policies_after("--scheduler-config", written), [None])

    def test_a_bad_file_leaves_no_folder(self):
        for path, status, message in (
            (self.write("a.yaml", HEAD + "extenders: [{}]"), 2, "a.yaml: extenders: "),
            (self.write("empty.yaml", ""), 2, "empty.yaml"),
            (self.scratch / "missing.yaml", 1, "missing.yaml"),
        ):
            flags = "--listen=127.0.0.1:0", f"--scheduler-config={path}"
            refusal = self.server.muster("serve", *flags, status=status)
            self.assertIn(message, refusal.stderr)
            self.assertFalse(self.server.folder.exists())
        run(MUSTER, "run", "--scheduler-config", "", "--", "true", status=2)

    def test_each_decision_keeps_the_policy_of_its_day(self):
        def nodes_given(prefix, **spec):
            paths = [f"{DEFAULT}/pods/{prefix}-{i}" for i in range(3)]
            for i in range(3):
                body = pod(f"{prefix}-{i}", {"cpu": "200m"}, **spec)
                self.server.call("POST", f"{DEFAULT}/pods", body)
            return {
                eventually(lambda: self.server.call("GET", path)["spec"].get("nodeName"))
                for path in paths
            }

        cluster = "--simulate", "--machines=a,b,c", "--node-milli-cpu=4000"
        self.server.start(*cluster, "--scheduler-config", EXAMPLE)
        eventually(lambda: self.server.names(f"{DEFAULT}/serviceaccounts"))
        eventually(
            lambda: [node["spec"].get("taints") for node in self.server.items("/api/v1/nodes")]
            == [None] * 3
        )
        self.assertEqual(len(nodes_given("spread")), 3)
        self.assertEqual(len(nodes_given("packed", schedulerName="packer")), 1)
        self.server.stop()
        self.server.start(*cluster, "--scheduler-config=default")
        self.assertEqual(len(nodes_given("later")), 2)
        checked = self.server.muster_json("replay", "--check")
        self.assertEqual((checked["decisions"], checked["mismatches"]), (9, 0))


if __name__ == "__main__":
    unittest.main()
