"""Kills the server under load, again and again."""

import collections
import http.client
import itertools
import random
import threading
import time
import unittest

from harness import DEFAULT, ServerTest, config_map, eventually, pod

FLAGS = ["--simulate", "--machines=node-{1..8}", "--node-milli-cpu=4000"]
ROUNDS = 12
WRITERS = 4


class Writer(threading.Thread):
    """Creates and deletes until the server dies, and notes each write that was acknowledged."""

    def __init__(self, client, prefix, present, absent):
        super().__init__()
        self.client, self.prefix, self.present, self.absent = client, prefix, present, absent
        self.draw = random.Random(prefix)
        self.refusals = []
        self.revision = 0

    def send(self, method, path, body=None):
        reply = self.client.request(method, path, body)
        if reply.status >= 300:
            self.refusals.append(reply.raw)
        self.revision = int(reply.json["metadata"]["resourceVersion"])
        return reply.json["metadata"]["uid"]

    def run(self):
        pods = []
        try:
            for name in (f"{self.prefix}-{number}" for number in itertools.count()):
                self.present["configmaps", name] = self.send(
                    "POST", f"{DEFAULT}/configmaps", config_map(name)
                )
                body = pod(name, {"cpu": f"{self.draw.randint(100, 1500)}m"})
                self.present["pods", name] = self.send("POST", f"{DEFAULT}/pods", body)
                pods.append(name)
                if len(pods) > 4:
                    victim = pods.pop(self.draw.randrange(len(pods)))
                    del self.present["pods", victim]  # Until it is acknowledged, either may hold.
                    self.send("DELETE", f"{DEFAULT}/pods/{victim}?gracePeriodSeconds=0")
                    self.absent.add(("pods", victim))
        except (OSError, http.client.HTTPException):
            pass


class CrashTest(ServerTest):
    def test_no_acknowledged_write_is_lost_and_no_node_is_overcommitted(self):
        present, absent = {}, set()
        draw = random.Random(1)
        self.server.start(*FLAGS)
        for number in range(ROUNDS):
            eventually(lambda: self.server.items(f"{DEFAULT}/serviceaccounts"))
            writers = [
                Writer(self.server.connect(), f"r{number}-w{i}", present, absent)
                for i in range(WRITERS)
            ]
            for writer in writers:
                writer.start()
            eventually(lambda writers=writers: all(writer.revision for writer in writers))
            time.sleep(draw.uniform(0.05, 0.5))
            self.server.stop(kill=True)
            for writer in writers:
                writer.join()
                self.assertEqual(writer.refusals, [])

            self.server.start(*FLAGS)
            revision = self.server.muster_json("status")["revision"]
            self.assertGreaterEqual(revision, max(writer.revision for writer in writers))
            self.check(present, absent)
            # Frees half of the nodes' room, so that the next round binds too.
            for _, name in [key for key in present if key[0] == "pods"][::2]:
                self.server.call("DELETE", f"{DEFAULT}/pods/{name}?gracePeriodSeconds=0")
                del present["pods", name]

        replay = self.server.muster_json("replay", "--check")
        self.assertGreater(replay["decisions"], ROUNDS)
        self.assertEqual(replay["mismatches"], 0)

    def check(self, present, absent):
        stored = {
            (kind, item["metadata"]["name"]): item
            for kind in ("pods", "configmaps")
            for item in self.server.items(f"{DEFAULT}/{kind}")
        }
        uids = {key: stored[key]["metadata"]["uid"] for key in present if key in stored}
        self.assertEqual(uids, present)
        self.assertEqual(absent & stored.keys(), set())

        millis = collections.Counter()
        for (kind, _), item in stored.items():
            if kind == "pods" and "nodeName" in item["spec"]:
                cpu = item["spec"]["containers"][0]["resources"]["requests"]["cpu"]
                millis[item["spec"]["nodeName"]] += int(cpu[:-1]) if "m" in cpu else int(cpu) * 1000
        self.assertLessEqual(max(millis.values()), 4000)


if __name__ == "__main__":
    unittest.main()
