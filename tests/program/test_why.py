"""`muster why`, as a user reads it and as a script does."""

import collections
import json
import sys
import unittest

from harness import CONFORMANCE, DEFAULT, MERGE, MUSTER, ServerTest, eventually, pod, run

PODS = f"{DEFAULT}/pods"
PACKING = """
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- pluginConfig:
  - name: NodeResourcesFit
    args: {scoringStrategy: {type: MostAllocated}}
"""


class RecordedCasesTest(ServerTest):
    def check(self, why, expect):
        fitting = {node["name"]: node for node in why["nodes"] if "rejected" not in node}
        if "best" in expect:
            self.assertIn(why["node"], expect["best"])
            self.assertEqual(why["choice"], why["node"])
            self.assertCountEqual(fitting, expect["feasible"])
        for name, scores in expect.get("scores", {}).items():
            self.assertEqual(fitting[name]["scores"] | {"total": fitting[name]["total"]}, scores)
        if "reasons" in expect:
            reasons = collections.Counter(r for node in why["nodes"] for r in node["rejected"])
            self.assertEqual((why["standing"], reasons), ("Waiting", expect["reasons"]))
        if "victims" in expect:
            derived = why["preemptions"][-1]["wouldPreempt"]
            self.assertEqual({why["node"], derived["node"]}, {expect["nominated"]})
            for victims in why["victims"], derived["victims"]:
                self.assertCountEqual([each.split("/")[1] for each in victims], expect["victims"])
        if "waiting" in expect:
            self.assertEqual(why["standing"], "Gated" if expect["waiting"] else "OtherScheduler")

    def test_it_reports_what_stock_recorded(self):
        self.server.start("--controllers=scheduler")
        run(
            sys.executable, "-B", CONFORMANCE / "scheduling", "--kubeconfig", self.server.kubeconfig
        )
        events = map(
            json.loads, self.server.muster("log", "pods", "-o", "json").stdout.splitlines()
        )
        created = [each["object"]["metadata"] for each in events if each["type"] == "ADDED"]
        probes = [each for each in created if each["name"].startswith("probe-")]
        files = sorted((CONFORMANCE / "scheduling-cases").glob("*.json"))
        cases = [case for file in files for case in json.loads(file.read_text())]
        for probe, case in zip(probes, cases, strict=True):
            with self.subTest(case["name"]):
                why = self.server.muster_json("why", probe["name"], "-n", probe["namespace"])
                self.check(why, case["expect"])


class WhyTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.server.start("--controllers=scheduler")
        self.server.call("POST", f"{DEFAULT}/serviceaccounts", {"metadata": {"name": "default"}})

    def add_node(self, name, cpu, taints=None):
        status = {"allocatable": {"cpu": cpu, "memory": "8Gi", "pods": "110"}}
        self.server.call("POST", "/api/v1/nodes", {"metadata": {"name": name}, "status": status})
        self.server.call("PATCH", f"/api/v1/nodes/{name}", {"spec": {"taints": taints}}, MERGE)

    def create(self, name, cpu, **spec):
        self.server.call("POST", PODS, pod(name, {"cpu": cpu, "memory": "1Gi"}, **spec))

    def node_of(self, name):
        return eventually(lambda: self.server.call("GET", f"{PODS}/{name}")["spec"].get("nodeName"))

    def place(self, name, cpu, **spec):
        self.create(name, cpu, **spec)
        return self.node_of(name)

    def remove(self, name):
        self.server.call("DELETE", f"{PODS}/{name}?gracePeriodSeconds=0")

    def why(self, *words):
        return self.server.muster("why", *words).stdout

    def test_a_binding_is_told_briefly_and_alike_without_a_server(self):
        self.add_node("big", "8")
        self.add_node("tainted", "64", [{"key": "gpu", "effect": "NoSchedule"}])
        for number in range(60):
            self.add_node(f"node-{number:02}", "4" if number < 20 else "800m")
        self.assertEqual(self.place("web", "1"), "big")
        self.remove("web")
        self.server.call("DELETE", "/api/v1/nodes/big")

        text = self.why("web")
        self.assertLess(len(text.splitlines()), 24)
        self.assertRegex(text, r"^default/web was bound to big at \S+ \(revision \d+\)\.\n")
        self.assertIn("It was deleted by admin", text)
        self.assertIn("21 of 62 nodes fit.", text)
        self.assertRegex(text, r"SCORE +big +node-00 +node-01 +node-02\n")
        self.assertRegex(text, r"\nNodeResourcesFit +87 +81 ")
        self.assertRegex(
            text, r"\n40 +Insufficient cpu +node-\d+, node-\d+, node-\d+ and 37 more\n"
        )
        self.assertRegex(text, r"\n1 +node\(s\) had untolerated taint.* tainted\n")
        for node, answer in {
            "big": "big is the scheduler's choice.",
            "node-07": "node-07 fits, but is 13 points behind big: ",
            "node-30": "node-30 does not fit: Insufficient cpu. It lacks 200m cpu.",
            "typo": "There was no node typo at revision",
        }.items():
            self.assertIn(answer, self.why("web", "--node", node))
            self.assertIn(answer, self.server.muster_json("why", "web", "--node", node)["answer"])

        data = self.server.muster_json("why", "web")
        self.assertEqual((data["node"], len(data["nodes"])), ("big", 62))
        self.server.stop()
        self.assertEqual(self.server.muster_json("why", "web"), data)
        for spelling in "web", "pod/web", "default/web":
            self.assertEqual(self.why(spelling), text)

    def test_a_tie_is_explained(self):
        for name in "a", "b", "c":
            self.add_node(name, "4")
        nothing = {"cpu": "0", "memory": "0"}
        self.server.call("POST", PODS, pod("idle", nothing, nodeName="a"))
        self.assertEqual(self.place("web", "1"), "b")
        self.assertIn("3 tie for the best score", self.why("web"))
        self.assertIn("fewest pods: b has 0, and a has 1.", self.why("web", "--node", "a"))
        self.assertIn("goes to the older, and then to the first", self.why("web", "--node", "c"))

    def test_a_name_that_was_used_again_has_both_lives(self):
        self.add_node("a", "4")
        self.place("web", "1")
        self.remove("web")
        self.add_node("b", "8")
        self.place("web", "1")
        second = self.server.muster_json("why", "web")
        first = self.server.muster_json("why", "web", "--at", second["earlierLife"])
        self.assertEqual((first["node"], second["node"]), ("a", "b"))
        self.assertNotEqual(first["uid"], second["uid"])
        self.assertIn(f"--at {second['earlierLife']} explains that one", self.why("web"))
        before = self.why("web", "--at", first["bound"]["revision"] - 1)
        self.assertIn("is waiting", before)
        self.assertIn("It fits, and the scheduler would choose a", before)
        self.assertIn("bound to b", self.why("web", "--at", "0s"))

    def test_a_waiting_pod_is_told_the_nearest_miss(self):
        self.create("web", "2")
        self.assertIn("The cluster has no nodes.", self.why("web"))
        self.add_node("node-1", "1")
        self.add_node("node-7", "1800m")
        self.assertIn("The nearest miss: node-7 lacks 200m cpu.", self.why("web"))
        self.assertEqual(self.server.muster_json("why", "web")["node"], "")
        self.remove("web")
        self.add_node("late", "8")
        self.server.stop()
        text = self.why("web")
        for part in "was waiting", "deleted by admin", "0 of 2 nodes fit", "node-7 lacks 200m cpu":
            self.assertIn(part, text)

    def test_a_preemption_is_told_from_both_sides(self):
        self.add_node("a", "2")
        self.place("batch", "2")
        self.create("urgent", "1", priorityClassName="system-cluster-critical")
        eventually(
            lambda: "nominatedNodeName" in self.server.call("GET", f"{PODS}/urgent")["status"]
        )
        self.assertIn("It is nominated for a", self.why("urgent"))
        self.remove("batch")
        self.node_of("urgent")
        text = self.why("urgent")
        self.assertIn("To make room on a, the scheduler evicted default/batch", text)
        self.assertNotIn("Derived again", text)
        self.assertIn("It was preempted for default/urgent", self.why("batch"))
        self.assertEqual(self.server.muster_json("why", "urgent")["victims"], ["default/batch"])

    def test_each_member_of_a_gang_has_its_own_victims(self):
        for name in "a", "b":
            self.add_node(name, "2")
            self.create(f"batch-{name}", "2", nodeName=name)
        group = "pod-group.scheduling.sigs.k8s.io"
        for name in "first", "second":
            member = pod(name, {"cpu": "2"}, priorityClassName="system-cluster-critical")
            member["metadata"]["labels"] = {f"{group}/name": "job", f"{group}/min-available": "2"}
            self.server.call("POST", PODS, member)
            if name == "first":
                self.assertIn("No node is chosen: ", self.why(name))
        for name in "batch-a", "batch-b":
            eventually(lambda: "preempted" in self.server.muster_json("why", name))
        for name in "batch-a", "batch-b":
            self.remove(name)
        for name in "first", "second":
            victim = f"default/batch-{self.node_of(name)}"
            self.assertEqual(self.server.muster_json("why", name)["victims"], [victim])
            self.assertNotIn("Derived again", self.why(name))
            self.assertIn(f"It was preempted for default/{name}", self.why(victim))

    def test_what_the_scheduler_did_not_decide_is_said_so(self):
        self.add_node("big", "8")
        self.add_node("small", "2")
        self.create("gated", "1", schedulingGates=[{"name": "example.com/quota"}])
        self.assertIn("held back by the scheduling gate example.com/quota", self.why("gated"))
        self.create("foreign", "1", schedulerName="other")
        self.assertIn("the scheduler other, which is not Muster's", self.why("foreign"))
        binding = {"metadata": {"name": "foreign"}, "target": {"name": "small"}}
        self.server.call("POST", f"{PODS}/foreign/binding", binding)
        self.assertIn("by admin, not by Muster's scheduler", self.why("foreign"))
        self.assertIn("Muster would choose big. small fits, but is", self.why("foreign"))
        self.create("pinned", "2", nodeName="small")
        self.assertIn("was created with nodeName small", self.why("pinned"))
        self.assertIn("small does not fit: Insufficient cpu. It lacks 1 cpu.", self.why("pinned"))

    def test_an_earlier_policy_is_named_and_used(self):
        self.add_node("big", "8")
        self.add_node("small", "2")
        self.place("old", "1")
        before = self.server.muster_json("why", "old")
        self.server.stop()
        policy = self.write("policy.yaml", PACKING)
        self.server.start("--controllers=scheduler", f"--scheduler-config={policy}")
        self.place("new", "1")
        self.assertEqual(self.server.muster_json("why", "old"), before | {"otherPolicy": True})
        self.assertIn("Another scheduler policy than today's", self.why("old"))
        self.assertNotIn("policy", self.why("new"))
        check = self.server.muster_json("replay", "--check")
        self.assertEqual([check[k] for k in ("decisions", "underOtherPolicy")], [2, 1])
        self.assertIn("under an earlier policy", self.server.muster("replay", "--check").stdout)

    def test_mistakes_are_named(self):
        self.create("web", "1")
        for words, status, message in [
            (["nobody"], 1, 'no pod "nobody" in the namespace "default"'),
            (["web", "--at", "1"], 1, "up to revision 1"),
            (["web", "--at", "999999"], 1, "the newest is"),
            (["web", "--at", "tuesday"], 2, "is not a revision"),
            (["a/b/c"], 2, "NAMESPACE/NAME"),
            (["default/web", "-n", "other"], 2, "-n names"),
            ([], 2, "pod is required"),
        ]:
            self.assertIn(message, self.server.muster("why", *words, status=status).stderr)
        self.assertNotIn("\x1b", self.why("web", "--node", "\x1b[2J"))

    def test_only_administrators_may_ask(self):
        self.create("web", "1")
        self.server.kubectl("create", "clusterrolebinding", "ci", "--clusterrole=edit", "--user=ci")
        config = self.write("ci", self.server.muster("kubeconfig", "--user=ci").stdout)
        self.assertIn(
            "forbidden", run(MUSTER, "why", "web", "--kubeconfig", config, status=1).stderr
        )


if __name__ == "__main__":
    unittest.main()
