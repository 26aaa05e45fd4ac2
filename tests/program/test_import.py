"""`export`, and `import` of its lines and of other streams of events."""

import json
import signal
import subprocess
import unittest

from harness import DEFAULT, MUSTER, Server, ServerTest, config_map, eventually, pod, run

TABLE = {"Accept": "application/json;as=Table;v=v1;g=meta.k8s.io"}


def line(change, body, **more):
    return json.dumps({"type": change, "object": body} | more) + "\n"


class ImportTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.copy = Server(self.scratch / "copy")
        self.addCleanup(self.copy.stop)

    def load(self, text, **options):
        return self.copy.muster("import", "-", input=text, **options)

    def preempt(self):
        self.server.start("--simulate", "--machines=n")
        eventually(lambda: self.server.names(f"{DEFAULT}/serviceaccounts"))
        self.server.kubectl("create", "secret", "generic", "s", "--from-literal=k=v")
        self.server.kubectl("create", "priorityclass", "urgent", "--value=10")
        for name, spec in ("low", {}), ("high", {"priorityClassName": "urgent"}):
            self.server.call("POST", f"{DEFAULT}/pods", pod(name, {"cpu": "1"}, **spec))
            self.server.kubectl("wait", "--for=condition=Ready", f"pod/{name}")
        self.server.stop()

    def test_an_export_comes_back_the_same(self):
        self.preempt()
        exported = self.server.muster("export").stdout
        self.assertIn('"continues":true', exported)
        self.load(exported)
        self.assertEqual(self.copy.muster("export").stdout.splitlines(), exported.splitlines())
        for words in ["why", "high"], ["why", "low"], ["replay", "--check"]:
            self.assertEqual(self.copy.muster_json(*words), self.server.muster_json(*words))
        self.assertEqual(self.copy.start().names(f"{DEFAULT}/pods"), ["high"])

    def test_an_export_of_the_end_starts_with_the_state(self):
        self.preempt()
        bound = self.server.muster_json("why", "low")["bound"]["revision"]
        self.assertIn(
            "supplied 0", self.load(self.server.muster("export", "--since", bound).stdout).stderr
        )
        check = self.copy.muster_json("replay", "--check")
        self.assertEqual((check["decisions"], check["mismatches"]), (1, 0))
        self.assertEqual(self.copy.muster_json("why", "high")["victims"], ["default/low"])

    def test_what_kubectl_prints_of_a_watch(self):
        self.server.start("--controllers=none")
        self.server.kubectl("create", "namespace", "shop")
        self.server.kubectl("create", "configmap", "a", "-n=shop", "--from-literal=k=1")
        command = [*self.server.kubectl_command(), "get", "cm", "-n=shop", "-w", "-o", "json"]
        command += "--output-watch-events", "--show-managed-fields"
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watch:
            try:
                text = ""
                for count in 1, 2:
                    while text.count("\n}") + text.count("}}}\n") < count:
                        text += watch.stdout.readline()
                    self.server.kubectl("label", "cm", "a", "-n=shop", f"n{count}=x")
            finally:
                watch.kill()
        self.load(text)
        history = self.copy.muster("history", "cm/a", "-n", "shop").stdout
        self.assertIn("kubectl-label (inferred)\n    + metadata.labels.n1: x\n", history)

    def test_what_is_missing_is_filled_in_and_can_be_served(self):
        widget = {"apiVersion": "example.com/v1", "kind": "Widget", "size": 3}
        widget["metadata"] = {"name": "w", "namespace": "shop"}
        text = line("MODIFIED", pod("web"), time="2020-01-01T00:00:00Z")
        text += json.dumps({"type": "BOOKMARK", "object": {}}, indent=2)
        self.load(text + line("ADDED", widget, time="2020-06-01 02:00:00+02:00", revision=2.0))
        self.copy.start()
        web = self.copy.call("GET", f"{DEFAULT}/pods/web")
        self.assertEqual(web["metadata"]["creationTimestamp"], "2020-01-01T00:00:00Z")
        self.assertEqual(
            (len(web["metadata"]["uid"]), web["spec"]["dnsPolicy"]), (36, "ClusterFirst")
        )
        self.assertEqual(
            self.copy.kubectl("get", "widget/w", "-n=shop", "-o=jsonpath={.size}"), "3"
        )
        self.copy.kubectl("create", "configmap", "a", "-n=shop")
        table = self.copy.call("GET", f"/at/2020-01-01T00:05:00Z{DEFAULT}/pods", headers=TABLE)
        self.assertEqual(table["rows"][0]["cells"][:5], ["web", "0/1", "Pending", "0", "5m"])

    def test_serving_drops_history_only_when_asked_and_an_export_then_has_the_base(self):
        names = "a", "a", "b", "a"
        self.load(
            "".join(
                line("MODIFIED", config_map(name, k=str(month)), time=f"2020-0{month}-01T00:00:00Z")
                for month, name in enumerate(names, 1)
            )
        )
        [settings] = self.copy.start().muster("log", "settings", "-o", "json").stdout.splitlines()
        self.assertEqual(json.loads(settings)["object"]["retentionSeconds"], (91 + 30) * 86400)
        self.copy.stop()
        self.copy.start("--retention=10d")
        eventually(lambda: self.copy.client.request("GET", "/at/3/api").status == 400)
        refusal = self.copy.muster("get", "cm", "--at=2020-02-02T00:00:00Z", status=1).stderr
        self.assertIn("from revision 4 at 2020-03-01T", refusal)
        self.assertEqual(self.copy.names(f"/at/4{DEFAULT}/configmaps"), ["a", "b"])
        self.assertRegex(self.copy.muster("history", "cm/a").stdout, "(?s)no longer kept.*2. -> .4")
        self.assertIn('data.k: "2" -> "4"', self.copy.muster("diff", 4, "--kind=cm/a").stdout)
        self.server.muster("import", "-", input=self.copy.muster("export").stdout)
        self.assertEqual(self.server.muster_json("get", "cm/b")["data"], {"k": "3"})

    def test_a_broken_line_is_named_and_leaves_nothing(self):
        good = line("ADDED", config_map("a"))
        for broken in (
            good[:30] + "\n",
            good[:-2] + "\n",
            json.dumps(config_map("a")),
            line("CHANGED", config_map("a")),
            line("ADDED", None),
            line("ADDED", config_map("")),
            line("ADDED", config_map("a/b")),
            line("ADDED", config_map("a", k=[1])),
            line("ADDED", config_map("a"), time="01/02/2024"),
            line("ADDED", config_map("a"), revision="n/a"),
        ):
            self.assertIn("line 3: ", self.load(good + "\n" + broken + good, status=1).stderr)
            self.assertFalse(self.copy.folder.exists())
        self.assertIn("no events", self.load("\n", status=1).stderr)

    def test_an_interrupted_import_leaves_nothing(self):
        command = [MUSTER, "import", "-", "--data-dir", self.copy.folder]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            eventually(self.copy.folder.exists)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), 1)
        self.assertFalse(self.copy.folder.exists())

    def test_a_used_folder_is_refused(self):
        path = self.write("events", line("ADDED", config_map("a")))
        self.copy.folder.mkdir()
        self.copy.muster("import", path)
        self.assertIn("not empty", self.copy.muster("import", path, status=1).stderr)
        self.assertEqual(self.copy.muster_json("status")["revision"], 2)
        run(MUSTER, "import", path, status=2)


if __name__ == "__main__":
    unittest.main()
