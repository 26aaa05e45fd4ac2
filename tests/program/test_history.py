"""`history`, `diff` and the changes that `log` shows."""

import json
import os
import pty
import subprocess
import unittest

from harness import APPS, DEFAULT, MERGE, MUSTER, ServerTest
from harness import config_map, deployment, eventually, widgets

MAPS = f"{DEFAULT}/configmaps"


class HistoryTest(ServerTest):
    def revision(self):
        return self.server.muster_json("status")["revision"]

    def lines(self, *words):
        text = self.server.muster(*words, "-o", "json").stdout
        return [json.loads(line) for line in text.splitlines()]

    def test_both_lives_show_with_a_server_and_without(self):
        self.server.start("--controllers=none")
        self.server.call("POST", MAPS, config_map("a", mode="old", file="1\n2\n3\n"))
        self.server.call(
            "PATCH", f"{MAPS}/a", {"data": {"mode": "new", "file": "1\nx\n3\n"}}, MERGE
        )
        self.server.call("DELETE", f"{MAPS}/a")
        self.server.call("POST", MAPS, config_map("a"))
        lines = self.lines("history", "cm/a")
        self.assertEqual(
            [each["type"] for each in lines], ["ADDED", "MODIFIED", "DELETED", "ADDED"]
        )
        change = {"path": "data.mode", "before": "old", "after": "new"}
        self.assertEqual(lines[1]["changes"][1], change)
        self.assertEqual(self.lines("history", "cm", "a", "--limit=3"), lines[1:])

        commands = ["history", "cm/a"], ["diff", lines[0]["revision"]], ["log", "--diff"]
        commands += (["get", "cm", "--at", lines[1]["revision"]],)
        texts = [self.server.muster(*words).stdout for words in commands]
        self.assertIn(
            "from line 2:\n        - 2\n        + x\n    ~ data.mode: old -> new\n", texts[0]
        )
        self.assertIn("a new object of the same name", texts[0])
        self.assertRegex(texts[1], r"^- configmap default/a .*\n\+ configmap default/a .*\n$")
        self.server.stop()
        self.assertEqual([self.server.muster(*words).stdout for words in commands], texts)
        self.assertIn("no configmap", self.server.muster("history", "cm/b", status=1).stderr)
        self.server.muster("history", "cm", status=2)

    def test_a_controllers_change_leads_back_to_the_person(self):
        self.server.start("--simulate", "--machines=n")
        eventually(lambda: self.server.names(f"{DEFAULT}/serviceaccounts"))
        self.server.call(
            "POST", f"{APPS}/replicasets", deployment("web", 1) | {"kind": "ReplicaSet"}
        )
        [name] = eventually(lambda: self.server.names(f"{DEFAULT}/pods"))
        self.server.kubectl("wait", "--for=condition=Ready", f"pod/{name}")
        binding = self.lines("history", f"pod/{name}")[1]
        self.assertEqual((binding["actor"], binding["controller"]), ("scheduler", True))
        self.assertIn({"path": "spec.nodeName", "after": "n"}, binding["changes"])
        text = self.server.muster("history", f"pod/{name}").stdout
        self.assertRegex(text, r"scheduler\n    because admin added replicaset default/web at rev")

    def test_heartbeats_are_left_out(self):
        self.server.start("--controllers=none")
        self.server.call("POST", "/api/v1/nodes", {"metadata": {"name": "n"}})
        for second in range(3):
            beat = {"type": "Ready", "status": "True"}
            beat["lastHeartbeatTime"] = f"2026-01-01T00:00:0{second}Z"
            status = {"status": {"conditions": [beat]}}
            self.server.call("PATCH", "/api/v1/nodes/n/status", status, MERGE)
        text = self.server.muster("history", "no/n").stdout
        self.assertTrue(text.endswith("... 2 changes to heartbeats or bookkeeping alone\n"), text)
        self.assertNotRegex(text, "Heartbeat|managedFields|resourceVersion")
        self.assertEqual(len(self.lines("history", "no/n")), 4)
        self.assertEqual(self.lines("diff", self.revision() - 2), [])

    def test_a_diff_has_only_the_net_change(self):
        self.server.start("--controllers=none")
        for name in "changed", "restored", "gone":
            self.server.call("POST", MAPS, config_map(name, k="1"))
        start = self.revision()
        for name, value in ("changed", "2"), ("changed", "3"), ("restored", "2"), ("restored", "1"):
            self.server.call("PATCH", f"{MAPS}/{name}", {"data": {"k": value}}, MERGE)
        self.server.call("POST", MAPS, config_map("brief"))
        for name in "brief", "gone":
            self.server.call("DELETE", f"{MAPS}/{name}")
        changed, gone = self.lines("diff", start)
        self.assertEqual(changed["changes"], [{"path": "data.k", "before": "1", "after": "3"}])
        self.assertEqual((gone["type"], gone["object"]["metadata"]["name"]), ("DELETED", "gone"))
        self.assertEqual(self.lines("diff", start, start + 1)[0]["changes"][0]["after"], "2")
        self.assertEqual(self.lines("diff", start, "--kind=pods"), [])
        self.assertIn("earlier first", self.server.muster("diff", 9, 8, status=1).stderr)
        self.assertIn("history runs", self.server.muster("diff", "1d", status=1).stderr)

    def test_a_kind_whose_definition_is_gone(self):
        self.server.start()
        schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        self.server.kubectl("create", "-f", "-", input=json.dumps(widgets(schema)))
        self.server.kubectl("wait", "--for=condition=Established", "crd/widgets.example.com")
        widget = {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}}
        for size in 1, 2:
            body = widget | {"spec": {"parts": [{"name": "p", "size": size}]}}
            self.server.kubectl("apply", "-f", "-", input=json.dumps(body))
        self.server.kubectl("delete", "crd", "widgets.example.com")
        for word in "wd", "widget", "widgets.example.com":
            text = self.server.muster("history", f"{word}/w").stdout
            self.assertRegex(text, r"\n    ~ spec.parts\[name=p\].size: 1 -> 2\n.*DELETED")

    def test_only_a_terminal_gets_colours_and_nothing_else_gets_through(self):
        self.server.start("--controllers=none")
        self.server.call("POST", MAPS, config_map("a", k="x", file="a\n"))
        patch = {"data": {"k": "\x1b[2J\x9b2J", "file": "\x1b]0;title\x07\n"}}
        self.server.call("PATCH", f"{MAPS}/a", patch, MERGE)

        def on_terminal(**environment):
            ours, theirs = pty.openpty()
            command = [MUSTER, "history", "cm/a", "--data-dir", self.server.folder]
            subprocess.run(command, stdout=theirs, env=environment, check=True)
            os.write(theirs, b"\0")
            text = b""
            while not text.endswith(b"\0"):
                text += os.read(ours, 4096)
            os.close(ours), os.close(theirs)
            return text.decode()

        self.assertIn("\x1b[31mx\x1b[0m", on_terminal())
        self.assertNotRegex(on_terminal(), "\x1b(?!\\[\\d+m)|\x9b|\x07")
        self.assertNotIn("\x1b", on_terminal(NO_COLOR="1"))
        self.assertNotIn("\x1b", self.server.muster("history", "cm/a").stdout)

    def test_following_shows_changes(self):
        self.server.start("--controllers=none")
        self.server.call("POST", MAPS, config_map("a", k="x"))
        command = [MUSTER, "log", "cm/a", "--follow", "--data-dir", self.server.folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as log:
            try:
                self.assertIn("REVISION", log.stdout.readline())
                self.server.call("PATCH", f"{MAPS}/a", {"data": {"k": None}}, MERGE)
                self.assertEqual([log.stdout.readline() for _ in range(3)][2], "    - data.k: x\n")
            finally:
                log.kill()


if __name__ == "__main__":
    unittest.main()
