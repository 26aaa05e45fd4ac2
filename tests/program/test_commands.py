"""Muster's own commands, with a server and without one."""

import json
import os
import subprocess
import unittest
from pathlib import Path

from harness import DEFAULT, MUSTER, ROOT, ServerTest, config_map, eventually, run

GUESTBOOK = ROOT / "examples" / "guestbook.yaml"


class StartTest(ServerTest):
    def refused(self, *flags, status):
        """Returns the one line with which the start fails."""
        port = (
            [] if any(flag.startswith("--listen") for flag in flags) else ["--listen=127.0.0.1:0"]
        )
        lines = self.server.muster("serve", *port, *flags, status=status).stderr.splitlines()
        self.assertEqual(len(lines), 1, lines)
        return lines[0]

    def test_a_bad_flag_is_named_and_makes_no_folder(self):
        for flag in [
            "--colour",
            "--listen=nowhere",
            "--controllers=scheduler,nonsense",
            "--machines=rack-{9..1}",
            "--machines=not_a_name",
            "--minion-regexp=(",
            "--minion-cache-ttl=soon",
            "--node-memory=3GB",
            "--node-milli-cpu=-1",
            "--node-resources=example.com/gpu=0.5",
            "--reserved=cpu",
            "--config=/nonexistent",
        ]:
            with self.subTest(flag):
                self.assertIn(flag.partition("=")[0], self.refused(flag, status=2))
        self.assertFalse(self.server.folder.exists())

    def test_a_locked_folder_and_a_busy_port(self):
        self.server.start()
        self.assertIn("locked", self.refused(status=1))
        busy = f"--listen={self.server.client.server.netloc}"
        done = run(MUSTER, "serve", busy, "--data-dir", self.scratch / "other", status=1)
        self.assertIn("in use", done.stderr)
        self.assertEqual(self.server.muster_json("status")["oldestRevision"], 1)

    def test_a_newer_format(self):
        self.server.start().stop()
        (self.server.folder / "FORMAT").write_text("999\n")
        self.assertIn("format 999, newer", self.refused(status=1))

    def test_damage_in_the_log_stops_the_start(self):
        self.server.start()
        for number in range(50):
            self.server.call(
                "POST", f"{DEFAULT}/configmaps", config_map(f"m{number}", v="x" * 2000)
            )
        self.server.stop(kill=True)
        with max(self.server.folder.glob("log/*.log")).open("r+b") as file:
            file.seek(40_000)
            file.write(b"damage")
        self.assertIn("Corruption", self.refused(status=1))

    def test_simulation_is_fixed_when_the_folder_is_made(self):
        self.server.start().stop()
        self.assertIn("--simulate", self.refused("--simulate", status=1))

    def test_a_config_file_sets_what_the_flags_leave_open(self):
        text = (ROOT / "examples" / "muster.toml").read_text()
        config = self.write("muster.toml", "\ufeff" + text.replace("\n", "\r"))
        self.server.start("--config", config, "--node-memory=8Gi")
        nodes = self.server.items("/api/v1/nodes")
        self.assertEqual(len(nodes), 5)
        wanted = {"cpu": "7500m", "memory": "7Gi", "pods": "110"}
        self.assertEqual(nodes[0]["status"]["allocatable"], wanted)


class CommandTest(ServerTest):
    def apply(self, content, status=0):
        return self.server.muster("apply", "-f", self.write("in.yaml", content), status=status)

    def test_the_same_answers_with_and_without_a_server(self):
        self.server.start("--simulate", "--machines=a,b")
        self.assertIn(
            "service/frontend created", self.server.muster("apply", "-f", GUESTBOOK).stdout
        )
        self.assertEqual(self.server.muster("apply", "-f", GUESTBOOK).stdout.count("unchanged"), 6)
        eventually(lambda: self.server.muster("get", "po").stdout.count("Running") == 6)
        pods = self.server.muster_json("get", "pods")
        for item in (stock := json.loads(self.server.kubectl("get", "pods", "-o", "json")))[
            "items"
        ]:
            item["metadata"].pop("managedFields", None)
        self.assertEqual(pods["items"], stock["items"])

        def answers():
            status = self.server.muster_json("status")
            return [
                self.server.muster_json("get", "pods"),
                self.server.muster_json("minions")["minions"],
                self.server.muster_json("replay", "--check"),
                self.server.muster("log", "-o", "json").stdout,
                (status["revision"], status["oldestRevision"], status["leader"]),
            ]

        served = answers()
        self.server.stop()
        self.assertEqual(answers(), served)
        self.assertEqual(served[2]["decisions"], 6)

    def test_a_manifest_means_what_it_means_to_kubectl(self):
        self.server.start()
        manifest = """\ufeff# A comment, and then an empty document.
---
---
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: PodTemplate
  metadata: {name: NAME}
  template:
    spec:
      hostNetwork: yes
      containers:
      - &first {name: a, image: app, resources: {requests: {cpu: .5, memory: 1e3}}}
      - {<<: *first, name: b, stdin: off, args: ['010', 2001-02-03, 1:20]}
      volumes: [{name: v, secret: {secretName: s, defaultMode: 0644}}]
""".replace(
            "\n", "\r\n"
        )
        self.apply(manifest.replace("NAME", "ours"))
        self.server.kubectl("apply", "-f", self.write("k.yaml", manifest.replace("NAME", "theirs")))
        ours, theirs = (each["template"] for each in self.server.items(f"{DEFAULT}/podtemplates"))
        self.assertEqual(ours, theirs)
        self.assertEqual(ours["spec"]["volumes"][0]["secret"]["defaultMode"], 420)

    def test_apply_names_what_is_wrong(self):
        self.server.start()
        good = json.dumps(config_map("good"))
        self.assertIn("line 4", self.apply(f"{good}\n---\na: b\n c: d\n", status=1).stderr)
        self.assertNotIn("good", self.server.names(f"{DEFAULT}/configmaps"))
        misspelt = json.dumps(config_map("bad") | {"dta": {}})
        self.assertIn('unknown field "dta"', self.apply(misspelt + good, status=1).stderr)
        self.assertIn("good", self.server.names(f"{DEFAULT}/configmaps"))

    def test_the_log_filters_and_hides_secrets(self):
        self.server.start()
        start = self.server.muster_json("status")["revision"]
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}}
        for value in "first-word", "second-word":
            body = json.dumps(secret | {"stringData": {"k": value}})
            self.server.kubectl("apply", "-f", "-", input=body)
        text = self.server.muster("log", "secret/s", "--actor=admin", "-o", "json").stdout
        lines = [json.loads(line) for line in text.splitlines()]
        self.assertEqual([line["type"] for line in lines], ["ADDED", "MODIFIED"])
        self.assertEqual([line["object"]["data"] for line in lines], [{"k": ""}] * 2)
        self.assertNotIn("-word", text)
        self.assertGreater(lines[0]["revision"], start)

        def count(*flags):
            return len(
                self.server.muster("log", "secrets", "-o", "json", *flags).stdout.splitlines()
            )

        self.assertEqual(count("--since", lines[0]["revision"]), 1)
        self.assertEqual(count("--until", lines[0]["time"]), 1)
        self.assertEqual((count("--since", "1h"), count("--until", "1h")), (2, 0))
        self.server.muster("log", "--since", "yesterday", status=2)

    def test_the_log_can_be_followed_and_prints_only_text(self):
        self.server.start()
        command = [MUSTER, "log", "events", "--follow", "--data-dir", self.server.folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as log:
            try:
                self.server.call("POST", f"{DEFAULT}/events", {"metadata": {"name": "a\x1b[2Jb"}})
                self.assertIn("REVISION", log.stdout.readline())
                self.assertIn("event default/a\\x1b[2Jb", log.stdout.readline())
            finally:
                log.kill()

    def test_run_gives_a_cluster_and_takes_it_away(self):
        script = 'echo "$KUBECONFIG"; "$0" get nodes; "$0" get sa; exit 7'
        lines = run(MUSTER, "run", "--", "sh", "-c", script, MUSTER, status=7).stdout.splitlines()
        self.assertEqual([line.split()[1] for line in lines[2:5]], ["Ready"] * 3)
        self.assertTrue(lines[6].startswith("default"))
        self.assertFalse(Path(lines[0]).parent.exists())
        run(MUSTER, "run", "--", self.scratch / "missing", status=127)

    def test_every_command_has_examples(self):
        commands = "serve run apply get minions status log history diff export import why replay"
        for command in commands.split():
            self.assertIn(f"Examples:\n  muster {command}", run(MUSTER, command, "--help").stdout)

    def test_an_installed_program_needs_no_checkout(self):
        run("cmake", "--install", Path(MUSTER).parent, "--prefix", self.scratch)
        program, example = self.scratch / "bin/muster", "share/doc/muster/examples/guestbook.yaml"
        command = [program, "run", "--", program, "apply", "-f", example]
        done = run(*command, cwd=self.scratch, env={"PATH": os.defpath})
        self.assertEqual(done.stdout.count("created"), 6)


class MinionTest(ServerTest):
    def standings(self):
        rows = (line.split() for line in self.server.muster("minions").stdout.splitlines()[1:])
        return {row[0]: row[2] for row in rows}

    def test_a_file_is_followed_and_a_slip_removes_nothing(self):
        machines = self.write("machines", "\ufeffA\r\n\r\n  b  # spare\r\nc")
        flags = ["--machines-file", machines, "--minion-cache-ttl=20ms"]
        self.server.start(*flags, "--health-check-minions=false")
        self.assertEqual(self.standings(), {"a": "Ready", "b": "Ready", "c": "Ready"})
        self.assertIn("take it out", self.server.muster("minions", "remove", "a", status=1).stderr)

        def replace(content):
            self.write("next", content).replace(machines)

        replace("a\nb\nd\n")
        eventually(lambda: list(self.standings()) == ["a", "b", "d"])
        replace("a\nnot a name\n")
        eventually(lambda: "line 2" in self.server.muster("minions").stderr)
        replace("")
        eventually(lambda: set(self.standings().values()) == {"Ready,Held"})
        self.server.muster("minions", "remove", "d")
        replace("a\nb\n")
        eventually(lambda: self.standings() == {"a": "Ready", "b": "Ready"})

    def test_a_forgotten_flag_holds_and_changes_by_hand_last(self):
        unprobed = "--health-check-minions=false"
        self.server.start("--machines=a,b,x", "--minion-regexp=[a-c]", unprobed)
        self.assertEqual(self.standings(), {"a": "Ready", "b": "Ready"})
        self.server.muster("minions", "add", "c")
        self.server.muster("minions", "remove", "a")
        self.server.muster("minions", "remove", "nobody", status=1)
        self.server.stop()
        self.server.start(unprobed)
        self.assertEqual(self.standings(), {"b": "Ready,Held", "c": "Ready"})
        self.server.stop()
        self.server.start("--machines=a,b", unprobed)
        self.assertEqual(self.standings(), {"b": "Ready", "c": "Ready"})


if __name__ == "__main__":
    unittest.main()
