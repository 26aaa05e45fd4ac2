"""Conversion webhooks, served on loopback. With STOCK=1 the same tests run on stock Kubernetes."""

import copy
import json
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from extension_harness import ExtensionTest, muster_only
from harness import MERGE, config_map, eventually, widgets

DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
VALIDATING = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
APPLY = {"Content-Type": "application/apply-patch+yaml"}
TABLE = {"Accept": "application/json;as=Table;v=v1;g=meta.k8s.io"}
# The versions differ in what they call the one number in a widget's spec and status.
FIELDS = {"v1": "size", "v2": "replicas", "v3": "count"}


def version(name, storage):
    part = {"type": "object", "properties": {FIELDS[name]: {"type": "integer"}}}
    schema = {"type": "object", "properties": {"spec": part, "status": part}}
    column = {"name": "Number", "type": "integer", "jsonPath": f".spec.{FIELDS[name]}"}
    return {
        "name": name,
        "served": True,
        "storage": name == storage,
        "schema": {"openAPIV3Schema": schema},
        "subresources": {"status": {}},
        "additionalPrinterColumns": [column],
    }


def converted(widget, api_version):
    old, new = (FIELDS[each.split("/")[1]] for each in (widget["apiVersion"], api_version))
    result = copy.deepcopy(widget) | {"apiVersion": api_version}
    for part in result.get("spec", {}), result.get("status", {}):
        if old in part:
            part[new] = part.pop(old)
    return result


class ConversionTest(ExtensionTest):
    def setUp(self):
        super().setUp()
        self.group = f"{self.namespace}.example.com"
        self.definition = f"{DEFINITIONS}/widgets.{self.group}"
        self.seen, self.is_down = [], False
        self.tamper = lambda response: None
        self.backend = self.serve(self.answer)
        url = f"https://127.0.0.1:{self.backend.port}/convert"
        self.client_config = {"url": url, "caBundle": self.backend.ca_bundle}

    def answer(self, call):
        self.seen.append(call)
        if self.is_down:
            return 503, {}
        request = call.body["request"]
        objects = [converted(each, request["desiredAPIVersion"]) for each in request["objects"]]
        response = {"uid": request["uid"], "result": {"status": "Success"}}
        response["convertedObjects"] = objects
        self.tamper(response)
        return 200, {key: call.body[key] for key in ("apiVersion", "kind")} | {"response": response}

    def spec(self, names, storage):
        webhook = {"clientConfig": self.client_config, "conversionReviewVersions": ["v1"]}
        return {
            "group": self.group,
            "versions": [version(name, storage) for name in names],
            "conversion": {"strategy": "Webhook", "webhook": webhook},
        }

    def define(self, *names):
        spec = widgets({})["spec"] | self.spec(names or ("v1", "v2"), "v1")
        self.create(DEFINITIONS, {"metadata": {"name": f"widgets.{self.group}"}, "spec": spec})
        eventually(lambda: self.request("GET", self.path("v1")).status == 200)

    def redefine(self, *names, storage="v1"):
        self.call("PATCH", self.definition, {"spec": self.spec(names, storage)}, MERGE)

    def path(self, version, rest=""):
        return f"/apis/{self.group}/{version}/namespaces/{self.namespace}/widgets{rest}"

    def widget(self, version, name, number):
        head = {"apiVersion": f"{self.group}/{version}", "kind": "Widget"}
        return head | {"metadata": {"name": name}, "spec": {FIELDS[version]: number}}

    def add(self, version, name, number, **options):
        return self.call("POST", self.path(version), self.widget(version, name, number), **options)

    def get(self, version, name="a"):
        return self.call("GET", self.path(version, f"/{name}"))

    def await_view(self, version, name="a"):
        eventually(lambda: self.request("GET", self.path(version, f"/{name}")).status == 200)
        return self.get(version, name)


class VersionsTest(ConversionTest):
    def test_what_is_created_in_one_version_is_read_in_each(self):
        self.define(*FIELDS)
        for number, written in enumerate(FIELDS):
            created = self.add(written, written, number)
            self.assertEqual(created["spec"], {FIELDS[written]: number})
            for read in FIELDS:
                self.assertEqual(
                    self.get(read, written), converted(created, f"{self.group}/{read}")
                )

    def test_the_review(self):
        self.define()
        self.add("v2", "a", 3)
        for call in self.seen:
            self.assertEqual((call.method, call.path.partition("?")[0]), ("POST", "/convert"))
            self.assertEqual(call.body["apiVersion"], "apiextensions.k8s.io/v1")
            self.assertEqual(call.body["kind"], "ConversionReview")
        request = self.seen[0].body["request"]
        self.assertEqual(request["desiredAPIVersion"], f"{self.group}/v1")
        (sent,) = request["objects"]
        self.assertEqual((sent["apiVersion"], sent["spec"]), (f"{self.group}/v2", {"replicas": 3}))

    def test_a_webhook_behind_a_service(self):
        service = self.service(self.backend.port, path="/convert")
        self.client_config = {"service": service, "caBundle": self.backend.ca_bundle}
        self.define()
        self.add("v2", "a", 3)
        self.assertEqual(self.get("v1")["spec"], {"size": 3})

    def test_lists_pages_and_tables(self):
        self.define()
        self.add("v1", "a", 1)
        self.add("v2", "b", 2)
        wanted = [self.get("v2", name) for name in "ab"]
        listed = self.call("GET", self.path("v2"))
        self.assertEqual((listed["apiVersion"], listed["items"]), (f"{self.group}/v2", wanted))
        page = self.call("GET", self.path("v2", "?limit=1"))
        rest = self.server.items(self.path("v2", f"?continue={page['metadata']['continue']}"))
        self.assertEqual(page["items"] + rest, wanted)
        for name in "v1", "v2":
            rows = self.call("GET", self.path(name), headers=TABLE)["rows"]
            self.assertEqual([row["cells"] for row in rows], [["a", 1], ["b", 2]])

    def test_a_watch_is_in_its_own_version(self):
        self.define()
        self.add("v1", "a", 1)
        client = self.connect()
        client.connection.request("GET", self.path("v2", "?watch=1"), headers=client.headers)
        with client.connection.getresponse() as stream:
            events = [json.loads(stream.readline())]
            self.call("PATCH", self.path("v1", "/a"), {"spec": {"size": 2}}, MERGE)
            self.call("DELETE", self.path("v1", "/a"))
            events += [json.loads(stream.readline()) for _ in range(2)]
        self.assertEqual(
            [(each["type"], each["object"]["spec"]) for each in events],
            [
                ("ADDED", {"replicas": 1}),
                ("MODIFIED", {"replicas": 2}),
                ("DELETED", {"replicas": 2}),
            ],
        )

    def test_changes_in_another_version(self):
        self.define()
        self.add("v1", "a", 1)
        path = self.path("v2", "/a")
        self.call("PUT", path, self.get("v2") | {"spec": {"replicas": 2}})
        self.assertEqual(self.get("v1")["spec"], {"size": 2})
        patch = [{"op": "test", "path": "/spec/replicas", "value": 2}]
        patch += [{"op": "replace", "path": "/spec/replicas", "value": 3}]
        self.call("PATCH", path, patch, {"Content-Type": "application/json-patch+json"})
        self.call("PATCH", f"{path}/status", {"status": {"replicas": 4}}, MERGE)
        stored = self.get("v1")
        self.assertEqual((stored["spec"], stored["status"]), ({"size": 3}, {"size": 4}))
        self.assertEqual(stored["metadata"]["generation"], 3)
        self.call("PATCH", path, {"spec": {"replicas": 3}}, MERGE)
        self.assertEqual(self.get("v1"), stored)

    def test_a_finalizer_is_removed_in_another_version(self):
        self.define()
        self.add("v1", "a", 1)
        path = self.path("v2", "/a")
        self.call("PATCH", path, {"metadata": {"finalizers": ["example.com/hold"]}}, MERGE)
        self.assertEqual(self.call("DELETE", path)["spec"], {"replicas": 1})
        for name in "v1", "v2":
            self.assertIn("deletionTimestamp", self.get(name)["metadata"])
        self.call("PATCH", path, {"metadata": {"finalizers": None}}, MERGE)
        self.call("GET", self.path("v1", "/a"), status=404)

    def test_appliers_conflict_across_versions(self):
        self.define()
        self.call("PATCH", self.path("v1", "/a?fieldManager=ann"), self.widget("v1", "a", 1), APPLY)
        path, body = self.path("v2", "/a?fieldManager=bob"), self.widget("v2", "a", 2)
        self.assertIn('"ann"', self.call("PATCH", path, body, APPLY, status=409)["message"])
        self.call("PATCH", f"{path}&force=true", body, APPLY)
        self.assertEqual(self.get("v1")["spec"], {"size": 2})

    def test_a_dry_run(self):
        self.define()
        created = self.call("POST", self.path("v2", "?dryRun=All"), self.widget("v2", "a", 1))
        self.assertEqual(created["spec"], {"replicas": 1})
        self.assertEqual(self.server.items(self.path("v1")), [])

    def test_a_version_that_is_added_later(self):
        self.define()
        created = self.add("v1", "a", 1)
        self.redefine(*FIELDS)
        added = self.await_view("v3")
        self.assertEqual(added["spec"], {"count": 1})
        for key in "uid", "generation":
            self.assertEqual(added["metadata"][key], created["metadata"][key])

    def test_objects_move_to_a_new_storage_version(self):
        self.define()
        self.add("v1", "a", 1)
        self.redefine(*FIELDS, storage="v2")
        self.await_view("v3")
        self.call("PATCH", self.path("v1", "/a"), {"spec": {"size": 2}}, MERGE)
        self.assertEqual(
            self.call("GET", self.definition)["status"]["storedVersions"], ["v1", "v2"]
        )
        self.call(
            "PATCH", f"{self.definition}/status", {"status": {"storedVersions": ["v2"]}}, MERGE
        )
        self.redefine("v2", storage="v2")
        eventually(lambda: self.request("GET", self.path("v1")).status == 404)
        self.is_down = True
        self.assertEqual(self.await_view("v2")["spec"], {"replicas": 2})

    def test_an_admission_webhook_is_shown_the_version_that_it_asks_for(self):
        def refuse(call):
            request = call.body["request"]
            status = {"message": json.dumps(request["object"]["spec"])}
            return 200, call.body | {
                "response": {"uid": request["uid"], "allowed": False, "status": status}
            }

        self.define(*FIELDS)
        judge = self.serve(refuse)
        rule = {"apiGroups": [self.group], "apiVersions": ["v3"], "resources": ["widgets"]}
        hook = {
            "name": "judge.example.com",
            "clientConfig": {"url": f"https://127.0.0.1:{judge.port}", "caBundle": judge.ca_bundle},
            "rules": [rule | {"operations": ["CREATE"]}],
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        }
        self.create(VALIDATING, {"metadata": {"name": "judge"}, "webhooks": [hook]})
        path, body = self.path("v2", "?dryRun=All"), self.widget("v2", "a", 7)
        eventually(lambda: self.request("POST", path, body).status != 201)
        self.assertIn('{"count": 7}', self.add("v2", "a", 7, status=400)["message"])


class FaultTest(ConversionTest):
    def test_only_labels_annotations_and_known_fields_may_be_changed(self):
        def meddle(response):
            for widget in response["convertedObjects"]:
                widget["spec"]["unknown"] = 1
                widget["metadata"] |= {"labels": {"a": "b"}, "finalizers": ["example.com/hold"]}

        self.define()
        self.tamper = meddle
        self.add("v2", "a", 1)
        for name in "v1", "v2":
            stored = self.get(name)
            self.assertEqual(stored["spec"], {FIELDS[name]: 1})
            self.assertEqual(stored["metadata"].get("labels"), {"a": "b"})
            self.assertNotIn("finalizers", stored["metadata"])

    def test_a_bad_answer_fails_the_write(self):
        def first(response):
            return response["convertedObjects"][0]

        faults = {
            "failure": lambda r: r.update(result={"status": "Failure", "message": "too odd"}),
            "uid": lambda r: r.update(uid="other"),
            "count": lambda r: r.update(convertedObjects=[]),
            "version": lambda r: first(r).update(apiVersion=f"{self.group}/v9"),
            "kind": lambda r: first(r).update(kind="Gadget"),
            "name": lambda r: first(r)["metadata"].update(name="other"),
        }
        self.define()
        for name, self.tamper in faults.items():
            with self.subTest(name):
                message = self.add("v2", name, 1, status=500)["message"]
                self.assertIn("too odd" if name == "failure" else "conversion webhook", message)
        self.assertEqual(self.server.items(self.path("v1")), [])

    def test_an_untrusted_server_is_told_nothing(self):
        self.client_config["caBundle"] = self.serve(self.answer).ca_bundle
        self.define()
        self.assertIn("certificate", self.add("v2", "a", 1, status=500)["message"])
        self.assertEqual(self.seen, [])

    def test_the_storage_version_works_while_the_webhook_is_down(self):
        self.define()
        self.add("v1", "old", 1)
        self.is_down = True
        self.assertIn("conversion webhook", self.add("v2", "a", 1, status=500)["message"])
        self.add("v1", "a", 1)
        self.call("PATCH", self.path("v1", "/a"), {"spec": {"size": 2}}, MERGE)
        self.call("DELETE", self.path("v1", "/old"))
        self.assertEqual(self.server.names(self.path("v1")), ["a"])
        self.call("GET", self.path("v2", "/a"), status=500)
        self.is_down = False
        self.assertEqual(self.await_view("v2")["spec"], {"replicas": 2})

    def test_a_definition_can_be_deleted_while_its_webhook_is_down(self):
        self.define()
        self.add("v2", "a", 1)
        self.is_down = True
        self.call("DELETE", self.definition)
        eventually(lambda: self.request("GET", self.definition).status == 404)

    def test_a_hanging_webhook_delays_nothing_else(self):
        self.define()
        self.tamper = lambda _: self.released.wait(60)
        with ThreadPoolExecutor() as pool:
            held = pool.submit(
                self.connect().request, "POST", self.path("v2"), self.widget("v2", "a", 1)
            )
            eventually(lambda: self.seen)
            self.call("POST", f"{self.core}/configmaps", config_map("a"))
            self.assertEqual(self.server.items(self.path("v1")), [])
            self.assertFalse(held.done())
            self.released.set()
        self.assertEqual(held.result().status, 201)


@muster_only
class MusterTest(ConversionTest):
    """Muster converts an object when it is written, and stores it in each served version."""

    def test_reads_call_nothing_even_of_the_past_or_after_a_restart(self):
        self.define()
        then = self.add("v1", "a", 1)["metadata"]["resourceVersion"]
        self.call("PATCH", self.path("v1", "/a"), {"spec": {"size": 2}}, MERGE)
        self.seen.clear()
        self.server.stop()
        self.server.start()
        self.assertEqual(self.get("v2")["spec"], {"replicas": 2})
        (past,) = self.server.items(f"/at/{then}{self.path('v2')}")
        self.assertEqual(past["spec"], {"replicas": 1})
        self.server.muster("replay", "--check")
        self.assertEqual(self.seen, [])

    def test_a_read_is_told_to_retry_until_its_object_is_converted(self):
        self.define()
        self.add("v1", "a", 1)
        self.is_down = True
        self.redefine(*FIELDS)
        for rest in "/a", "":
            reply = self.request("GET", self.path("v3", rest))
            self.assertEqual(reply.status, 500)
            self.assertIn("Retry-After", reply.headers)
        self.is_down = False
        self.assertEqual(self.await_view("v3")["spec"], {"count": 1})

    def test_sigterm_ends_the_server_while_the_webhook_hangs(self):
        self.define()
        self.tamper = lambda _: self.released.wait(60)
        with ThreadPoolExecutor() as pool:
            pool.submit(self.connect().request, "POST", self.path("v2"), self.widget("v2", "a", 1))
            eventually(lambda: self.seen)
            began = time.monotonic()
            self.server.stop()
            self.assertLess(time.monotonic() - began, 10)


if __name__ == "__main__":
    unittest.main()
