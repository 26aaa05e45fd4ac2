"""Replays a log with changes, and opens the report in a browser."""

import csv
import json
import os
import re
import shutil
import unittest

from harness import ROOT, ServerTest, pod, run

HOSTILE = "</li><script>document.title='run'</script>\x1b[2J"
NODE = {
    "apiVersion": "v1",
    "kind": "Node",
    "metadata": {"name": "only"},
    "status": {"capacity": {"cpu": "4", "pods": "9", "nvidia.com/gpu": "2"}},
}


def line(seconds, change, body):
    time = f"2026-01-01T00:{seconds // 60:02}:{seconds % 60:02}Z"
    return json.dumps({"time": time, "type": change, "object": body}) + "\n"


class ReplayTest(ServerTest):
    def setUp(self):
        """Three pods that each fill the node for 100 s, in turn, and are never bound."""
        super().setUp()
        lines = [line(0, "ADDED", NODE)]
        for i in range(3):
            body = pod(f"p{i}", {"cpu": "4", "nvidia.com/gpu": "1"}, schedulerName=HOSTILE)
            lines += [line(100 * i, "ADDED", body), line(100 * i + 100, "DELETED", body)]
        self.server.muster("import", self.write("events.jsonl", "".join(lines)))

    def longest_wait(self, *flags):
        report = self.server.muster_json("replay", "--arrival-scale=10", *flags)
        self.assertEqual((report["logged"]["pods"], report["logged"]["bound"]), (3, 0))
        self.assertEqual(report["replayed"]["bound"], 3)
        return report["replayed"]["waitSeconds"]["p99"]

    def test_nodes_are_added_and_taken_away(self):
        large = self.write("node.yaml", json.dumps(NODE).replace('"4"', '"8"'))
        self.assertEqual(self.longest_wait(), 180)
        self.assertEqual(self.longest_wait("--add-nodes=1", "--like=only"), 80)
        self.assertEqual(self.longest_wait("--add-nodes=1", f"--node-template={large}"), 0)
        self.assertEqual(self.longest_wait("--add-nodes=1", "--remove-nodes=only"), 180)

    def test_two_runs_give_the_same_bytes_with_a_server_or_without(self):
        def outputs():
            page, table = self.scratch / "page.html", self.scratch / "table.csv"
            policy = ROOT / "examples" / "scheduler-config.yaml"
            flags = (
                "--arrival-scale=2.5",
                f"--scheduler-config={policy}",
                "--until=2026-01-02T00:00:00Z",
            )
            text = self.server.muster("replay", *flags, f"--html={page}", f"--csv={table}").stdout
            return text, page.read_text(), table.read_text()

        text, _, table = first = outputs()
        self.assertRegex(text, r"Wait, longest +- +2m")
        self.assertNotIn("\x1b", text)
        rows = list(csv.DictReader(table.splitlines()))
        self.assertEqual(max(row["strandedGpus"] for row in rows if row["run"] == "replayed"), "1")
        self.server.start("--controllers=none")
        self.assertEqual(outputs(), first)

    def test_mistakes_are_named(self):
        blank = self.write("node.yaml", "{apiVersion: v1, kind: Node}")
        for flags, status, message in [
            (["--arrival-scale=fast"], 2, "not a number above 0"),
            (["--check", "--arrival-scale=2"], 2, "excludes"),
            (["--like=only"], 2, "requires --add-nodes"),
            (["--remove-nodes=other"], 1, 'no node "other"'),
            (["--add-nodes=1", f"--node-template={blank}"], 1, "no resources"),
            ([f"--html={self.scratch}/missing/page.html"], 1, "cannot write"),
        ]:
            with self.subTest(flags):
                self.assertIn(message, self.server.muster("replay", *flags, status=status).stderr)

    @unittest.skipUnless(shutil.which("chromium"), "chromium is not installed")
    def test_the_page_in_a_browser(self):
        page = self.scratch / "page.html"
        self.server.muster("replay", "--arrival-scale=10", f"--html={page}")
        self.assertNotRegex(page.read_text(), r"\b(src|href)=|url\(|@import")
        flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync".split()
        flags += ["--disable-background-networking", "--disable-component-update"]
        flags += [
            "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={self.scratch}/browser",
        ]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        dom = run("chromium", *flags, "--dump-dom", page.as_uri()).stdout
        self.assertIn("<title>Muster replay</title>", dom)
        self.assertNotIn("<script", dom)
        self.assertIn("&lt;script&gt;document.title", dom)
        self.assertRegex(dom, r"<th>Wait, longest</th><td>-</td><td>3m\s*</td>")
        plots = dict(re.findall(r'aria-label="([^"]+)">.*?<path d="([^"]+)"', dom))
        self.assertEqual(len(plots), 12)
        self.assertNotEqual(plots["Waiting pods, logged"], plots["Waiting pods, replayed"])


if __name__ == "__main__":
    unittest.main()
