"""Aggregated API servers on loopback. With STOCK=1 the same tests run on stock Kubernetes."""

import json
import time
import unittest
import urllib.parse
from concurrent.futures import ThreadPoolExecutor

from extension_harness import ON_STOCK, ExtensionTest, muster_only
from harness import MERGE, config_map, eventually

API_SERVICES = "/apis/apiregistration.k8s.io/v1/apiservices"
TRUST = "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication"
AGGREGATED = {"Accept": "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"}


class AggregationTest(ExtensionTest):
    version, plural, kind, is_namespaced = "v1", "gadgets", "Gadget", True

    def setUp(self):
        super().setUp()
        self.group = f"{self.namespace}.example.com"
        self.seen, self.is_down = [], False
        eventually(lambda: self.request("GET", TRUST).status == 200)
        self.trust = self.call("GET", TRUST)["data"]
        self.backend = self.serve(self.answer, client_ca=self.trust["requestheader-client-ca-file"])

    @property
    def root(self):
        return f"/apis/{self.group}/{self.version}"

    @property
    def gadgets(self):
        return f"{self.root}/namespaces/{self.namespace}/gadgets"

    @property
    def api_service(self):
        return f"{API_SERVICES}/{self.version}.{self.group}"

    def answer(self, call):
        path = call.path.partition("?")[0]
        if self.is_down:
            return 503, {}
        if path == self.root:
            resource = {"name": self.plural, "singularName": "", "kind": self.kind}
            # Stock's controllers would take an interest in what can be watched or deleted.
            resource |= {"namespaced": self.is_namespaced, "verbs": ["get", "list"]}
            head = {"apiVersion": "v1", "kind": "APIResourceList"}
            return 200, head | {
                "groupVersion": f"{self.group}/{self.version}",
                "resources": [resource],
            }
        if not path.startswith(self.root):
            return 404, {}
        self.seen.append(call)
        return self.respond(call)

    def respond(self, call):
        head = {"apiVersion": f"{self.group}/{self.version}", "kind": self.kind}
        return 200, head | {
            "kind": f"{self.kind}List",
            "items": [head | {"metadata": {"name": "a"}}],
        }

    def register(self, **changes):
        spec = {"group": self.group, "version": self.version, "caBundle": self.backend.ca_bundle}
        spec |= {"groupPriorityMinimum": 100, "versionPriority": 100}
        spec["service"] = changes.get("service") or self.service(self.backend.port)
        name = f"{self.version}.{self.group}"
        self.create(API_SERVICES, {"metadata": {"name": name}, "spec": spec | changes})

    def await_condition(self, status, reason):
        def found():
            conditions = self.call("GET", self.api_service)["status"].get("conditions", [])
            return [(each["type"], each["status"], each["reason"]) for each in conditions]

        # Stock looks again only every 30 s.
        eventually(lambda: found() == [("Available", status, reason)], 90 if ON_STOCK else 20)

    def await_status(self, path, status, headers=None):
        eventually(lambda: self.request("GET", path, headers=headers).status == status)

    def install(self, **changes):
        self.register(**changes)
        self.await_condition("True", "Passed")
        self.await_status(self.root, 200)

    def discovered(self):
        """The group's versions in the aggregated discovery document."""
        groups = self.call("GET", "/apis", headers=AGGREGATED)["items"]
        return [
            v for each in groups if each["metadata"]["name"] == self.group for v in each["versions"]
        ]


class AvailabilityTest(AggregationTest):
    def test_discovery_has_the_group_for_as_long_as_it_is_registered(self):
        def listed():
            return [
                each for each in self.call("GET", "/apis")["groups"] if each["name"] == self.group
            ]

        self.install()
        version = {"groupVersion": f"{self.group}/v1", "version": "v1"}
        group = {"name": self.group, "versions": [version], "preferredVersion": version}
        self.assertEqual(listed(), [group])
        head = {"apiVersion": "v1", "kind": "APIGroup"}
        self.assertEqual(self.call("GET", f"/apis/{self.group}"), head | group)
        self.assertEqual(self.call("GET", self.root)["resources"][0]["name"], "gadgets")
        self.assertEqual(self.request("GET", f"/apis/{self.group}/v2").status, 404)
        self.call("DELETE", self.api_service)
        self.await_status(self.root, 404)
        eventually(lambda: not listed())

    def test_kubectl_finds_the_resources(self):
        self.install()
        eventually(lambda: self.group in self.server.kubectl("api-versions"))
        if ON_STOCK:
            eventually(lambda: any(each.get("resources") for each in self.discovered()))
        found = self.server.kubectl(
            "get", f"gadgets.{self.group}", "-n", self.namespace, "-o", "name"
        )
        self.assertEqual(found, f"gadget.{self.group}/a\n")
        row = self.server.kubectl("get", "apiservice", f"v1.{self.group}", "--no-headers").split()
        self.assertEqual(row[1:3], [f"{self.namespace}/backend", "True"])

    def test_it_becomes_available_when_its_service_appears(self):
        port = self.backend.port
        self.register(service={"namespace": self.namespace, "name": "backend", "port": port})
        self.await_condition("False", "ServiceNotFound")
        self.await_status(self.gadgets, 503)
        self.service(port)
        self.await_condition("True", "Passed")
        self.await_status(self.gadgets, 200)

    def test_a_service_without_endpoints(self):
        service = {"metadata": {"name": "empty"}, "spec": {"ports": [{"port": 443}]}}
        self.call("POST", f"{self.core}/services", service)
        self.register(service={"namespace": self.namespace, "name": "empty"})
        self.await_condition("False", "EndpointsNotFound")
        self.await_status(self.gadgets, 503)

    def test_a_server_that_fails_its_check_is_sent_no_requests_until_it_recovers(self):
        self.is_down = True
        self.register()
        self.await_condition("False", "FailedDiscoveryCheck")
        self.await_status(self.gadgets, 503)
        self.is_down = False
        self.await_condition("True", "Passed")
        self.await_status(self.gadgets, 200)

    def test_a_server_that_has_gone_gives_503(self):
        self.install()
        self.backend.__exit__()
        self.backend.answer = None  # Which also breaks the connections that are still open.
        self.assertEqual(self.request("GET", self.gadgets).status, 503)
        self.call("PATCH", self.api_service, {"spec": {"versionPriority": 99}}, MERGE)
        self.await_condition("False", "FailedDiscoveryCheck")
        self.assertEqual(self.request("GET", self.gadgets).status, 503)
        self.server.kubectl("get", "namespaces")

    def test_an_untrusted_server_is_sent_no_requests(self):
        self.register(caBundle=self.serve(self.answer).ca_bundle)
        eventually(lambda: self.call("GET", self.api_service)["status"].get("conditions"))
        self.await_status(self.gadgets, 503)
        self.assertEqual(self.seen, [])
        spec = {"caBundle": None, "insecureSkipTLSVerify": True}
        self.call("PATCH", self.api_service, {"spec": spec}, MERGE)
        self.await_status(self.gadgets, 200)


class ProxyTest(AggregationTest):
    def identity(self):
        """Who made the last call, read as an aggregated server does: by the ConfigMap's rules."""
        call = self.seen[-1]
        rules = {
            key: json.loads(self.trust[f"requestheader-{key}"])
            for key in (
                "allowed-names",
                "username-headers",
                "group-headers",
                "extra-headers-prefix",
            )
        }
        # The handshake has checked the certificate against the ConfigMap's authority.
        subject = dict(pair for part in call.peer["subject"] for pair in part)
        self.assertIn(subject["commonName"], rules["allowed-names"])
        self.assertNotIn("Authorization", call.headers)
        (username,) = call.headers.get_all(rules["username-headers"][0])
        prefix, extra = rules["extra-headers-prefix"][0].lower(), {}
        for name, value in call.headers.items():
            if name.lower().startswith(prefix):
                key = urllib.parse.unquote(name.lower().removeprefix(prefix))
                extra.setdefault(key, []).append(value)
        user = {"username": username, "groups": call.headers.get_all(rules["group-headers"][0])}
        return user | ({"extra": extra} if extra else {})

    def account(self, **rule):
        """The headers of a service account that has one right in the test's namespace."""
        rbac = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{self.namespace}"
        named = {"metadata": {"name": "reader"}}
        self.call("POST", f"{rbac}/roles", named | {"rules": [{"apiGroups": [self.group]} | rule]})
        binding = {"roleRef": {"kind": "Role", "name": "reader"}}
        binding["subjects"] = [{"kind": "ServiceAccount", "name": "default"}]
        self.call("POST", f"{rbac}/rolebindings", named | binding)
        token = self.call("POST", f"{self.core}/serviceaccounts/default/token", {"spec": {}})
        return {"Authorization": f"Bearer {token['status']['token']}"}

    def test_requests_and_answers_pass_unchanged(self):
        self.install()
        self.respond = lambda call: (418, {"echo": call.body})
        for method, rest, body in [
            ("GET", "?labelSelector=a%3Db&limit=1", None),
            ("POST", "?dryRun=All", {"any": "x" * 200_000}),
            ("PUT", "/a/status", {"any": 1}),
            ("PATCH", "/a", [1]),
            ("DELETE", "/a", None),
        ]:
            answer = self.call(method, self.gadgets + rest, body, {"X-Own": "kept"}, status=418)
            self.assertEqual(answer, {"echo": body})
            call = self.seen.pop()
            self.assertEqual((call.method, call.path), (method, self.gadgets + rest))
            self.assertEqual(call.headers["X-Own"], "kept")

    def test_the_caller_is_named_whatever_headers_it_sends(self):
        self.install()
        caller = self.caller()
        caller.pop("uid", None)
        forged = {"X-Remote-User": "eve", "x-remote-group": "forged", "X-Remote-Uid": "forged"}
        for headers in {}, forged | {"X-Remote-Extra-Scopes": "forged"}:
            self.call("GET", self.gadgets, headers=headers)
            self.assertEqual(self.identity(), caller)
            self.assertNotIn("forged", self.seen[-1].headers.values())

    def test_an_impersonated_user_is_named_instead(self):
        self.install()
        headers = {"Impersonate-User": "ann", "Impersonate-Group": "system:masters"}
        self.call(
            "GET", self.gadgets, headers=headers | {"Impersonate-Extra-example.com%2fteam": "a"}
        )
        user = {"username": "ann", "groups": ["system:masters", "system:authenticated"]}
        self.assertEqual(self.identity(), user | {"extra": {"example.com/team": ["a"]}})
        self.assertNotIn("Impersonate-User", self.seen[-1].headers)

    def test_roles_decide_what_is_passed_on(self):
        self.install()
        headers = self.account(resources=["gadgets"], verbs=["get"], resourceNames=["a"])
        stranger = self.connect(credentials=False)
        eventually(
            lambda: stranger.request("GET", f"{self.gadgets}/a", headers=headers).status == 200
        )
        self.assertEqual(
            self.identity()["username"], f"system:serviceaccount:{self.namespace}:default"
        )
        self.assertEqual(stranger.request("GET", self.root, headers=headers).status, 200)
        self.seen.clear()
        for method, path in [
            ("GET", self.gadgets),
            ("GET", f"{self.gadgets}?watch=1"),
            ("GET", f"{self.gadgets}/b"),
            ("GET", f"{self.gadgets}/a/status"),
            ("GET", f"{self.root}/namespaces/default/gadgets/a"),
            ("DELETE", f"{self.gadgets}/a"),
        ]:
            self.assertEqual(stranger.request(method, path, headers=headers).status, 403, path)
        forged = {"X-Remote-User": "eve", "X-Remote-Group": "system:masters"}
        self.assertEqual(
            stranger.request("GET", self.gadgets, headers=headers | forged).status, 403
        )
        self.assertIn(stranger.request("GET", self.gadgets, headers=forged).status, (401, 403))
        self.assertEqual(self.seen, [])

    def test_a_hanging_server_delays_nothing_else(self):
        self.install()
        self.respond = lambda _: (200, self.released.wait(60))
        with ThreadPoolExecutor() as pool:
            held = pool.submit(self.connect().request, "GET", self.gadgets)
            eventually(lambda: self.seen)
            self.call("POST", f"{self.core}/configmaps", config_map("a"))
            self.call("GET", "/apis")
            self.assertFalse(held.done())
            self.released.set()
        self.assertEqual(held.result().status, 200)

    @muster_only
    def test_the_past_is_not_passed_on(self):
        self.install()
        self.call("GET", f"/at/0s{self.gadgets}", status=404)
        self.assertEqual(self.seen, [])

    @muster_only
    def test_sigterm_ends_the_server_while_the_other_hangs(self):
        self.install()
        held = []
        self.backend.answer = lambda call: held.append(call.path) or (200, self.released.wait(60))
        with ThreadPoolExecutor() as pool:
            pool.submit(self.connect().request, "GET", self.gadgets)
            eventually(lambda: self.gadgets in held)
            began = time.monotonic()
            self.server.stop()
            self.assertLess(time.monotonic() - began, 10)


class MetricsTest(AggregationTest):
    version, plural, kind, is_namespaced = "v1beta1", "nodes", "NodeMetrics", False

    def respond(self, call):
        item = {"metadata": {"name": "n"}, "timestamp": "2025-01-01T00:00:00Z", "window": "15s"}
        item["usage"] = {"cpu": "1500m", "memory": "1Gi"}
        return 200, {
            "apiVersion": "metrics.k8s.io/v1beta1",
            "kind": "NodeMetricsList",
            "items": [item],
        }

    def test_a_metrics_server_takes_over_kubectl_top(self):
        self.group = "metrics.k8s.io"
        status = {"capacity": {"cpu": "3", "memory": "4Gi"}}
        self.create("/api/v1/nodes", {"metadata": {"name": "n"}, "status": status})
        self.install()
        if ON_STOCK:
            eventually(lambda: any(each.get("resources") for each in self.discovered()))
        row = self.server.kubectl("top", "nodes", "--no-headers").split()
        self.assertEqual(row, ["n", "1500m", "50%", "1024Mi", "25%"])
        names = [each["name"] for each in self.call("GET", "/apis")["groups"]]
        self.assertEqual(names.count(self.group), 1)

    @muster_only
    def test_musters_own_metrics_come_back(self):
        self.group = "metrics.k8s.io"
        own = self.call("GET", self.root)
        self.install()
        self.assertNotEqual(self.call("GET", self.root), own)
        self.call("DELETE", self.api_service)
        self.assertEqual(self.call("GET", self.root), own)


if __name__ == "__main__":
    unittest.main()
