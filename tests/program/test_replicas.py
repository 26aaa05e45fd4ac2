"""Several servers as one control plane, on Debian's etcd; docs/replicas.md has the promises."""

import base64
import http.client
import json
import random
import shutil
import signal
import subprocess
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from certificates import openssl_req
from harness import APPS, DEFAULT, MERGE, MUSTER, ROOT, Server, ServerTest
from harness import config_map, deployment, eventually, kube, run

sys.path.insert(0, str(ROOT / "tools"))

from benchmark.etcd import STOCK_FLAGS, Etcd  # noqa: E402

MAPS = f"{DEFAULT}/configmaps"
PROTOBUF = "application/vnd.kubernetes.protobuf"
REVIEWS = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
SIMULATED = "--simulate", "--machines=a"
MIB = 1 << 20


def encoded(raw):
    return base64.b64encode(raw).decode()


def heavy(name, seed=0):
    """A ConfigMap of nearly 1 MiB that does not compress."""
    noise = random.Random(f"{name} {seed}").randbytes(1_000_000)
    return config_map(name) | {"binaryData": {"noise": encoded(noise)}}


def version(item):
    return int(item["metadata"]["resourceVersion"])


def holds(folder, raw):
    return any(raw in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def stored(etcd, prefix):
    """The keys that start with `prefix`, with the sizes of their values."""
    query = {"key": encoded(prefix.encode()), "range_end": encoded(prefix.encode() + b"\xff")}
    with closing(http.client.HTTPConnection("127.0.0.1", etcd.members[0].port)) as connection:
        connection.request("POST", "/v3/kv/range", json.dumps(query))
        found = json.load(connection.getresponse()).get("kvs", [])
    decode = base64.b64decode
    return {decode(each["key"]).decode(): len(decode(each["value"])) for each in found}


class Replica(Server):
    """A server that keeps its flags between starts, and whose messages can be read."""

    def __init__(self, folder, flags):
        super().__init__(folder)
        self.flags = flags
        self.log_file = folder.with_suffix(".log")

    def command(self, flags):
        return [MUSTER, "serve", "--data-dir", self.folder, "--listen=127.0.0.1:0", *flags]

    def launch(self):
        self.kubeconfig.unlink(missing_ok=True)
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(self.command(self.flags), stderr=log)
        return self

    def await_listening(self):
        eventually(lambda: self.kubeconfig.exists() or self.process.poll() is not None)
        assert self.process.poll() is None, f"it did not start:\n{self.log()}"
        self.client = self.connect()
        self.url = self.client.server.geturl()
        return self

    def await_ready(self):
        self.await_listening()
        eventually(self.is_ready)
        return self

    def start(self):
        return self.launch().await_ready()

    def refusal(self, *flags):
        """What it says when it will not run with these flags."""
        done = subprocess.run(self.command(flags), capture_output=True, text=True, timeout=20)
        assert done.returncode == 1, f"exit {done.returncode}\n{done.stderr}"
        return done.stderr

    def log(self):
        return self.log_file.read_text()

    def answer(self, method, path, body=None):
        """The status, or None if the connection breaks."""
        try:
            return self.client.request(method, path, body).status
        except (OSError, http.client.HTTPException):
            return None

    def is_ready(self):
        return self.answer("GET", "/readyz") == 200

    def status(self):
        return self.call("GET", "/muster/v1/status")

    def add(self, name):
        return self.call("POST", MAPS, config_map(name))

    def insist(self, name):
        """Adds a ConfigMap, as a client does that tries again while the outcome is unknown."""
        eventually(lambda: self.answer("POST", MAPS, config_map(name)) in (201, 409))

    def maps(self):
        return [name for name in self.names(MAPS) if name != "kube-root-ca.crt"]

    def history(self, name):
        lines = self.muster("history", f"cm/{name}", "-o", "json").stdout.splitlines()
        return [json.loads(line) for line in lines]


class ReplicaTest(ServerTest):
    def setUp(self):
        if not shutil.which("etcd"):
            self.skipTest("etcd is not installed; Debian has it in etcd-server")
        super().setUp()

    def new_etcd(self, size=1, name="etcd", flags=(), scheme="http", start=True):
        etcd = Etcd(self.scratch / name, size, [*STOCK_FLAGS, *flags], scheme)
        self.addCleanup(etcd.kill)
        if start:
            etcd.start()
        return etcd

    def replica(self, name, etcd, *flags, keys_of=None):
        replica = Replica(self.scratch / name, [etcd.servers_flag, *flags])
        self.addCleanup(replica.stop, kill=True)
        if keys_of:
            shutil.copytree(keys_of.folder / "pki", replica.folder / "pki")
        return replica

    def cluster(self, size, *flags, etcd=None):
        """Ready replicas, of which the first leads."""
        self.etcd = etcd or self.new_etcd()
        first = self.replica("r0", self.etcd, *flags).start()
        others = [self.replica(f"r{i}", self.etcd, *flags, keys_of=first) for i in range(1, size)]
        return [first, *(each.start() for each in others)]

    def single_server(self):
        """Leaves a stopped server's folder, with two versions of the ConfigMap `old`."""
        self.server.start()
        self.server.call("POST", MAPS, config_map("old", mode="first"))
        self.server.call("PATCH", f"{MAPS}/old", {"data": {"mode": "second"}}, MERGE)
        self.server.stop()
        return self.server

    def watch(self, replica, since):
        connection = replica.client.connect(timeout=15)
        self.addCleanup(connection.close)
        connection.request("GET", f"{MAPS}?watch=true&resourceVersion={since}")
        stream = connection.getresponse()
        self.assertEqual(stream.status, 200)
        return stream

    def assert_next(self, stream, *names):
        seen = [json.loads(stream.readline())["object"]["metadata"]["name"] for _ in names]
        self.assertEqual(seen, list(names))


class FoundingTest(ReplicaTest):
    def test_replicas_join_a_new_cluster_and_name_its_leader(self):
        leader, *followers = self.cluster(3)
        leader.add("a")
        self.assertRegex(leader.muster("status").stdout, r"Leader:? +this server")
        for each in followers:
            self.assertEqual(each.maps(), ["a"])
            self.assertRegex(each.muster("status").stdout, rf"Leader:? +{leader.url}\n")
            name = (each.folder / "REPLICA").read_text()
            self.assertEqual(name, (leader.folder / "REPLICA").read_text())
        kinds = {key.split("/")[2] for key in stored(self.etcd, "/muster/")}
        self.assertEqual(kinds, {"head", "leader", "log", "members"})

    def test_a_single_server_founds_with_its_history_while_all_start_at_once(self):
        server, etcd = self.single_server(), self.new_etcd()
        history = self.replica("data", etcd).history("old")
        self.assertEqual(len(history), 2)
        replicas = [self.replica(name, etcd, keys_of=server) for name in ("b", "c")]
        replicas.append(self.replica("data", etcd))
        for each in [each.launch() for each in replicas]:
            self.assertEqual(each.await_ready().history("old"), history)
            each.add(each.folder.name)
        for each in replicas:
            self.assertEqual(each.maps(), ["b", "c", "data", "old"])
            each.muster("verify")

    def test_copies_of_the_keys_alone_found_one_cluster(self):
        server, etcd = self.single_server(), self.new_etcd()
        replicas = [self.replica(name, etcd, keys_of=server).launch() for name in "abc"]
        for each in replicas:
            each.await_ready().add(each.folder.name)
        self.assertEqual([each.maps() for each in replicas], [["a", "b", "c"]] * 3)
        self.assertEqual(sum(each.status()["leader"] for each in replicas), 1)

    def test_prefixes_keep_clusters_apart(self):
        etcd = self.new_etcd()
        both = [self.replica(name, etcd, f"--etcd-prefix=/{name}").start() for name in ("a", "ab")]
        for each in both:
            each.add(each.folder.name)
        self.assertEqual([each.maps() for each in both], [["a"], ["ab"]])
        self.assertEqual(stored(etcd, "/muster"), {})

    def test_a_replica_waits_for_etcd_and_can_be_stopped_meanwhile(self):
        etcd = self.new_etcd(start=False)
        patient, stopped = (self.replica(name, etcd).launch() for name in ("patient", "stopped"))
        eventually(lambda: etcd.members[0].url in stopped.log())
        start = time.monotonic()
        stopped.stop()
        stopping_seconds = time.monotonic() - start
        patient.await_listening()
        self.assertEqual(
            [patient.answer("GET", path) for path in ("/readyz", "/livez")], [503, 200]
        )
        etcd.start()
        eventually(patient.is_ready)
        patient.add("a")
        self.assertLess(stopping_seconds, 2)


class FollowerTest(ReplicaTest):
    def client_for(self, replica, *flags):
        path = self.write("issued.kubeconfig", replica.muster("kubeconfig", *flags).stdout)
        client = kube.Client(str(path))
        self.addCleanup(client.connection.close)
        return client

    def test_a_write_keeps_its_caller(self):
        leader, follower = self.cluster(2)
        follower.kubectl("create", "serviceaccount", "robot")
        token = follower.kubectl("create", "token", "robot").strip()
        bare = follower.connect(credentials=False)
        self.addCleanup(bare.connection.close)
        posing = {"Impersonate-User": "zoe", "Impersonate-Group": "staff", "Impersonate-Uid": "7"}
        posing["Impersonate-Extra-Scope"] = "narrow"
        robot = "system:serviceaccount:default:robot"
        callers = {
            "ann": (self.client_for(follower, "--user=ann", "--group=staff"), {}),
            robot: (bare, {"Authorization": f"Bearer {token}"}),
            "zoe": (follower.client, posing),
        }
        for user, (client, headers) in callers.items():
            refusal = client.request("POST", MAPS, config_map("no"), headers)
            self.assertEqual(refusal.status, 403)
            self.assertIn(f'User "{user}" cannot create', refusal.json["message"])
        subjects = "--group=staff", "--serviceaccount=default:robot"
        follower.kubectl("create", "role", "maker", "--verb=create", "--resource=configmaps")
        follower.kubectl("create", "rolebinding", "makers", "--role=maker", *subjects)
        for number, (user, (client, headers)) in enumerate(callers.items()):
            made = client.request("POST", MAPS, config_map(f"m{number}"), headers)
            self.assertEqual(made.status, 201)
            self.assertEqual(leader.history(f"m{number}")[0]["actor"], user)
        for headers in (posing, {"Impersonate-User": robot}):
            seen = [
                each.call("POST", REVIEWS, {}, headers)["status"] for each in (leader, follower)
            ]
            self.assertEqual(seen[1], seen[0])
        anonymous = bare.request("POST", MAPS, config_map("no"))
        self.assertIn('User "system:anonymous" cannot create', anonymous.json["message"])

    def test_only_a_master_may_name_a_caller(self):
        replicas = self.cluster(2)
        caller = {"name": "admin", "groups": ["system:masters"]}
        headers = {"muster-caller": encoded(json.dumps(caller).encode())}
        for replica in replicas:
            client = self.client_for(replica, "--user=ann")
            for method, body in (("GET", None), ("POST", config_map("a"))):
                self.assertEqual(client.request(method, MAPS, body, headers).status, 403)
            self.assertEqual(replica.maps(), [])

    def test_every_form_of_write_passes(self):
        leader, follower = self.cluster(2, "--controllers=none")
        body = config_map("a", key="1") | {"colour": "red"}
        made = follower.client.request("POST", MAPS, body, {"User-Agent": "painter/1.0"})
        self.assertIn("unknown field", made.headers["Warning"])
        follower.call("POST", f"{MAPS}?fieldValidation=Strict", body, status=400)
        follower.call("POST", MAPS, config_map("a"), status=409)

        apply = {"Content-Type": "application/apply-patch+yaml"}
        applied = follower.call("PATCH", f"{MAPS}/a?fieldManager=ci", config_map("a", b="2"), apply)
        managers = {each["manager"] for each in applied["metadata"]["managedFields"]}
        self.assertEqual(managers, {"painter", "ci"})

        binary = {"Accept": PROTOBUF, "Content-Type": PROTOBUF}
        raw = follower.client.request("GET", f"{MAPS}/a", headers=binary).raw
        put = follower.client.request("PUT", f"{MAPS}/a", raw, binary)
        self.assertEqual((put.status, put.headers["Content-Type"], put.raw), (200, PROTOBUF, raw))

        follower.call("POST", f"{MAPS}?dryRun=All", config_map("dry"), status=201)
        follower.add("b")
        follower.call("DELETE", f"{MAPS}?dryRun=All")
        self.assertEqual(leader.maps(), ["a", "b"])
        follower.call("DELETE", f"{MAPS}?fieldSelector=metadata.name%3Da")
        self.assertEqual(leader.maps(), ["b"])

    def test_minions_and_metrics_come_from_the_leader(self):
        leader, follower = self.cluster(2, *SIMULATED)
        follower.muster("minions", "add", "b")
        eventually(lambda: leader.names("/api/v1/nodes") == ["a", "b"])
        self.assertRegex(follower.muster("minions").stdout, r"\na +static .*\nb +added ")
        follower.muster("minions", "remove", "b")
        eventually(lambda: follower.names("/api/v1/nodes") == ["a"])
        eventually(lambda: follower.names(f"{DEFAULT}/serviceaccounts"))
        follower.kubectl("run", "web", "--image=app:1", "--annotations=muster/cpu-usage=250m")
        follower.kubectl("wait", "--for=condition=Ready", "pod/web")
        self.assertRegex(follower.kubectl("top", "nodes"), r"\na +250m")
        self.assertRegex(follower.kubectl("top", "pods"), r"\nweb +250m")
        self.assertEqual(follower.muster_json("why", "web")["node"], "a")

    def test_a_read_through_any_replica_sees_the_last_write(self):
        replicas = self.cluster(3, "--controllers=none")
        replicas[0].add("a")
        for number in range(60):
            written = replicas[number % 3].call("PUT", f"{MAPS}/a", config_map("a", n=str(number)))
            self.assertEqual([each.call("GET", f"{MAPS}/a") for each in replicas], [written] * 3)


class LeaderTest(ReplicaTest):
    def test_controllers_sources_and_retention_are_those_of_the_leader(self):
        (leader,) = self.cluster(1, "--controllers=none")
        flags = "--machines=a", "--retention=7d"
        follower = self.replica("r1", self.etcd, *flags, keys_of=leader).start()
        self.assertIn("30d", follower.muster("status").stdout)
        follower.call("POST", f"{APPS}/deployments", deployment("web"))
        follower.add("later")
        self.assertEqual(
            follower.names(f"{APPS}/replicasets") + follower.names("/api/v1/nodes"), []
        )
        leader.stop()
        eventually(
            lambda: follower.names(f"{APPS}/replicasets") and follower.names("/api/v1/nodes")
        )
        self.assertIn("7d", follower.muster("status").stdout)

    def test_a_rollout_goes_on_after_the_leader_dies(self):
        leader, *survivors = self.cluster(3, *SIMULATED)
        web = deployment("web", 3)
        web["spec"]["minReadySeconds"] = 1
        leader.call("POST", f"{APPS}/deployments", web)
        eventually(lambda: len(leader.names(f"{DEFAULT}/pods")) == 3)
        web["spec"]["template"]["spec"]["containers"][0]["image"] = "app:2"
        leader.call("PUT", f"{APPS}/deployments/web", web)
        eventually(lambda: len(leader.names(f"{APPS}/replicasets")) == 2)
        leader.stop(kill=True)

        def images():
            pods = survivors[0].items(f"{DEFAULT}/pods")
            return [each["spec"]["containers"][0]["image"] for each in pods]

        self.assertIn("app:1", images())
        survivors[1].call("POST", MAPS, config_map("waits-for-a-leader"), status=201)
        eventually(lambda: images() == ["app:2"] * 3)
        self.assertEqual(sum(each.status()["leader"] for each in survivors), 1)
        self.assertFalse(leader.start().status()["leader"])
        self.assertEqual(leader.muster_json("replay", "--check")["mismatches"], 0)

    def test_a_stopped_leader_hands_over_at_once_and_a_watch_moves(self):
        leader, follower = self.cluster(2, "--controllers=none")
        since = version(leader.add("a"))
        steady, moving = self.watch(follower, since), self.watch(leader, since)
        seen = version(leader.add("b"))
        self.assert_next(moving, "b")
        leader.add("c")
        start = time.monotonic()
        leader.stop()
        follower.add("d")
        self.assertLess(time.monotonic() - start, 1.5)  # A lease has more than that left.
        self.assert_next(self.watch(follower, seen), "c", "d")
        self.assert_next(steady, "b", "c", "d")

    def test_a_frozen_leader_is_deposed_and_its_write_is_not_sent_again(self):
        leader, follower = self.cluster(2, "--controllers=none")
        follower.add("a")
        leader.process.send_signal(signal.SIGSTOP)
        unsure = follower.client.request("POST", MAPS, config_map("unsure"))
        self.assertEqual((unsure.status, unsure.headers["Retry-After"]), (504, None))
        follower.add("b")
        self.assertEqual(follower.maps(), ["a", "b"])
        leader.process.send_signal(signal.SIGCONT)
        eventually(leader.is_ready)
        leader.insist("c")
        self.assertEqual(leader.status()["leaderUrl"], follower.url)
        self.assertEqual(leader.items(MAPS), follower.items(MAPS))


class LogTest(ReplicaTest):
    def test_batches_may_exceed_the_request_limit_of_etcd(self):
        leader, follower = self.cluster(2, "--controllers=none")
        bodies = [heavy(f"m{number}") for number in range(8)]
        clients = [leader.connect() for _ in bodies]

        def post(client, body):
            with closing(client.connection):
                return client.request("POST", MAPS, body).status

        with ThreadPoolExecutor(len(bodies)) as pool:
            self.assertEqual(set(pool.map(post, clients, bodies)), {201})
        eventually(follower.is_ready)  # It refuses while it is far behind.
        copied = [each["binaryData"] for each in follower.items(MAPS)]
        self.assertTrue(copied == [each["binaryData"] for each in bodies])
        follower.call("DELETE", MAPS)
        eventually(follower.is_ready)
        self.assertEqual(follower.maps(), [])
        parts = stored(self.etcd, "/muster/parts/")
        self.assertTrue(any(key.endswith("/3") for key in parts), parts)  # Over 2 MiB.

    def test_etcd_stays_small_and_an_absent_replica_copies_a_peer(self):
        leader, absent = self.cluster(2, "--controllers=none")
        leader.add("a")
        absent.stop()
        for seed in range(80):
            leader.call("PUT", f"{MAPS}/a", heavy("a", seed))

        def bytes_in_use():
            # etcd counts freed pages only at its next writes.
            leader.call("POST", MAPS, {"metadata": {"generateName": "small-"}})
            return self.etcd.members[0].metric("etcd_mvcc_db_total_size_in_use_in_bytes")

        eventually(lambda: bytes_in_use() < 36 * MIB)

        history = leader.muster("log", "cm").stdout
        leader.stop()
        absent.launch()
        eventually(lambda: "waiting to copy the log from a peer" in absent.log())
        leader.start()
        absent.await_ready()
        self.assertIn("copied the log", absent.log())
        eventually(lambda: not (absent.folder / "log.copy").exists())
        leader.stop()
        absent.add("b")
        self.assertTrue(absent.muster("log", "cm").stdout.startswith(history))
        self.assertTrue(absent.items(MAPS)[0]["binaryData"] == heavy("a", 79)["binaryData"])
        absent.muster("verify")

    def test_secret_values_reach_replicas_but_not_the_files_of_etcd(self):
        leader, follower = self.cluster(2, "--controllers=none")
        value = random.Random(1).randbytes(3000)
        secret = {"metadata": {"name": "s"}, "data": {"key": encoded(value)}}
        leader.call("POST", f"{DEFAULT}/secrets", secret)
        self.assertEqual(follower.call("GET", f"{DEFAULT}/secrets/s")["data"], secret["data"])
        self.etcd.kill()
        piece = value[1500:1524]
        self.assertTrue(holds(follower.folder, piece))
        self.assertTrue(holds(self.etcd.members[0].folder, b"/muster/log/"))
        self.assertFalse(holds(self.etcd.members[0].folder, piece))


class QuorumTest(ReplicaTest):
    def test_any_member_of_etcd_may_die(self):
        leader, follower = self.cluster(2, "--controllers=none", etcd=self.new_etcd(3))
        names = []
        for member in self.etcd.members:
            member.kill()
            names.append(member.folder.name)
            follower.insist(names[-1])
            self.assertEqual(leader.maps(), names)
            self.etcd.start()

    def test_without_a_quorum_replicas_refuse_until_it_is_back(self):
        replicas = self.cluster(2, "--controllers=none", etcd=self.new_etcd(3))
        since = version(replicas[0].add("a"))
        watches = [self.watch(each, since) for each in replicas]
        for member in self.etcd.members[1:]:
            member.kill()
        for stream in watches:
            self.assertNotIn(b'"ADDED"', stream.read())
        for each in replicas:
            asked = [each.answer("GET", path) for path in ("/readyz", f"{MAPS}/a", "/livez")]
            self.assertEqual(asked, [503, 503, 200])
            refusal = each.client.request("POST", MAPS, config_map("refused"))
            self.assertEqual((refusal.status, refusal.headers["Retry-After"]), (503, "1"))
        self.etcd.start()
        replicas[1].insist("b")
        for each in replicas:
            eventually(each.is_ready)
            self.assertEqual(each.maps(), ["a", "b"])
            self.assert_next(self.watch(each, since), "b")


class RefusalTest(ReplicaTest):
    def stopped_replica(self):
        (replica,) = self.cluster(1)
        replica.add("a")
        replica.stop()
        return replica

    def assert_refused(self, replica, flags, message):
        """It exits with 1 and leaves its log as it was."""
        before = replica.muster("log", "-o", "json").stdout
        self.assertRegex(replica.refusal(*flags), message)
        self.assertEqual(replica.muster("log", "-o", "json").stdout, before)

    def test_a_replicas_folder_needs_its_etcd(self):
        replica = self.stopped_replica()
        manifest = self.write("b.json", json.dumps(config_map("b")))
        for words in (("apply", "-f", manifest), ("minions", "add", "b")):
            self.assertIn("replica", replica.muster(*words, status=1).stderr)
        self.assert_refused(replica, [], "give --etcd-servers")
        other = self.new_etcd(name="other")
        self.assert_refused(replica, [other.servers_flag], "(?s)holds none.*muster restore")
        self.assertEqual(stored(other, "/"), {})
        stranger = self.replica("stranger", other).start()
        self.assert_refused(replica, [other.servers_flag], "holds another")
        self.assertEqual((replica.start().maps(), stranger.maps()), (["a"], []))

    def test_an_etcd_that_has_gone_back_in_time(self):
        replica = self.stopped_replica()
        folder, earlier = self.etcd.members[0].folder, self.scratch / "earlier"
        self.etcd.kill()
        shutil.copytree(folder, earlier)
        self.etcd.start()
        replica.start().add("b")
        replica.stop()
        self.etcd.kill()
        shutil.rmtree(folder)
        earlier.rename(folder)
        self.etcd.start()
        self.assert_refused(replica, replica.flags, "gone back")
        self.assertEqual(len(replica.history("b")), 1)

    def test_a_running_replica_exits_if_its_etcd_is_emptied(self):
        (replica,) = self.cluster(1)
        replica.add("a")
        self.etcd.kill()
        shutil.rmtree(self.etcd.members[0].folder)
        self.etcd.start()
        self.assertEqual(replica.process.wait(timeout=20), 1)
        self.assertIn("holds none", replica.log())
        self.assertEqual(len(replica.history("a")), 1)

    def test_other_keys_or_another_history_cannot_join(self):
        server, etcd = self.single_server(), self.new_etcd()
        first = self.replica("first", etcd, keys_of=server).start()
        self.assertIn("other keys", self.replica("stranger", etcd).refusal(etcd.servers_flag))
        partial = self.replica("partial", etcd, keys_of=server)
        (partial.folder / "pki" / "accounts.key").unlink()
        self.assertIn("other keys", partial.refusal(etcd.servers_flag))
        self.assert_refused(self.replica("data", etcd), first.flags, "this folder's history")
        self.assertIn("old", server.start().names(MAPS))
        self.assertEqual(first.maps(), [])

    def test_restore_is_the_way_out_of_a_lost_etcd(self):
        replica = self.stopped_replica()
        self.etcd.kill()
        self.server.muster("restore", replica.folder)
        self.assertIn("a", self.server.start().names(MAPS))

        etcd = self.new_etcd(name="new-etcd")
        first = self.replica("first", etcd)
        first.muster("restore", replica.folder)
        second = self.replica("second", etcd, keys_of=first.start()).start()
        second.add("b")
        self.assertEqual(first.maps(), ["a", "b"])
        self.assertEqual(second.history("a"), replica.history("a"))

    def test_bad_flags_leave_no_folder(self):
        replica = Replica(self.scratch / "never", [])
        server = self.new_etcd(start=False).members[0].url.removeprefix("http://")
        plain, secure = (f"--etcd-servers={scheme}://{server}" for scheme in ("http", "https"))
        pem = self.write("any.crt", openssl_req(self.scratch / "any.key", "/CN=any", "-x509"))
        text = self.write("text", "no certificate")
        for flags, message in (
            (["--etcd-servers=127.0.0.1"], "HOST:PORT"),
            (["--etcd-servers=http://127.0.0.1:65536"], "HOST:PORT"),
            ([f"--etcd-servers=ftp://{server}"], "HOST:PORT"),
            ([f"{plain}/v3"], "HOST:PORT"),
            ([plain, f"--etcd-cafile={pem}"], "must be https"),
            ([secure, f"--etcd-certfile={pem}"], "--etcd-keyfile"),
            ([secure, f"--etcd-cafile={text}"], "not in PEM"),
            ([f"--etcd-cafile={pem}"], "--etcd-servers"),
            (["--etcd-prefix=/other"], "--etcd-servers"),
        ):
            with self.subTest(flags):
                done = subprocess.run(replica.command(flags), capture_output=True, timeout=3)
                self.assertEqual(done.returncode, 2, done.stderr)
                self.assertIn(message, done.stderr.decode())
                self.assertFalse(replica.folder.exists())
        self.assertIn("missing", replica.refusal(secure, f"--etcd-cafile={self.scratch}/missing"))
        refusal = run(MUSTER, "run", plain, "--", "true", status=2)
        self.assertIn("`muster serve` alone", refusal.stderr)


class TlsTest(ReplicaTest):
    def issue(self, name, authority=None):
        """Returns a certificate's file and its key's. Without `authority`, it is one."""
        certificate, key = (self.scratch / f"{name}.{part}" for part in ("crt", "key"))
        flags = ["-x509"]
        if authority:
            flags += "-CA", authority[0], "-CAkey", authority[1]
            flags += "-addext", "subjectAltName=IP:127.0.0.1"
            flags += "-addext", "basicConstraints=critical,CA:FALSE"
        certificate.write_text(openssl_req(key, f"/CN={name}", *flags))
        return certificate, key

    def test_certificates_are_checked_both_ways_and_a_wrong_one_is_named(self):
        authority, foreign = self.issue("authority"), self.issue("foreign")
        certificate, key = self.issue("etcd-server", authority)
        flags = [f"--cert-file={certificate}", f"--key-file={key}", "--client-cert-auth"]
        etcd = self.new_etcd(flags=[*flags, f"--trusted-ca-file={authority[0]}"], scheme="https")

        def launch(name, trusted, own):
            shown = [f"--etcd-certfile={own[0]}", f"--etcd-keyfile={own[1]}"] if own else []
            return self.replica(name, etcd, f"--etcd-cafile={trusted[0]}", *shown).launch()

        client = self.issue("client", authority)
        wrong = [
            launch("distrustful", foreign, client),
            launch("distrusted", authority, self.issue("outsider", foreign)),
            launch("nameless", authority, None),
            launch("mismatched", authority, (client[0], key)),
        ]
        good = launch("good", authority, client).await_ready()
        good.add("a")
        for each in wrong:
            with self.subTest(each.folder.name):
                eventually(lambda: "etcd" in each.log())
                self.assertRegex(each.log(), "(?i)certificate|--etcd-(key|cert|ca)file")
                self.assertFalse((each.folder / "REPLICA").exists())


if __name__ == "__main__":
    unittest.main()
