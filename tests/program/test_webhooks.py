"""Admission webhooks, served on loopback. With STOCK=1 the same tests run on stock Kubernetes."""

import base64
import json
import socket
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from extension_harness import SERIALS, ExtensionTest, muster_only
from harness import DEFAULT, MERGE, config_map, deployment, eventually, pod

REGISTRATION = "/apis/admissionregistration.k8s.io/v1"
MUTATING = f"{REGISTRATION}/mutatingwebhookconfigurations"
VALIDATING = f"{REGISTRATION}/validatingwebhookconfigurations"
BOTH = (MUTATING, VALIDATING)


def allow(_):
    return {"allowed": True}


def deny(**status):
    return lambda _: {"allowed": False, "status": status}


def patched(*operations):
    patch = base64.b64encode(json.dumps(operations).encode()).decode()
    return {"allowed": True, "patchType": "JSONPatch", "patch": patch}


def add(path, value):
    return lambda _: patched({"op": "add", "path": path, "value": value})


def append(letter):
    """Leaves a trail in a ConfigMap, which shows who was called and in what order."""
    return lambda request: add("/data/trail", request["object"]["data"]["trail"] + letter)(request)


def labelled(name, **labels):
    return {"metadata": {"name": name, "labels": labels}}


def rule(*resources, operations=("CREATE",), group="", version="*", **more):
    names = {"apiGroups": [group], "apiVersions": [version], "resources": resources}
    return names | {"operations": operations} | more


class WebhookTest(ExtensionTest):
    def setUp(self):
        super().setUp()
        self.maps, self.pods = f"{self.core}/configmaps", f"{self.core}/pods"
        self.apps = f"/apis/apps/v1/namespaces/{self.namespace}"
        self.handlers, self.seen = {}, {}
        self.backend = self.serve(self.answer)
        eventually(lambda: self.server.names(self.maps))  # Or a webhook might see kube-root-ca.crt.

    def answer(self, call):
        name, request = call.path[1:].partition("?")[0], call.body["request"]
        self.seen[name].append(request)
        response = self.handlers[name](request)
        if isinstance(response, tuple):
            return response
        review = {"apiVersion": call.body["apiVersion"], "kind": "AdmissionReview"}
        return 200, review | {"response": {"uid": request["uid"]} | response}

    def hook(self, name, handler, *rules, **more):
        """A webhook for the test's namespace; by default, for new ConfigMaps.

        `handler(request)` returns a response, or else an HTTP status and a whole body.
        """
        self.handlers[name], self.seen[name] = handler, []
        url = f"https://127.0.0.1:{self.backend.port}/{name}"
        return {
            "name": f"{name}.example.com",
            "clientConfig": {"url": url, "caBundle": self.backend.ca_bundle},
            "rules": rules or [rule("configmaps")],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self.namespace}},
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        } | more

    def install(self, path, *hooks, name=None):
        """Returns the configuration's path once it is in force, which on stock takes a moment."""
        probe = f"probe-{next(SERIALS)}"
        selector = {"matchLabels": {"probe": probe}}
        sentinel = self.hook(probe, allow, namespaceSelector={}, objectSelector=selector)
        self.create(path, {"metadata": {"name": name or probe}, "webhooks": [sentinel, *hooks]})

        def is_called():
            self.request("POST", f"{DEFAULT}/configmaps?dryRun=All", labelled(probe, probe=probe))
            return self.seen[probe]

        eventually(is_called)
        return f"{path}/{name or probe}"

    def only(self, label):
        return {"objectSelector": {"matchLabels": {"case": label}}}

    def names_seen(self, hook):
        return [request["name"] for request in self.seen[hook]]

    def hang(self, request):
        self.released.wait(60)
        return allow(request)

    def dead_address(self):
        """A client configuration for a port that is held, but refuses connections."""
        held = self.enterContext(socket.socket())
        held.bind(("127.0.0.1", 0))
        return {"url": f"https://127.0.0.1:{held.getsockname()[1]}/"}

    def assert_call_fails(self, name, body):
        status = self.call("POST", self.maps, body, status=500)
        self.assertEqual(status["reason"], "InternalError")
        self.assertIn(f'failed calling webhook "{name}.example.com"', status["message"])
        self.call("GET", f"{self.maps}/{body['metadata']['name']}", status=404)
        return status["message"]


class MutationTest(WebhookTest):
    def trail(self):
        return self.call("POST", self.maps, config_map("a", trail=""))["data"]["trail"]

    def test_a_patch_is_applied_and_stored(self):
        patch = patched(
            {"op": "test", "path": "/data/kept", "value": "1"},
            {"op": "remove", "path": "/data/gone"},
            {"op": "copy", "from": "/data/kept", "path": "/data/copy"},
            {"op": "add", "path": "/metadata/labels", "value": {}},
            {"op": "add", "path": "/metadata/labels/example.com~1seen", "value": "yes"},
        )
        self.install(MUTATING, self.hook("edit", lambda _: patch))
        created = self.call("POST", self.maps, config_map("a", kept="1", gone="2"))
        self.assertEqual(created["data"], {"kept": "1", "copy": "1"})
        self.assertEqual(created["metadata"]["labels"], {"example.com/seen": "yes"})
        self.assertEqual(self.call("GET", f"{self.maps}/a"), created)
        self.assertEqual(self.names_seen("edit"), ["a"])

    def test_order_is_by_configuration_name_and_then_by_position(self):
        self.install(MUTATING, self.hook("c", append("c")), name="second")
        hooks = self.hook("z", append("z")), self.hook("a", append("a"))
        self.install(MUTATING, *hooks, name="first")
        self.install(VALIDATING, self.hook("check", allow))
        self.assertEqual(self.trail(), "zac")
        self.assertEqual(
            [each["object"]["data"] for each in self.seen["check"]], [{"trail": "zac"}]
        )

    def test_a_webhook_that_asks_is_called_once_more_after_a_later_change(self):
        again = self.hook("a", append("a"), reinvocationPolicy="IfNeeded")
        self.install(MUTATING, again, self.hook("b", append("b")))
        self.assertEqual(self.trail(), "aba")

    def test_no_webhook_is_called_again_for_its_own_change(self):
        again = self.hook("a", append("a"), reinvocationPolicy="IfNeeded")
        self.install(MUTATING, again, self.hook("b", allow))
        self.assertEqual(self.trail(), "a")

    def test_defaults_are_set_before_and_after(self):
        inject = add("/spec/containers/-", {"name": "side", "image": "side:1"})
        hooks = self.hook("inject", inject, rule("pods")), self.hook("next", allow, rule("pods"))
        self.install(MUTATING, *hooks)
        created = self.call("POST", self.pods, pod("a"))
        before, after = (self.seen[name][0]["object"] for name in ("inject", "next"))
        self.assertEqual(before["spec"]["restartPolicy"], "Always")
        self.assertEqual(before["spec"]["serviceAccountName"], "default")
        for each in after, created:
            self.assertEqual(each["spec"]["containers"][1]["imagePullPolicy"], "IfNotPresent")
        # The built-in plugins have run again, so the new container has the account's token.
        first, side = created["spec"]["containers"]
        self.assertEqual(side.get("volumeMounts"), first["volumeMounts"])

    def test_the_result_is_validated(self):
        self.install(MUTATING, self.hook("spoil", add("/data", {"bad key": ""})))
        self.install(VALIDATING, self.hook("check", allow))
        self.assertIn(
            "bad key", self.call("POST", self.maps, config_map("a"), status=422)["message"]
        )
        self.assertEqual(self.seen["check"], [])

    def test_a_patch_that_does_not_apply_fails_whatever_the_policy(self):
        patch = patched({"op": "remove", "path": "/data/missing"})
        self.install(MUTATING, self.hook("edit", lambda _: patch, failurePolicy="Ignore"))
        self.call("POST", self.maps, config_map("a", k="v"), status=500)
        self.call("GET", f"{self.maps}/a", status=404)

    def test_a_name_is_generated_between_mutation_and_validation(self):
        self.install(MUTATING, self.hook("edit", allow))
        self.install(VALIDATING, self.hook("check", allow))
        created = self.call("POST", self.maps, {"metadata": {"generateName": "a-"}})["metadata"]
        (early,), (late,) = self.seen["edit"], self.seen["check"]
        self.assertNotIn("name", early)
        self.assertFalse({"name", "uid"} & set(early["object"]["metadata"]))
        self.assertEqual(late["name"], created["name"])
        for key in "name", "uid", "creationTimestamp":
            self.assertEqual(late["object"]["metadata"][key], created[key])

    def test_every_way_to_update_is_mutated(self):
        self.install(
            MUTATING, self.hook("u", append("u"), rule("configmaps", operations=["UPDATE"]))
        )
        self.assertEqual(self.trail(), "")
        for method, query, media, body in [
            ("PUT", "", "json", config_map("a", trail="1")),
            ("PATCH", "", "merge-patch+json", {"data": {"trail": "2"}}),
            ("PATCH", "", "strategic-merge-patch+json", {"data": {"trail": "3"}}),
            ("PATCH", "?fieldManager=m&force=true", "apply-patch+yaml", config_map("a", trail="4")),
        ]:
            headers = {"Content-Type": f"application/{media}"}
            stored = self.call(method, f"{self.maps}/a{query}", body, headers)
            self.assertEqual(stored["data"]["trail"], body["data"]["trail"] + "u", media)

    def test_a_write_made_while_a_patch_is_with_the_webhook_is_kept(self):
        def hang_if_slow(request):
            return (self.hang if "slow" in request["object"]["data"] else allow)(request)

        self.call("POST", self.maps, config_map("a", k="v"))
        self.install(
            MUTATING, self.hook("u", hang_if_slow, rule("configmaps", operations=["UPDATE"]))
        )
        path, other = f"{self.maps}/a", self.connect()
        with ThreadPoolExecutor() as pool:
            slow = pool.submit(other.request, "PATCH", path, {"data": {"slow": "1"}}, MERGE)
            eventually(lambda: self.seen["u"])
            self.call("PATCH", path, {"data": {"quick": "1"}}, MERGE)
            self.released.set()
        self.assertEqual(slow.result().json["data"], {"k": "v", "slow": "1", "quick": "1"})
        self.assertEqual(self.seen["u"][-1]["object"]["data"], slow.result().json["data"])

    def test_a_webhook_may_itself_write_to_the_cluster(self):
        other = self.connect()

        def note(request):
            reply = other.request("POST", f"{self.core}/secrets", labelled(request["name"]))
            return {"allowed": reply.status == 201}

        self.install(MUTATING, self.hook("note", note, sideEffects="NoneOnDryRun"))
        self.call("POST", self.maps, config_map("a"))
        self.call("GET", f"{self.core}/secrets/a")


class ReviewTest(WebhookTest):
    """What a webhook is told. Both sorts are told the same, as far as these tests look."""

    def observe(self, *resources, **more):
        more.setdefault("operations", ["*"])
        self.install(MUTATING, self.hook("edit", allow, rule(*resources, **more)))
        self.install(VALIDATING, self.hook("check", allow, rule(*resources, **more)))

    def take(self, operation, resource, kind, subresource=None):
        """Returns the one review that each webhook has had since the last time."""
        requests = []
        for name in "edit", "check":
            self.assertEqual(len(self.seen[name]), 1, f"{name}: {self.seen[name]}")
            request = self.seen[name].pop()
            wanted = {"operation": operation, "name": "a", "namespace": self.namespace}
            wanted |= {"subResource": subresource, "requestSubResource": subresource}
            wanted["dryRun"] = False
            for keys, part, text in [
                (("resource", "requestResource"), "resource", resource),
                (("kind", "requestKind"), "kind", kind),
            ]:
                wanted |= dict.fromkeys(
                    keys, dict(zip(("group", "version", part), text.split("/")))
                )
            self.assertEqual({key: request.get(key) for key in wanted}, wanted, name)
            requests.append(request)
        return requests

    def test_create_update_and_delete(self):
        self.observe("configmaps")
        caller, names = self.caller(), ("/v1/configmaps", "/v1/ConfigMap")
        created = self.call("POST", f"{self.maps}?fieldManager=me", config_map("a", k="1"))
        for request in self.take("CREATE", *names):
            self.assertEqual(request["userInfo"], caller)
            self.assertIsNone(request["oldObject"])
            self.assertEqual(request["object"]["kind"], "ConfigMap")
            self.assertEqual(request["object"]["metadata"]["namespace"], self.namespace)
            self.assertEqual(request["object"]["data"], {"k": "1"})
            options = {"apiVersion": "meta.k8s.io/v1", "kind": "CreateOptions"}
            self.assertEqual(request["options"], options | {"fieldManager": "me"})

        updated = self.call("PATCH", f"{self.maps}/a", {"data": {"k": "2"}}, MERGE)
        for request in self.take("UPDATE", *names):
            self.assertEqual(request["oldObject"], created)
            self.assertEqual(request["object"]["data"], {"k": "2"})
            self.assertEqual(request["options"]["kind"], "UpdateOptions")

        self.call("DELETE", f"{self.maps}/a", {"propagationPolicy": "Background"})
        for request in self.take("DELETE", *names):
            self.assertIsNone(request["object"])
            self.assertEqual(request["oldObject"], updated)
            self.assertEqual(request["options"]["kind"], "DeleteOptions")
            self.assertEqual(request["options"]["propagationPolicy"], "Background")

    def test_each_object_of_a_deleted_collection(self):
        for name in "ab":
            self.call("POST", self.maps, labelled(name, doomed="yes"))
        self.observe("configmaps")
        self.call("DELETE", f"{self.maps}?labelSelector=doomed")
        for name in "edit", "check":
            names = [request["oldObject"]["metadata"]["name"] for request in self.seen[name]]
            self.assertEqual(sorted(names), ["a", "b"])

    def test_an_impersonated_user(self):
        self.observe("configmaps")
        headers = {"Impersonate-User": "ann", "Impersonate-Group": "system:masters"}
        self.call("POST", self.maps, config_map("a"), headers)
        for request in self.take("CREATE", "/v1/configmaps", "/v1/ConfigMap"):
            groups = ["system:masters", "system:authenticated"]
            self.assertEqual(request["userInfo"], {"username": "ann", "groups": groups})

    def create_pod(self):
        """No scheduler takes this pod, so only the test writes to it."""
        self.call("POST", self.pods, pod("a", schedulerName="nobody"))

    def test_status(self):
        self.observe("pods/status")
        self.create_pod()
        self.call("PATCH", f"{self.pods}/a/status", {"status": {"message": "hello"}}, MERGE)
        for request in self.take("UPDATE", "/v1/pods", "/v1/Pod", "status"):
            self.assertEqual(request["object"]["status"]["message"], "hello")
            self.assertNotIn("message", request["oldObject"]["status"])

    def test_scale(self):
        self.observe("deployments/scale", group="apps")
        self.call("POST", f"{self.apps}/deployments", deployment("a", 0))
        path = f"{self.apps}/deployments/a"
        # A controller's write in between would have the patch reviewed twice.
        eventually(lambda: b"NewReplicaSetAvailable" in self.request("GET", path).raw)
        self.call("PATCH", f"{path}/scale", {"spec": {"replicas": 2}}, MERGE)
        for request in self.take("UPDATE", "apps/v1/deployments", "autoscaling/v1/Scale", "scale"):
            self.assertEqual(request["object"]["kind"], "Scale")
            self.assertEqual(request["object"]["spec"], {"replicas": 2})
            self.assertEqual(request["oldObject"]["spec"].get("replicas", 0), 0)
        cap = self.hook(
            "cap", add("/spec/replicas", 3), rule("*/scale", group="apps", operations=["*"])
        )
        self.install(MUTATING, cap)
        self.call("PATCH", f"{path}/scale", {"spec": {"replicas": 9}}, MERGE)
        self.assertEqual(self.call("GET", path)["spec"]["replicas"], 3)

    def test_eviction(self):
        self.create_pod()
        self.observe("pods", "pods/eviction")
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "a"}}
        self.call("POST", f"{self.pods}/a/eviction", eviction)
        for request in self.take("CREATE", "/v1/pods", "policy/v1/Eviction", "eviction"):
            self.assertEqual(request["object"]["kind"], "Eviction")
        self.call("GET", f"{self.pods}/a", status=404)

    def test_binding(self):
        self.create_pod()
        self.observe("pods", "pods/binding", operations=["CREATE", "UPDATE"])
        binding = {"metadata": {"name": "a"}, "target": {"kind": "Node", "name": "n"}}
        self.call("POST", f"{self.pods}/a/binding", binding)
        for request in self.take("CREATE", "/v1/pods", "/v1/Binding", "binding"):
            self.assertEqual(request["object"]["target"], binding["target"])

    def test_exec(self):
        self.create_pod()
        self.observe("pods/exec", operations=["CONNECT"])
        path = f"{self.pods}/a/exec?command=ls&command=-l&container=c&stdout=true"
        self.call("POST", path, status=400)  # It is admitted, but the pod has no node.
        for request in self.take("CONNECT", "/v1/pods", "/v1/PodExecOptions", "exec"):
            options = {"command": ["ls", "-l"], "container": "c", "stdout": True}
            self.assertEqual(
                request["object"], {"apiVersion": "v1", "kind": "PodExecOptions"} | options
            )
        refuse = deny(code=403, message="no shells")
        self.install(VALIDATING, self.hook("no", refuse, rule("pods/*", operations=["CONNECT"])))
        for method in "GET", "POST":
            self.assertIn("no shells", self.call(method, path, status=403)["message"])

    def test_a_dry_run_is_announced_and_stores_nothing(self):
        self.install(MUTATING, self.hook("edit", append("e"), sideEffects="NoneOnDryRun"))
        self.install(VALIDATING, self.hook("check", allow))
        created = self.call("POST", f"{self.maps}?dryRun=All", config_map("a", trail=""))
        self.assertEqual(created["data"], {"trail": "e"})
        self.call("GET", f"{self.maps}/a", status=404)
        for (request,) in self.seen["edit"], self.seen["check"]:
            self.assertTrue(request["dryRun"])
            self.assertEqual(request["options"]["dryRun"], ["All"])


class VerdictTest(WebhookTest):
    def test_a_denial_has_the_webhooks_message_and_code(self):
        cases = {
            "full": ({"code": 409, "reason": "Taken", "message": "no"}, 409, ": no"),
            "message": ({"message": "no"}, 400, ": no"),
            "reason": ({"reason": "Taken"}, 400, ": Taken"),
            "success": ({"code": 200, "message": "no"}, 400, ": no"),
            "silent": ({}, 400, " without explanation"),
        }
        for path in BOTH:
            hooks = [self.hook(name, deny(**cases[name][0]), **self.only(name)) for name in cases]
            installed = self.install(path, *hooks)
            for name, (given, code, ending) in cases.items():
                with self.subTest(name, path=path):
                    status = self.call("POST", self.maps, labelled(name, case=name), status=code)
                    message = f'admission webhook "{name}.example.com" denied the request{ending}'
                    self.assertEqual(status["message"], message)
                    self.assertEqual(status.get("reason"), given.get("reason"))
                    self.assertEqual((status["status"], status["code"]), ("Failure", code))
                    self.call("GET", f"{self.maps}/{name}", status=404)
            self.call("DELETE", installed)

    def test_a_denial_holds_whatever_the_failure_policy(self):
        self.call("POST", self.maps, config_map("a", k="1"))
        changes = rule("configmaps", operations=["UPDATE", "DELETE"])
        self.install(VALIDATING, self.hook("no", deny(code=403), changes, failurePolicy="Ignore"))
        self.call("PUT", f"{self.maps}/a", config_map("a", k="2"), status=403)
        self.call("DELETE", f"{self.maps}/a", status=403)
        self.assertEqual(self.call("GET", f"{self.maps}/a")["data"], {"k": "1"})

    def test_warnings_reach_the_client_with_either_verdict(self):
        def check(request):
            return {"allowed": request["name"] == "good", "warnings": ['a "b"', "c"]}

        self.install(
            MUTATING, self.hook("edit", lambda _: {"allowed": True, "warnings": ["first"]})
        )
        self.install(VALIDATING, self.hook("check", check))
        for name, code in ("good", 201), ("bad", 400):
            reply = self.request("POST", self.maps, config_map(name))
            warnings = ['299 - "first"', r'299 - "a \"b\""', '299 - "c"']
            self.assertEqual((reply.status, reply.headers.get_all("Warning")), (code, warnings))

    def test_validating_webhooks_are_called_at_the_same_time(self):
        meeting = threading.Barrier(3, timeout=8)

        def meet(request):
            meeting.wait()
            return allow(request)

        self.install(VALIDATING, *(self.hook(name, meet) for name in "abc"))
        self.call("POST", self.maps, config_map("a"))


class MatchingTest(WebhookTest):
    def test_rules(self):
        rules = {
            "any": rule("*", operations=["*"], group="*", scope="Namespaced"),
            "update": rule("configmaps", operations=["UPDATE"]),
            "cluster": rule("configmaps", scope="Cluster"),
            "group": rule("configmaps", group="apps"),
            "version": rule("configmaps", version="v2"),
            "resource": rule("secrets"),
            "subresource": rule("configmaps/status"),
        }
        self.install(VALIDATING, *(self.hook(name, allow, rules[name]) for name in rules))
        self.call("POST", self.maps, config_map("a"))
        self.assertEqual([name for name in rules if self.seen[name]], ["any"])

    def test_a_custom_resource_named_as_a_policy_is_not_exempt(self):
        group, plural = f"{self.namespace}.example.com", "validatingadmissionpolicies"
        schema = {"openAPIV3Schema": {"type": "object"}}
        spec = {
            "group": group,
            "scope": "Namespaced",
            "names": {"plural": plural, "kind": "Lookalike"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        }
        definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
        self.create(definitions, {"metadata": {"name": f"{plural}.{group}"}, "spec": spec})
        self.install(VALIDATING, self.hook("all", deny(code=403), rule("*", group=group)))
        path = f"/apis/{group}/v1/namespaces/{self.namespace}/{plural}"
        body = {"apiVersion": f"{group}/v1", "kind": "Lookalike", "metadata": {"name": "a"}}
        self.call("POST", path, body, status=403)

    def test_a_namespace_selector_follows_the_namespaces_labels(self):
        selector = {"matchExpressions": [{"key": self.namespace, "operator": "Exists"}]}
        self.install(
            VALIDATING,
            self.hook("no", deny(), rule("configmaps", "namespaces"), namespaceSelector=selector),
        )
        self.call("POST", self.maps, config_map("a"))
        labels = {self.namespace: "guarded"}
        self.call("PATCH", self.core, {"metadata": {"labels": labels}}, MERGE)
        eventually(
            lambda: self.request("POST", f"{self.maps}?dryRun=All", config_map("b")).status == 400
        )
        # A namespace is judged by its own labels.
        self.call("POST", "/api/v1/namespaces?dryRun=All", labelled("new"))
        self.call("POST", "/api/v1/namespaces", labelled("new", **labels), status=400)

    def test_an_object_selector_matches_the_old_object_or_the_new(self):
        self.install(
            VALIDATING,
            self.hook("see", allow, rule("configmaps", operations=["*"]), **self.only("in")),
        )
        self.call("POST", self.maps, labelled("a", case="out"))
        for case in "in", "out", "still-out":
            self.call("PUT", f"{self.maps}/a", labelled("a", case=case))
        self.call("DELETE", f"{self.maps}/a")
        cases = [request["object"]["metadata"]["labels"]["case"] for request in self.seen["see"]]
        self.assertEqual(cases, ["in", "out"])

    def test_a_selector_sees_an_earlier_webhooks_change(self):
        label = self.hook("label", add("/metadata/labels", {"case": "in"}))
        self.install(MUTATING, label, self.hook("see", allow, **self.only("in")))
        self.call("POST", self.maps, config_map("a"))
        self.assertEqual(self.names_seen("see"), ["a"])

    def test_match_conditions(self):
        broken = "object.data.missing == 'x'"
        cases = {  # Expressions, failure policy, the status and whether the webhook is called.
            "true": (["object.data.k == 'v'", "oldObject == null"], "Fail", 201, True),
            "false": (["true", "request.operation == 'DELETE'"], "Fail", 201, False),
            "user": (["'system:masters' in request.userInfo.groups"], "Fail", 201, True),
            "rights": (
                ["authorizer.group('').resource('pods').check('get').allowed()"],
                "Fail",
                201,
                True,
            ),
            "error": ([broken], "Fail", 403, False),
            "ignored": ([broken], "Ignore", 201, False),
            "outweighed": ([broken, "false"], "Fail", 201, False),
        }
        hooks = []
        for name, (expressions, policy, _, _) in cases.items():
            conditions = [
                {"name": f"c{n}", "expression": text} for n, text in enumerate(expressions)
            ]
            hooks.append(
                self.hook(
                    name, allow, matchConditions=conditions, failurePolicy=policy, **self.only(name)
                )
            )
        self.install(VALIDATING, *hooks)
        for name, (_, _, code, is_called) in cases.items():
            with self.subTest(name):
                body = labelled(name, case=name) | {"data": {"k": "v"}}
                self.call("POST", self.maps, body, status=code)
                self.assertEqual(bool(self.seen[name]), is_called)

    def test_an_equivalent_request_is_converted_to_the_webhooks_version_and_back(self):
        old = rule("horizontalpodautoscalers", group="autoscaling", version="v1")
        self.install(
            MUTATING,
            self.hook("exact", allow, old, matchPolicy="Exact"),
            self.hook("like", add("/spec/targetCPUUtilizationPercentage", 70), old),
        )
        target = {"type": "Utilization", "averageUtilization": 50}
        spec = {
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "a"},
            "maxReplicas": 2,
            "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}],
        }
        path = f"/apis/autoscaling/v2/namespaces/{self.namespace}/horizontalpodautoscalers"
        created = self.call("POST", path, {"metadata": {"name": "a"}, "spec": spec})
        self.assertEqual(self.seen["exact"], [])
        (request,) = self.seen["like"]
        keys = "kind", "resource", "requestKind", "requestResource"
        self.assertEqual([request[key]["version"] for key in keys], ["v1", "v1", "v2", "v2"])
        self.assertEqual(request["object"]["apiVersion"], "autoscaling/v1")
        self.assertEqual(request["object"]["spec"]["targetCPUUtilizationPercentage"], 50)
        target["averageUtilization"] = 70
        self.assertEqual(created["spec"]["metrics"], spec["metrics"])


class FailureTest(WebhookTest):
    def test_a_service_is_reached_by_its_port_path_and_name(self):
        named = self.serve(self.answer, names=f"DNS:backend.{self.namespace}.svc")
        config = {"service": self.service(named.port, path="/edit"), "caBundle": named.ca_bundle}
        self.install(MUTATING, self.hook("edit", add("/data", {"k": "v"}), clientConfig=config))
        self.assertEqual(self.call("POST", self.maps, config_map("a"))["data"], {"k": "v"})

    def test_an_untrusted_server_is_told_nothing(self):
        other = self.serve(self.answer, names="DNS:other.example.com")
        hooks = {
            name: self.hook(name, allow, **self.only(name))
            for name in ("ca", "none", "name", "service")
        }
        hooks["ca"]["clientConfig"]["caBundle"] = other.ca_bundle
        del hooks["none"]["clientConfig"]["caBundle"]
        trust = {"caBundle": other.ca_bundle}
        hooks["name"]["clientConfig"] = trust | {"url": f"https://127.0.0.1:{other.port}/name"}
        hooks["service"]["clientConfig"] = trust | {
            "service": self.service(other.port, path="/service")
        }
        self.install(VALIDATING, *hooks.values())
        for name in hooks:
            with self.subTest(name):
                self.assertIn(
                    "certificate", self.assert_call_fails(name, labelled(name, case=name))
                )
                self.assertEqual(self.seen[name], [])

    def check_failure_policies(self, path):
        review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}
        missing = {"service": {"namespace": self.namespace, "name": "missing"}}
        faults = {
            "refused": (allow, {"clientConfig": self.dead_address()}),
            "no-service": (allow, {"clientConfig": missing}),
            "late": (self.hang, {"timeoutSeconds": 1}),
            "error": (lambda _: (500, {}), {}),
            "no-review": (lambda _: (200, "text"), {}),
            "no-response": (lambda _: (200, review), {}),
            "wrong-uid": (lambda _: {"allowed": True, "uid": "other"}, {}),
            "untyped-patch": (lambda _: {"allowed": True, "patch": patched()["patch"]}, {}),
        }
        hooks = []
        for fault, (handler, more) in faults.items():
            for policy in "Fail", "Ignore":
                name = f"{fault}-{policy.lower()}"
                hooks.append(
                    self.hook(name, handler, failurePolicy=policy, **more, **self.only(name))
                )
        self.install(path, *hooks)
        for fault in faults:
            with self.subTest(fault):
                began = time.monotonic()
                self.assert_call_fails(f"{fault}-fail", labelled(fault, case=f"{fault}-fail"))
                self.call("POST", self.maps, labelled(fault, case=f"{fault}-ignore"))
                self.assertLess(time.monotonic() - began, 15)  # The default timeouts come to 20 s.

    def test_failure_policies_of_mutating_webhooks(self):
        self.check_failure_policies(MUTATING)

    def test_failure_policies_of_validating_webhooks(self):
        self.check_failure_policies(VALIDATING)

    def test_a_hanging_webhook_delays_only_what_it_matches(self):
        everything = rule("*/*", operations=["*"], group="*")
        installed = self.install(
            MUTATING, self.hook("slow", self.hang, everything, timeoutSeconds=30)
        )
        count = 24  # More than the server has threads.

        def create(name):
            connection = self.server.client.connect()
            try:
                headers = self.server.client.headers | {"Content-Type": "application/json"}
                connection.request("POST", self.maps, json.dumps(config_map(name)), headers)
                return connection.getresponse().status
            finally:
                connection.close()

        with ThreadPoolExecutor(count) as pool:
            try:
                held = [pool.submit(create, f"held-{n}") for n in range(count)]
                eventually(
                    lambda: sum(
                        each.get("name", "").startswith("held-") for each in self.seen["slow"]
                    )
                    == count
                )
                self.create(f"{DEFAULT}/configmaps", config_map("elsewhere"))
                self.call("GET", f"{self.maps}/held-0", status=404)
                self.call("DELETE", installed)
                self.assertFalse(any(each.done() for each in held))
            finally:
                self.released.set()
        self.assertEqual([each.result() for each in held], [201] * count)

    def test_a_dead_webhook_for_everything_can_be_changed_and_deleted(self):
        def status():
            return self.request("POST", f"{self.maps}?dryRun=All", config_map("a")).status

        everything = rule("*/*", operations=["*"], group="*")
        dead = self.hook(
            "dead", allow, everything, clientConfig=self.dead_address(), namespaceSelector={}
        )
        for path in BOTH:
            self.create(path, {"metadata": {"name": "dead"}, "webhooks": [dead]})
            eventually(lambda: status() == 500)
            self.call("GET", self.maps)
            self.call("PATCH", f"{path}/dead", {"metadata": {"labels": {"a": "b"}}}, MERGE)
            self.call("DELETE", f"{path}/dead")
            eventually(lambda: status() == 201)


class ControllerTest(WebhookTest):
    def create_replica_set(self):
        self.call("POST", f"{self.apps}/replicasets", deployment("a") | {"kind": "ReplicaSet"})

    def add_node(self):
        """Returns a pod's spec that only the new node suits."""
        room = {"cpu": "4", "memory": "4Gi", "pods": "10"}
        status = {"capacity": room, "conditions": [{"type": "Ready", "status": "True"}]}
        self.create(
            "/api/v1/nodes", labelled(self.namespace, test=self.namespace) | {"status": status}
        )
        return {"nodeSelector": {"test": self.namespace}, "tolerations": [{"operator": "Exists"}]}

    def node_of(self, name):
        return self.call("GET", f"{self.pods}/{name}")["spec"].get("nodeName")

    def test_a_replica_sets_pods_are_mutated(self):
        self.install(MUTATING, self.hook("edit", add("/metadata/labels/seen", "yes"), rule("pods")))
        self.create_replica_set()
        eventually(lambda: len(self.server.items(f"{self.pods}?labelSelector=seen")) == 2)
        self.assertEqual(len(self.server.items(self.pods)), 2)
        users = {request["userInfo"]["username"] for request in self.seen["edit"]}
        self.assertEqual(users, {"system:serviceaccount:kube-system:replicaset-controller"})

    def test_a_denial_is_a_replica_failure_until_the_webhook_goes(self):
        def conditions():
            return self.call("GET", f"{self.apps}/replicasets/a")["status"].get("conditions")

        installed = self.install(VALIDATING, self.hook("no", deny(message="no pods"), rule("pods")))
        self.create_replica_set()
        (failure,) = eventually(conditions)
        self.assertEqual((failure["type"], failure["reason"]), ("ReplicaFailure", "FailedCreate"))
        self.assertEqual(
            failure["message"], 'admission webhook "no.example.com" denied the request: no pods'
        )
        self.assertEqual(self.server.items(self.pods), [])
        self.call("DELETE", installed)
        eventually(lambda: len(self.server.items(self.pods)) == 2 and not conditions())

    def test_a_hanging_webhook_does_not_hold_up_a_controllers_other_work(self):
        slow = self.hook(
            "slow",
            self.hang,
            rule("pods"),
            timeoutSeconds=30,
            objectSelector={"matchLabels": {"app": "a"}},
        )
        self.install(MUTATING, slow)
        self.create_replica_set()
        eventually(lambda: self.seen["slow"])
        self.call("POST", f"{self.apps}/replicasets", deployment("b") | {"kind": "ReplicaSet"})
        eventually(lambda: len(self.server.items(f"{self.pods}?labelSelector=app=b")) == 2)
        self.assertEqual(self.server.items(f"{self.pods}?labelSelector=app=a"), [])
        self.released.set()
        eventually(lambda: len(self.server.items(self.pods)) == 4)

    def test_the_schedulers_bindings_are_admitted(self):
        def judge(request):
            return {"allowed": request["name"] == "free" or self.released.is_set()}

        spec = self.add_node()
        self.install(VALIDATING, self.hook("bind", judge, rule("pods/binding")))
        self.call("POST", self.pods, pod("barred", **spec))
        request = eventually(lambda: self.seen["bind"])[0]
        self.assertEqual(request["object"]["target"]["name"], self.namespace)
        self.call("POST", self.pods, pod("free", **spec))
        eventually(lambda: self.node_of("free"))
        self.assertIsNone(self.node_of("barred"))
        self.released.set()
        eventually(lambda: self.node_of("barred"))

    def test_a_hanging_binding_does_not_hold_up_other_pods(self):
        def judge(request):
            return (self.hang if request["name"] == "held" else allow)(request)

        spec = self.add_node()
        self.install(VALIDATING, self.hook("bind", judge, rule("pods/binding"), timeoutSeconds=30))
        self.call("POST", self.pods, pod("held", **spec))
        eventually(lambda: self.seen["bind"])
        self.call("POST", self.pods, pod("free", **spec))
        eventually(lambda: self.node_of("free"))
        self.assertIsNone(self.node_of("held"))
        self.released.set()
        eventually(lambda: self.node_of("held"))


@muster_only
class MusterTest(WebhookTest):
    flags = ("--simulate", "--machines=n")

    def test_a_webhook_of_simulated_pods_is_passed_over_with_a_warning(self):
        self.call("POST", f"{self.apps}/deployments", deployment("hook", 1))
        spec = {"selector": {"app": "hook"}, "ports": [{"port": 443}]}
        self.call("POST", f"{self.core}/services", {"metadata": {"name": "hook"}, "spec": spec})
        slices = f"/apis/discovery.k8s.io/v1/namespaces/{self.namespace}/endpointslices"
        eventually(lambda: any(each.get("endpoints") for each in self.server.items(slices)))
        config = {"service": {"namespace": self.namespace, "name": "hook"}}
        self.install(
            MUTATING, self.hook("edit", allow, clientConfig=config), self.hook("real", append("r"))
        )
        self.install(VALIDATING, self.hook("check", allow, clientConfig=config))
        reply = self.request("POST", self.maps, config_map("a", trail=""))
        self.assertEqual((reply.status, reply.json.get("data")), (201, {"trail": "r"}))
        edit, check = reply.headers.get_all("Warning")
        self.assertRegex(edit, "edit.example.com.*simulated")
        self.assertRegex(check, "check.example.com.*simulated")

    def test_replay_the_past_and_a_restart_call_nothing(self):
        edit = self.hook("edit", add("/metadata/labels", {"seen": "yes"}), rule("pods"))
        self.install(MUTATING, edit)
        self.install(VALIDATING, self.hook("check", allow, rule("pods", "pods/binding")))
        revision = self.call("POST", self.pods, pod("a"))["metadata"]["resourceVersion"]
        eventually(lambda: self.call("GET", f"{self.pods}/a")["status"]["phase"] == "Running")
        self.server.muster("replay", "--check")
        self.assertEqual(self.server.muster_json("replay")["replayed"]["bound"], 1)
        past = self.call("GET", f"/at/{revision}{self.pods}/a")
        self.server.stop()
        self.server.start(*self.flags)
        for each in past, self.call("GET", f"{self.pods}/a"):
            self.assertEqual(each["metadata"]["labels"], {"seen": "yes"})
        self.assertEqual((len(self.seen["edit"]), len(self.seen["check"])), (1, 2))

    def test_sigterm_ends_the_server_while_webhooks_hang(self):
        self.install(
            MUTATING,
            self.hook(
                "slow",
                self.hang,
                rule("configmaps", "replicasets", "pods/binding", group="*"),
                timeoutSeconds=30,
            ),
        )
        self.call("POST", f"{self.apps}/deployments", deployment("a"))
        self.call("POST", self.pods, pod("a"))
        with ThreadPoolExecutor() as pool:
            pool.submit(self.connect().request, "POST", self.maps, config_map("a"))
            eventually(
                lambda: len(self.seen["slow"]) >= 3
            )  # A controller, the scheduler, a client.
            began = time.monotonic()
            self.server.stop()
            self.assertLess(time.monotonic() - began, 10)
        self.server.start(*self.flags)
        self.call("GET", f"{self.maps}/a", status=404)


if __name__ == "__main__":
    unittest.main()
