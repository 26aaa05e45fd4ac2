"""oVirt, against a fake."""

import os
import unittest

from cloud_harness import SECRET, CloudTest, Fake

ADDRESSES = """<reported_devices><reported_device><ips><ip><address>10.0.0.4</address></ip>
    <ip><address>fe80::1</address></ip></ips></reported_device></reported_devices>"""
CARD = """<host_device><vendor><name>NVIDIA Corporation</name></vendor>
    <product><name>{}</name></product></host_device>"""
DOCUMENTS = {
    "/clusters/c": "<cluster><name>Default</name><data_center id='d'/></cluster>",
    "/datacenters/d": "<data_center><name>east</name></data_center>",
    "/instancetypes/t": "<instance_type><name>Large</name></instance_type>",
    "/vms/a/reporteddevices": ADDRESSES,
    "/vms/a/hostdevices": f"<host_devices>{CARD.format('T4')}{CARD.format('Audio')}</host_devices>",
    "/vms/a/mediateddevices": """<vm_mediated_devices><vm_mediated_device><spec_params><property>
        <name>mdevType</name><value>nvidia-22</value></property></spec_params></vm_mediated_device>
        </vm_mediated_devices>""",
    "/vms/a/diskattachments": """<disk_attachments><disk_attachment><bootable>true</bootable><disk>
        <provisioned_size>10737418240</provisioned_size></disk></disk_attachment>
        </disk_attachments>""",
}


def fault(status, detail):
    return status, f"<fault><reason>Operation Failed</reason><detail>{detail}</detail></fault>"


class Engine(Fake):
    token = "first"
    is_administrator = True
    states = {"a": "up", "b": "up", "c": "down"}

    def answer(self, asked):
        if asked.path == "/ovirt-engine/sso/oauth/token":
            if (asked.fields["username"], asked.fields["password"]) == ("admin@internal", SECRET):
                return 200, {"access_token": self.token}
            return 400, {"error": "access_denied", "error_description": "Cannot authenticate user"}
        if asked.headers["Authorization"] != f"Bearer {self.token}":
            return 401, "<html>Unauthorized</html>"
        path = asked.path.removeprefix("/ovirt-engine/api")
        follows = asked.fields.get("follow") == "reported_devices"
        if not self.is_administrator and (follows or asked.headers["Filter"] != "true"):
            return fault(400, "query execution failed due to insufficient permissions.")
        if path != "/vms":
            return (200, DOCUMENTS[path]) if path in DOCUMENTS else fault(404, "")
        vms = (
            f"""<vm id="{name}"><name>{name}</name><status>{state}</status><cluster id="c"/>
            <instance_type id="t"/><memory>8589934592</memory>{ADDRESSES if follows else ""}<cpu>
            <topology><cores>3</cores><sockets>2</sockets><threads>2</threads></topology>
            </cpu></vm>"""
            for name, state in self.states.items()
        )
        return 200, f"<vms>{''.join(vms)}</vms>"


class OvirtTest(CloudTest):
    provider = "ovirt"

    def setUp(self):
        super().setUp()
        self.engine = self.serve(Engine())
        os.environ["OVIRT_URL"] = f"{self.engine.url}/ovirt-engine/api"
        os.environ.update(OVIRT_USERNAME="admin@internal", OVIRT_PASSWORD=SECRET)

    def check_listing(self):
        self.start()
        self.await_nodes("a", "b")
        size = {"cpu": "12", "memory": "8Gi", "ephemeral-storage": "10Gi", "nvidia.com/gpu": "2"}
        self.assert_node(
            "a", "ovirt://a", ["east", "Default", "Large"], ["InternalIP 10.0.0.4"], size
        )

    def test_a_machine_that_does_not_respond_stays_and_one_that_is_down_goes(self):
        self.check_listing()
        self.engine.token = "second"
        self.engine.states = {"a": "not_responding", "b": "down"}
        self.await_nodes("a")
        self.assert_untouched("a")
        self.assertEqual(self.engine.count("/clusters/c"), 1)

    def test_a_plain_user_sees_the_same(self):
        self.engine.is_administrator = False
        self.check_listing()

    def test_wrong_settings_are_named(self):
        os.environ["OVIRT_USERNAME"] = "admin"
        self.assert_refused("OVIRT_USERNAME", "Cannot authenticate")
        del os.environ["OVIRT_URL"]
        self.assert_refused("OVIRT_URL")


if __name__ == "__main__":
    unittest.main()
