"""Compute Engine, against a fake."""

import base64
import json
import os
import subprocess
import unittest

from cloud_harness import SECRET, CloudTest, Fake
from harness import eventually, run

ZONE = "https://compute.invalid/compute/v1/projects/p/zones/us-west1-b"
LISTING = "/compute/v1/projects/p/aggregated/instances"


def instance(name, kind, status="RUNNING", **more):
    interface = {"networkIP": "10.0.0.2", "accessConfigs": [{"natIP": "192.0.2.2"}]}
    where = {"zone": ZONE, "machineType": f"{ZONE}/machineTypes/{kind}"}
    return {"name": name, "status": status, "networkInterfaces": [interface]} | where | more


def decoded(part):
    return base64.urlsafe_b64decode(part + "==")


class Google(Fake):
    def __init__(self, scratch):
        super().__init__()
        self.scratch = scratch
        self.token = "first"
        self.life = "3600"
        self.other_zone = {"warning": {"code": "NO_RESULTS_ON_PAGE"}}
        self.instances = [
            instance("a", "a2-highgpu-1g", disks=[{"boot": True, "diskSizeGb": "50"}]),
            instance(
                "b",
                "n2-custom-8-4096-ext",
                guestAccelerators=[{"acceleratorType": f"{ZONE}/nvidia-l4", "acceleratorCount": 2}],
                advancedMachineFeatures={"threadsPerCore": 1},
            ),
            instance("stopped", "a2-highgpu-1g", "TERMINATED"),
        ]

    def is_signed(self, assertion):
        text, _, signature = assertion.rpartition(".")
        (self.scratch / "signature").write_bytes(decoded(signature))
        command = "openssl dgst -sha256 -prverify key.pem -signature signature".split()
        checked = subprocess.run(
            command, input=text.encode(), cwd=self.scratch, capture_output=True
        )
        return checked.returncode == 0 and json.loads(decoded(text.split(".")[1]))["iss"] == "me"

    def answer(self, asked):
        if asked.path.endswith("/token"):
            if (
                asked.headers["Metadata-Flavor"] == "Google"
                or asked.fields.get("refresh_token") == SECRET
                or ("assertion" in asked.fields and self.is_signed(asked.fields["assertion"]))
            ):
                return 200, {"access_token": self.token, "expires_in": self.life}
            return 400, {"error": "invalid_grant", "error_description": "Bad Request"}
        if asked.headers["Authorization"] != f"Bearer {self.token}":
            return 401, {"error": {"message": "Invalid Credentials"}}
        if asked.path.endswith("/zones/us-west1-b/machineTypes/a2-highgpu-1g"):
            gpu = {"guestAcceleratorType": "nvidia-tesla-a100", "guestAcceleratorCount": 1}
            return 200, {"guestCpus": 12, "memoryMb": 87040, "accelerators": [gpu]}
        if asked.path != LISTING:
            return 404, {"error": {"message": "The resource was not found"}}
        if "pageToken" not in asked.fields:
            return 200, {"nextPageToken": "a+b"}
        assert asked.fields["pageToken"] == "a+b"
        here = {"instances": self.instances}
        return 200, {"items": {"zones/us-west1-b": here, "zones/us-west1-c": self.other_zone}}


class GceTest(CloudTest):
    provider = "gce"

    def setUp(self):
        super().setUp()
        self.google = self.serve(Google(self.scratch))
        os.environ["CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE"] = f"{self.google.url}/compute/v1/"
        os.environ["GCE_METADATA_HOST"] = self.google.url.removeprefix("http://")
        os.environ["GOOGLE_CLOUD_PROJECT"] = "p"

    def use_file(self, **content):
        text = json.dumps(content | {"token_uri": f"{self.google.url}/token"})
        os.environ["GOOGLE_APPLICATION_CREDENTIALS"] = str(self.write("key.json", text))

    def test_a_service_account_lists_instances_with_their_sizes(self):
        key = self.write("key.pem", run("openssl", "genrsa", "2048").stdout).read_text()
        self.use_file(type="service_account", client_email="me", private_key=key, project_id="p")
        del os.environ["GOOGLE_CLOUD_PROJECT"]
        self.start()
        self.await_nodes("a", "b")
        self.assert_node(
            "a",
            "gce://p/us-west1-b/a",
            ["us-west1", "us-west1-b", "a2-highgpu-1g"],
            ["InternalIP 10.0.0.2", "ExternalIP 192.0.2.2"],
            {"cpu": "12", "memory": "85Gi", "ephemeral-storage": "50Gi", "nvidia.com/gpu": "1"},
        )
        custom = {"cpu": "4", "memory": "4Gi", "nvidia.com/gpu": "2", "pods": "110"}
        self.assertEqual(self.node("b")["status"]["capacity"], custom)
        self.google.instances[1] = instance("b", "e2-custom-small-2048")
        resized = {"cpu": "2", "memory": "2Gi", "pods": "110"}
        eventually(lambda: self.node("b")["status"]["capacity"] == resized)

    def test_tokens_are_renewed_and_a_partial_listing_removes_nothing(self):
        self.use_file(type="authorized_user", refresh_token=SECRET, quota_project_id="q")
        self.start()
        self.await_listings(self.google, LISTING)
        self.assertEqual(self.google.count("/token"), 1)
        self.assertEqual(self.google.asked[1].headers["x-goog-user-project"], "q")
        self.google.life, self.google.token = 0, "second"
        self.await_listings(self.google, "/token")
        self.google.other_zone = {"warning": {"code": "UNREACHABLE"}}
        self.await_error("zones/us-west1-c")
        del self.google.instances[1]
        self.await_listings(self.google, LISTING, 10)
        self.assert_untouched("a", "b")
        self.google.other_zone = {}
        self.await_nodes("a")

    def test_a_rate_limit_at_start_is_an_outage(self):
        os.environ["CLOUDSDK_AUTH_ACCESS_TOKEN"] = "first"
        self.google.next_replies = [(403, {"error": {"errors": [{"reason": "rateLimitExceeded"}]}})]
        self.start()
        self.await_nodes("a", "b")

    def test_the_metadata_service_is_asked_only_if_allowed(self):
        self.assert_refused("no credentials")
        self.assertEqual(self.google.asked, [])
        self.start("--cloud-metadata-credentials")
        self.await_nodes("a", "b")

    def test_wrong_settings_are_named(self):
        self.use_file(type="external_account")
        self.assert_refused("key.json", "external_account")
        self.use_file(type="service_account", private_key=SECRET)
        self.assert_refused("key.json", "private_key")
        self.use_file(type="authorized_user", refresh_token="revoked")
        self.assert_refused("key.json", "invalid_grant")
        self.use_file(type="authorized_user", refresh_token=SECRET)
        os.environ["GOOGLE_CLOUD_PROJECT"] = "typo"
        self.assert_refused('the project "typo"', "404")


if __name__ == "__main__":
    unittest.main()
