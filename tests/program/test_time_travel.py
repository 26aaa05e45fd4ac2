"""The read API under /at/WHEN, and who may use it."""

import json
import subprocess
import unittest

from harness import DEFAULT, MERGE, ServerTest, config_map, eventually, kube, pod, widgets

MAPS = f"{DEFAULT}/configmaps"
WIDGETS = "/apis/example.com/v1/namespaces/default/widgets"
DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
TABLE = {"Accept": "application/json;as=Table;v=v1;g=meta.k8s.io"}


class TimeTravelTest(ServerTest):
    def revision(self):
        return self.server.muster_json("status")["revision"]

    def address(self, when):
        return f"--server={self.server.client.server.geturl()}/at/{when}"

    def client_for(self, user):
        text = self.server.muster("kubeconfig", "--user", user).stdout
        client = kube.Client(str(self.write(user, text)))
        self.addCleanup(client.connection.close)
        return client

    def watch(self, path):
        with self.server.client.stream(f"{path}&watch=1&timeoutSeconds=1") as stream:
            return [json.loads(line) for line in stream]

    def test_kubectl_sees_what_was(self):
        self.server.start("--simulate", "--machines=n")
        eventually(lambda: self.server.names(f"{DEFAULT}/serviceaccounts"))
        self.server.call("POST", f"{DEFAULT}/pods", pod("web"))
        self.server.kubectl("wait", "--for=condition=Ready", "pod/web")
        then = self.address(self.revision())
        self.server.kubectl("delete", "pod", "web")
        self.assertRegex(self.server.kubectl(then, "get", "pods"), r"web +1/1 +Running")
        self.assertIn("Successfully assigned", self.server.kubectl(then, "describe", "pod", "web"))
        self.assertIn("FIELDS", self.server.kubectl(then, "explain", "pod.spec"))
        self.assertEqual(self.server.kubectl(then, "auth", "can-i", "list", "pods"), "yes\n")
        command = [*self.server.kubectl_command(), then, "get", "pods", "-w", "--no-headers"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watch:
            try:
                self.assertIn("web", watch.stdout.readline())
            finally:
                watch.kill()

    def test_lists_page_and_select_at_one_revision(self):
        self.server.start("--controllers=none")
        for name in "abc":
            self.server.call("POST", MAPS, {"metadata": {"name": name, "labels": {"n": name}}})
        then = self.revision()
        page = self.server.call("GET", f"/at/0s{MAPS}?limit=2")
        self.server.call("DELETE", f"{MAPS}/c")
        self.server.call("POST", MAPS, config_map("d"))
        token = page["metadata"]["continue"]
        self.assertEqual(self.server.names(f"/at/0s{MAPS}?limit=2&continue={token}"), ["c"])
        self.assertEqual(self.server.names(f"/at/0s{MAPS}"), ["a", "b", "d"])
        self.assertEqual(self.server.names(f"/at/{then}{MAPS}?labelSelector=n!=a"), ["b", "c"])
        self.assertEqual(self.server.names(f"/at/{then - 1}{MAPS}"), ["a", "b"])
        self.server.call("GET", f"/at/{then}{MAPS}/d", status=404)

    def test_a_watch_ends_at_the_moment(self):
        self.server.start("--controllers=none")
        first = self.server.call("POST", MAPS, config_map("a"))["metadata"]["resourceVersion"]
        self.server.call("POST", MAPS, config_map("b"))
        then = self.revision()
        initial = "sendInitialEvents=1&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=1"
        with self.server.client.stream(f"/at/{then}{MAPS}?watch=1&timeoutSeconds=1&{initial}") as s:
            self.server.call("POST", MAPS, config_map("c"))
            events = [json.loads(line) for line in s]
        self.assertEqual([each["type"] for each in events], ["ADDED"] * 2 + ["BOOKMARK"] * 2)
        self.assertEqual(events[-1]["object"]["metadata"]["resourceVersion"], str(then))
        events = self.watch(f"/at/{then}{MAPS}?resourceVersion={first}")
        self.assertEqual([each["object"]["metadata"]["name"] for each in events], ["b"])

    def test_a_kind_is_served_as_it_was_defined(self):
        self.server.start()
        before = self.revision()
        schema = {"type": "object", "properties": {"size": {"type": "integer", "default": 3}}}
        self.server.call("POST", DEFINITIONS, widgets(schema))
        eventually(lambda: self.server.client.request("GET", WIDGETS).status == 200)
        widget = {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}}
        self.server.call("POST", WIDGETS, widget)
        then = self.revision()
        self.server.kubectl("delete", "crd", "widgets.example.com")
        shown = self.server.kubectl(self.address(then), "get", "wd", "w", "-o", "jsonpath={.size}")
        self.assertEqual(shown, "3")
        self.assertEqual(self.server.muster_json("get", "wd/w", "--at", then)["size"], 3)
        self.server.call("GET", f"/at/{then}/openapi/v3/apis/example.com/v1")
        self.server.call("GET", f"/at/{before}{WIDGETS}", status=404)

    def test_writes_and_moments_out_of_range_are_refused(self):
        self.server.start("--controllers=none")
        self.server.call("POST", MAPS, config_map("a"))
        newest = self.revision()
        token = f"{DEFAULT}/serviceaccounts/default/token"
        for method, path in ("POST", MAPS), ("DELETE", f"{MAPS}/a"), ("POST", token):
            self.server.call(method, f"/at/0s{path}", {"metadata": {"name": "b"}}, status=405)
        for path in "/muster/v1/log", "/metrics", "/at/1/api":
            self.server.call("GET", f"/at/0s{path}", status=404)
        for when in newest + 1, "2999-01-01T00:00:00Z", "1d":
            message = self.server.call("GET", f"/at/{when}{MAPS}", status=400)["message"]
            self.assertRegex(message, f"from revision 1 at .* to revision {newest} at")
        self.server.call("GET", f"/at/yesterday{MAPS}", status=400)
        command = [*self.server.kubectl_command(), self.address("1d"), "get", "pods"]
        self.assertIn(
            "history runs", subprocess.run(command, capture_output=True, text=True).stderr
        )
        self.assertEqual(self.revision(), newest)

    def test_no_value_of_a_secret_appears(self):
        self.server.start("--controllers=none")
        start = self.revision()
        secret = {"apiVersion": "v1", "kind": "Secret", "stringData": {"k": "open-sesame"}}
        secret["metadata"] = {"name": "s", "labels": {"a": "b"}}
        self.server.kubectl("apply", "-f", "-", input=json.dumps(secret))
        self.server.call("GET", f"/at/0s{DEFAULT}/secrets")
        self.server.call("PATCH", f"{DEFAULT}/secrets/s", {"metadata": {"labels": None}}, MERGE)
        path = f"/at/{self.revision()}{DEFAULT}/secrets"
        views = [
            self.server.call("GET", path),
            self.server.call("GET", f"{path}/s"),
            self.server.call("GET", f"{path}?includeObject=Object", headers=TABLE),
            self.watch(f"{path}?resourceVersion=0"),
            self.watch(f"{path}?resourceVersion={start}&labelSelector=a"),
            *(
                self.server.muster(*words, "-o", "json").stdout.replace('"', "'")
                for words in (["history", "secret/s"], ["diff", start + 1], ["export"])
            ),
        ]
        for view in map(str, views):
            self.assertRegex(view, "'k': ?''")
            self.assertNotRegex(view, "open-sesame|b3Blbi1zZXNhbWU")

    def test_the_past_needs_todays_right_and_a_grant(self):
        self.server.start()
        kubectl, client = self.server.kubectl, self.client_for("ci")
        self.server.call("POST", MAPS, config_map("a"))
        query = "kind=cm&namespace=default"

        def statuses():
            paths = f"/at/{then}{MAPS}", f"/muster/v1/history?{query}&name=a"
            paths += f"/muster/v1/log?{query}", f"/muster/v1/diff?{query}&from=1"
            return {client.request("GET", path).status for path in paths}

        kubectl("create", "clusterrole", "all", "--verb=get,list,watch", "--resource=*.*")
        kubectl("create", "clusterrole", "paths", "--verb=*", "--non-resource-url=*")
        for role in "all", "paths":
            kubectl("create", "clusterrolebinding", role, f"--clusterrole={role}", "--user=ci")
        then = self.revision()
        self.assertEqual(statuses(), {403})
        self.assertEqual(client.request("GET", f"/at/{then}/api").status, 403)
        kubectl("create", "clusterrolebinding", "h", "--clusterrole=muster:history", "--user=ci")
        self.assertEqual(statuses(), {200})
        self.assertEqual(client.request("GET", "/muster/v1/log").status, 200)
        kubectl("delete", "clusterrolebinding", "all", "paths")
        self.assertEqual(statuses(), {403})
        spec = {"resourceAttributes": {"verb": "list", "resource": "configmaps"}}
        review = client.request("POST", f"/at/{then}{REVIEWS}", {"spec": spec})
        self.assertFalse(review.json["status"]["allowed"])
        kubectl("create", "rolebinding", "v", "--clusterrole=view", "--user=ci")
        eventually(lambda: statuses() == {200})
        for query in "", "kind=cm", "kind=secrets&namespace=default", "namespace=default":
            self.assertEqual(client.request("GET", f"/muster/v1/log?{query}").status, 403)
        self.assertEqual(client.request("GET", f"/at/{then}{DEFAULT}/secrets").status, 403)


if __name__ == "__main__":
    unittest.main()
