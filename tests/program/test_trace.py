"""A production trace goes in through kubectl. It is public data, kept outside the repository."""

import csv
import os
import sys
import unittest
from pathlib import Path

from harness import DEFAULT, ROOT, ServerTest, eventually, run

NODES = "/api/v1/nodes"
TRACES = Path(os.environ.get("MUSTER_TRACES", ROOT.parent / "shared" / "traces"))


def read(name, key, gpu_column):
    """Each row's cpu, memory, GPUs and pod slots, straight from the trace."""
    with open(TRACES / name, newline="") as file:
        columns = ("cpu_milli", "memory_mib", gpu_column)
        return {row[key]: [int(row[each]) for each in columns] for row in csv.DictReader(file)}


@unittest.skipUnless(TRACES.is_dir(), f"there is no {TRACES}")
class TraceTest(ServerTest):
    def outcomes(self):
        """Each pod's node, or else why it has none."""
        found = {}
        for item in self.server.items(f"{DEFAULT}/pods"):
            conditions = item["status"].get("conditions", [{}])
            found[item["metadata"]["name"]] = item["spec"].get("nodeName"), conditions[0].get(
                "message"
            )
        return found

    def create(self, name):
        manifests = run(sys.executable, TRACES / "to-manifests", TRACES / name).stdout
        self.server.kubectl("create", "-f", "-", input=manifests)

    def test_every_pod_is_bound_or_fits_nowhere(self):
        self.server.start()
        self.create("nodes.csv")
        eventually(lambda: not any(n["spec"].get("taints") for n in self.server.items(NODES)))
        # No node has a kubelet, so a slow run would see them all tainted as unreachable.
        self.server.stop()
        self.server.start("--controllers=-node-lifecycle")
        self.create("pods.csv")
        eventually(lambda: all(any(outcome) for outcome in self.outcomes().values()))
        outcomes = self.outcomes()

        room = {name: [*sizes, 110] for name, sizes in read("nodes.csv", "sn", "gpu").items()}
        needs = {name: (*sizes, 1) for name, sizes in read("pods.csv", "name", "num_gpu").items()}
        self.assertEqual((len(room), outcomes.keys()), (1523, needs.keys()))
        for name, (node, _) in outcomes.items():
            if node:
                room[node] = [left - need for left, need in zip(room[node], needs[name])]
        self.assertGreaterEqual(min(map(min, room.values())), 0)

        pending = {name: why for name, (node, why) in outcomes.items() if not node}
        print(f"{len(outcomes) - len(pending)} bound, {len(pending)} pending")
        self.assertTrue(pending, "the trace asks for more GPUs than there are")
        for why in pending.values():
            self.assertRegex(why, r"^0/1523 nodes are available: .*Insufficient")
        for need in {needs[name] for name in pending}:
            fits = [node for node, left in room.items() if all(map(int.__le__, need, left))]
            self.assertEqual(fits, [])

        self.server.stop()
        self.server.start()
        nodes = {name: node for name, (node, _) in outcomes.items()}
        self.assertEqual({name: node for name, (node, _) in self.outcomes().items()}, nodes)
        replay = self.server.muster_json("replay", "--check")
        self.assertEqual(
            (replay["decisions"], replay["mismatches"]), (len(nodes) - len(pending), 0)
        )


if __name__ == "__main__":
    unittest.main()
