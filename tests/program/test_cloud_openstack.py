"""OpenStack, against a fake of Keystone and Nova."""

import json
import os
import unittest

from cloud_harness import SECRET, CloudTest, Fake

SIZE = {"vcpus": 4, "ram": 8192, "disk": 40, "swap": 512}
SPECS = {"resources:VGPU": "1", "pci_passthrough:alias": "a100:2,nic:1"}
FLAVOUR = SIZE | {"id": "7", "name": "GPU large", "rxtx_factor": 1.5}
LISTING = "/servers/detail"


class OpenStack(Fake):
    def __init__(self):
        super().__init__()
        self.newest_version = "2.96"
        self.token = "first"
        self.names = {"1": "Web_1", "2": "db"}
        self.overlooked = set()  # In a cell that is down.

    def log_in(self, auth):
        identity = auth["identity"]
        if identity["methods"] == ["password"]:
            user = {"name": "me", "domain": {"name": "Default"}, "password": SECRET}
            is_right = identity["password"]["user"] == user and "project" in auth["scope"]
        else:
            credential = identity["application_credential"]
            is_right = credential == {"id": "12", "secret": SECRET} and "scope" not in auth
        if not is_right:
            return 401, {"error": {"code": 401, "message": "It requires authentication."}}
        endpoints = [
            {"interface": "public", "region_id": "one", "url": f"{self.url}/v2.1"},
            {"interface": "internal", "region_id": "one", "url": f"{self.url}/internal"},
        ]
        catalog = [{"type": "compute", "endpoints": endpoints}]
        token = {"expires_at": "2099-01-02T08:16:29.000000Z", "catalog": catalog}
        return 201, {"token": token}, {"X-Subject-Token": self.token}

    def server(self, key, version):
        embedded = SIZE | {"original_name": "GPU large", "extra_specs": SPECS}
        addresses = [
            {"addr": f"10.0.0.{key}", "OS-EXT-IPS:type": "fixed"},
            {"addr": f"192.0.2.{key}", "OS-EXT-IPS:type": "floating"},
        ]
        return {
            "id": key,
            "name": self.names.get(key),
            "status": "ACTIVE",
            "OS-EXT-AZ:availability_zone": "nova",
            "accessIPv4": "",
            "addresses": {"net": addresses},
            "flavor": embedded if version >= "2.47" else {"id": "7"},
        }

    def answer(self, asked):
        if asked.path == "/v3/auth/tokens":
            return self.log_in(json.loads(asked.body)["auth"])
        if asked.headers["X-Auth-Token"] != self.token:
            return 401, {"error": {"code": 401, "message": "It requires authentication."}}
        version = asked.headers["OpenStack-API-Version"].split()[1]
        if version > self.newest_version:
            return 406, {"computeFault": {"code": 406, "message": "Not supported."}}
        path = asked.path.removeprefix("/v2.1")
        if path == LISTING:
            after = asked.fields.get("marker", "")
            page = sorted(key for key in set(self.names) - self.overlooked if key > after)[:1]
            links = [{"rel": "next", "href": f"{self.url}/other?marker={key}"} for key in page]
            return 200, {
                "servers": [self.server(key, version) for key in page],
                "servers_links": links,
            }
        if path.removeprefix("/servers/") in self.overlooked:
            return 200, {"server": {"id": path.removeprefix("/servers/"), "status": "UNKNOWN"}}
        known = {
            "/flavors/detail": {"flavors": [FLAVOUR]},
            "/flavors/7": {"flavor": FLAVOUR},
            "/flavors/7/os-extra_specs": {"extra_specs": SPECS},
        }
        return (200, known[path]) if path in known else (404, {"itemNotFound": {"code": 404}})


class OpenStackTest(CloudTest):
    provider = "openstack"

    def setUp(self):
        super().setUp()
        self.cloud = self.serve(OpenStack())
        os.environ.update(OS_AUTH_URL=self.cloud.url, OS_USERNAME="me", OS_PASSWORD=SECRET)
        os.environ.update(OS_USER_DOMAIN_NAME="Default", OS_PROJECT_ID="p")

    def check_listing(self):
        self.start("--openstack-gpu-aliases=a100")
        self.await_nodes("db", "web-1")
        self.assert_node(
            "web-1",
            "openstack:///1",
            ["one", "nova", "GPU-large"],
            ["InternalIP 10.0.0.1", "ExternalIP 192.0.2.1"],
            {"cpu": "4", "memory": "8Gi", "ephemeral-storage": "40Gi", "nvidia.com/gpu": "3"},
        )
        node = self.node("web-1")
        self.assertEqual(node["metadata"]["labels"]["muster/network-factor"], "1.5")
        self.assertEqual(node["status"]["nodeInfo"]["swap"], {"capacity": 512 << 20})

    def test_a_password_lists_servers_with_their_flavours(self):
        self.check_listing()

    def test_an_application_credential_in_files_lists_an_old_nova(self):
        self.cloud.newest_version = "2.38"
        folder = self.scratch / ".config" / "openstack"
        folder.mkdir(parents=True)
        auth = f"{{auth_url: '{self.cloud.url}/v3/', application_credential_id: 12}}"
        (folder / "clouds.yaml").write_text(f"clouds:\n  lab:\n    auth: {auth}\n")
        secure = f"clouds: {{lab: {{auth: {{application_credential_secret: {SECRET}}}}}}}"
        (folder / "secure.yaml").write_text(secure)
        os.environ["OS_CLOUD"] = "typo"
        self.assert_refused("OS_CLOUD", "typo", "clouds.yaml")
        os.environ["OS_CLOUD"] = "lab"
        self.check_listing()

    def test_only_a_404_proves_that_a_server_is_gone(self):
        self.start()
        self.await_nodes("db", "web-1")
        self.cloud.token = "second"
        self.cloud.overlooked = {"2"}
        self.await_error("partial")
        self.await_listings(self.cloud, "/servers/2")
        self.assert_untouched("db", "web-1")
        del self.cloud.names["2"]
        self.cloud.overlooked = set()
        self.await_nodes("web-1")

    def test_wrong_settings_are_named(self):
        os.environ["OS_REGION_NAME"] = "two"
        self.assert_refused('the region "two"', "[one]")
        os.environ["OS_USERNAME"] = "you"
        self.assert_refused("the OS_ variables are refused")
        del os.environ["OS_PASSWORD"]
        self.assert_refused("OS_PASSWORD")


if __name__ == "__main__":
    unittest.main()
