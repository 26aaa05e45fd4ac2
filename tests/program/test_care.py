"""Backup, restore, verify, retention's flags, and what damage does to a start."""

import base64
import json
import random
import shutil
import signal
import subprocess
import tarfile
import threading
import unittest

from harness import DEFAULT, MERGE, MUSTER, ROOT, Server, ServerTest, config_map, eventually, run

MAPS = f"{DEFAULT}/configmaps"
QUIET = "--controllers=none"


def secret(name, value):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": value}


def revision_of(reply):
    return int(reply["metadata"]["resourceVersion"])


def contents(folder):
    return {path.name: path.read_bytes() for path in (folder / "log").iterdir()}


class CareTest(ServerTest):
    def other(self, name):
        server = Server(self.scratch / name)
        self.addCleanup(server.stop)
        return server

    def restored(self, backup, name):
        server = self.other(name)
        server.muster("restore", backup)
        return server

    def assert_expired(self, server, revision):
        exact = f"{MAPS}?resourceVersion={revision}&resourceVersionMatch=Exact"
        server.call("GET", exact, status=410)
        event = server.call("GET", f"{MAPS}?watch=1&resourceVersion={revision}&timeoutSeconds=5")
        self.assertEqual(event["object"]["code"], 410)


class BackupTest(CareTest):
    def test_a_backup_during_writes_has_all_that_came_before_it(self):
        self.server.start(QUIET)
        self.server.call("POST", f"{DEFAULT}/secrets", secret("s", {"k": "word"}))
        written, done = [], threading.Event()

        def write():
            while not done.is_set():
                name = f"m{len(written):06}"
                self.server.call("POST", MAPS, config_map(name))
                written.append(name)

        writer = threading.Thread(target=write)
        writer.start()
        try:
            before = eventually(lambda: len(written))
            backup = self.scratch / "backup"
            self.assertTrue(self.server.muster_json("backup", backup)["keys"])
        finally:
            done.set()
            writer.join()
        self.assertEqual(backup.stat().st_mode & 0o777, 0o700)
        run(MUSTER, "verify", "--data-dir", backup)
        self.assertIn(
            "muster restore",
            run(MUSTER, "serve", "--data-dir", backup, "--listen=127.0.0.1:0", status=1).stderr,
        )

        copy = self.restored(backup, "copy").start(QUIET)
        names = copy.names(MAPS)
        self.assertGreaterEqual(len(names), before)
        self.assertEqual(names, written[: len(names)])
        value = copy.call("GET", f"{DEFAULT}/secrets/s")["data"]["k"]
        self.assertEqual(base64.b64decode(value), b"word")
        keys = [(each.folder / "pki/ca.key").read_text() for each in (copy, self.server)]
        self.assertEqual(*keys)

    def test_no_revision_is_used_again(self):
        self.server.start(QUIET)
        seen = [revision_of(self.server.call("POST", MAPS, config_map(n))) for n in ("a", "b")]
        self.server.stop()
        backup = self.scratch / "backup"
        self.server.muster("backup", backup)
        self.server.start(QUIET)
        seen.append(revision_of(self.server.call("POST", MAPS, config_map("lost"))))
        copies = [self.restored(backup, name) for name in ("one", "two")]
        for copy in reversed(copies):
            copy.start(QUIET)
            self.assertEqual(copy.names(MAPS), ["a", "b"])
            for revision in seen:
                self.assert_expired(copy, revision)
            revision = revision_of(copy.call("POST", MAPS, config_map("new")))
            self.assertGreater(revision, max(seen) + 1)
            seen.append(revision)
            copy.stop()
            copy.muster("verify")
            changes = copy.muster("log", "cm", "-n", "default", "-o", "json").stdout
            self.assertEqual(len(changes.splitlines()), 3)

    def test_keys_never_go_through_the_api_and_only_administrators_may_ask(self):
        self.server.start(QUIET)
        backup = self.scratch / "backup"
        user = self.write("user", self.server.muster("kubeconfig", "--user", "someone").stdout)
        self.assertIn(
            "orbidden", run(MUSTER, "backup", backup, "--kubeconfig", user, status=1).stderr
        )
        self.assertFalse(backup.exists())
        run(MUSTER, "backup", backup, "--kubeconfig", self.server.kubeconfig)
        self.assertFalse((backup / "pki").exists())
        self.assertIn("no keys", self.other("copy").muster("restore", backup).stderr)

    def test_an_interrupted_backup_leaves_nothing(self):
        backup = self.scratch / "backup"
        self.server.start(QUIET).process.send_signal(signal.SIGSTOP)
        self.addCleanup(self.server.process.send_signal, signal.SIGCONT)
        command = [MUSTER, "backup", backup, "--kubeconfig", self.server.kubeconfig]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as waiting:
            eventually(backup.exists)
            waiting.terminate()
        self.assertEqual((waiting.returncode, backup.exists()), (1, False))

    def test_used_folders_and_bad_backups_are_refused_and_nothing_is_left(self):
        self.server.start(QUIET)
        backup, new = self.scratch / "backup", self.other("new")
        self.server.muster("backup", backup)
        self.assertIn("not empty", self.server.muster("backup", backup, status=1).stderr)
        self.assertIn("not empty", self.server.muster("restore", backup, status=1).stderr)
        self.assertIn("server", new.muster("restore", self.server.folder, status=1).stderr)
        new.muster("restore", self.scratch / "nothing", status=1)
        run(MUSTER, "restore", backup, status=2)
        flip(largest(backup, "*.sst"))
        new.muster("restore", backup, status=1)
        self.assertFalse(new.folder.exists())


def largest(folder, pattern):
    return max((folder / "log").glob(pattern), key=lambda path: path.stat().st_size)


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0x10
    path.write_bytes(data)


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def remove(path):
    path.unlink()


class DamageTest(CareTest):
    def fill(self):
        """Leaves history that no start reads in table files, and more in a write-ahead file."""
        draw = random.Random(1)
        for life in range(3):
            self.server.start(QUIET)
            for _ in range(20):
                self.server.call("POST", MAPS, config_map("m", v=draw.randbytes(4000).hex()))
                self.server.call("DELETE", f"{MAPS}/m")
            self.server.stop(kill=life == 2)

    def test_damage_stops_the_start_and_says_what_to_do(self):
        self.fill()
        cases = [
            (p, h)
            for p in ("*.sst", "*.log", "MANIFEST-*", "CURRENT")
            for h in (flip, halve, remove)
        ]
        cases += [("*", lambda path: shutil.rmtree(path.parent))]
        for number, (pattern, harm) in enumerate(cases):
            with self.subTest(pattern=pattern, harm=harm.__name__):
                copy = self.other(f"copy-{number}")
                shutil.copytree(self.server.folder, copy.folder)
                harm(largest(copy.folder, pattern))
                for command in (
                    ["serve", "--listen=127.0.0.1:0"],
                    ["verify"],
                    ["serve", "--listen=127.0.0.1:0"],
                ):
                    message = run(
                        "timeout", 20, MUSTER, *command, "--data-dir", copy.folder, status=1
                    ).stderr
                    self.assertIn("is damaged", message)
                    self.assertIn("muster restore", message)

    def test_a_refused_start_changes_nothing_so_a_lost_file_can_be_put_back(self):
        self.fill()
        lost = largest(self.server.folder, "*.log")
        lost.rename(self.scratch / "aside")
        before = contents(self.server.folder)
        self.server.muster("status", status=1)
        self.assertEqual(contents(self.server.folder), before)
        (self.scratch / "aside").rename(lost)
        self.server.muster("verify")

    def test_verify_finds_damage_under_a_running_server(self):
        self.fill()
        self.server.start(QUIET)
        self.server.muster("verify")
        flip(largest(self.server.folder, "*.sst"))
        self.assertIn("is damaged", self.server.muster("verify", status=1).stderr)
        self.server.muster("backup", self.scratch / "backup", status=1)
        self.assertFalse((self.scratch / "backup").exists())


class RetentionTest(CareTest):
    def test_an_omitted_flag_keeps_its_value(self):
        def limits(*flags):
            status = self.server.start(QUIET, *flags).muster_json("status")
            self.server.stop()
            return status["retentionSeconds"], status["retentionBytes"]

        self.assertEqual(limits(), (30 * 86400, 10 << 30))
        self.assertEqual(limits("--retention=2h"), (7200, 10 << 30))
        self.assertEqual(limits("--retention-size=5Mi"), (7200, 5 << 20))
        for flag in "--retention=30", "--retention=1m", "--retention-size=10", "--retention-size=x":
            self.server.muster("serve", flag, status=2)


class SecretTest(CareTest):
    def test_a_secret_without_its_values_is_withheld_until_it_is_written_again(self):
        path = f"{DEFAULT}/secrets"
        self.server.start(QUIET).call("POST", path, secret("s", {"a": "one", "b": "two"}))
        past = self.server.muster_json("get", "secret", "s", "--at", "0s")
        self.assertEqual(past["metadata"]["annotations"], {"muster/redacted": "true"})
        again = {"name": "again", "annotations": past["metadata"]["annotations"]}
        self.server.call("POST", path, past | {"metadata": again}, status=422)

        copy = self.other("copy")
        copy.muster("import", "-", input=self.server.muster("export").stdout)
        copy.start(QUIET)
        start = revision_of(copy.call("GET", path))
        for key in "ab":
            self.assertIn(
                "without its values", copy.call("GET", f"{path}/s", status=409)["message"]
            )
            self.assertEqual(copy.names(path), [])
            copy.call("PATCH", f"{path}/s", {"stringData": {key: "new"}}, MERGE)
        self.assertNotIn("annotations", copy.call("GET", f"{path}/s")["metadata"])
        event = copy.call("GET", f"{path}?watch=1&resourceVersion={start}&timeoutSeconds=1")
        self.assertEqual(event["type"], "ADDED")

    def test_old_values_leave_the_folder_of_a_quiet_server(self):
        def holds(folder, value):
            try:
                return any(value in content for content in contents(folder).values())
            except FileNotFoundError:
                return True

        self.server.start(QUIET)
        for value in "first-word", "second-word":
            self.server.kubectl("apply", "-f", "-", input=json.dumps(secret("s", {"k": value})))
        self.server.muster("backup", self.scratch / "backup")
        self.assertTrue(holds(self.scratch / "backup", b"first-word"))
        # A restore moves the uptime past the watch window, and its first start does so again.
        copy = self.restored(self.scratch / "backup", "copy").start(QUIET)
        eventually(lambda: not holds(copy.folder, b"first-word"))
        self.assertTrue(holds(copy.folder, b"second-word"))


class FixtureTest(CareTest):
    """tests/fixtures/make says what the folder holds."""

    def setUp(self):
        super().setUp()
        with tarfile.open(ROOT / "tests" / "fixtures" / "format-1.tar.gz") as archive:
            archive.extractall(self.server.folder)

    def test_it_opens_whole(self):
        expected = (ROOT / "tests" / "fixtures" / "format-1.json").read_text()
        self.assertEqual(self.server.muster_json("verify"), json.loads(expected))
        check = self.server.muster_json("replay", "--check")
        self.assertEqual((check["decisions"], check["mismatches"]), (1, 0))
        self.server.start(QUIET)
        value = self.server.call("GET", f"{DEFAULT}/secrets/word")["data"]["k"]
        self.assertEqual(base64.b64decode(value), b"second")

    def test_readers_respect_its_floor(self):
        floor = self.server.start(QUIET).muster_json("status")["oldestRevision"]
        self.assert_expired(self.server, floor - 1)
        self.server.muster("get", "pods", "--at", floor)
        for words in (
            ["get", "pods", "--at", floor - 1],
            ["why", "early"],
            ["why", "late", "--at", 1],
        ):
            self.assertIn(str(floor), self.server.muster(*words, status=1).stderr)
        self.assertTrue(self.server.muster_json("why", "late")["node"])

        def revisions(*words):
            lines = self.server.muster(*words, "-o", "json").stdout.splitlines()
            return [json.loads(line)["revision"] for line in lines]

        self.assertGreater(revisions("log")[0], floor)
        self.assertEqual(revisions("log", "--since", "10000d"), revisions("log"))
        self.assertEqual([each > floor for each in revisions("history", "cm/kept")], [False, True])
        self.other("copy").muster("import", "-", input=self.server.muster("export").stdout)


if __name__ == "__main__":
    unittest.main()
