"""EC2: against moto, and against a fake for what moto never does."""

import json
import os
import subprocess
import threading
import unittest
import urllib.request
from pathlib import Path
from urllib.parse import urlencode
from xml.etree import ElementTree

from cloud_harness import SECRET, CloudTest, Fake, free_port
from harness import APPS, DEFAULT, deployment, eventually

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
MOTO = CACHE / "muster-moto" / "bin" / "moto_server"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
KEYS = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": SECRET}


@unittest.skipUnless(MOTO.exists(), "moto is not installed; tools/test fetches it")
class MotoTest(CloudTest):
    provider = "aws"

    def setUp(self):
        super().setUp()
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        os.environ.update(KEYS, AWS_REGION="us-east-1", AWS_ENDPOINT_URL=self.url)
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        log = self.scratch / "moto.log"
        with log.open("w") as out:
            command = [MOTO, "-H", "127.0.0.1", "-p", str(port)]
            self.moto = subprocess.Popen(command, stdout=out, stderr=out)
        self.addCleanup(self.stop_moto)
        eventually(lambda: "Running on" in log.read_text(), 120)

    def stop_moto(self):
        self.moto.kill()
        self.moto.wait()

    def aws(self, service, action, **fields):
        scope = f"AWS4-HMAC-SHA256 Credential=test/20270101/us-east-1/{service}/aws4_request"
        form = urlencode({"Action": action, "Version": "2016-11-15"} | fields).encode()
        with DIRECT.open(urllib.request.Request(self.url, form, {"Authorization": scope})) as reply:
            return ElementTree.parse(reply)

    def launch(self, name, kind="m5.large"):
        tag = {"ResourceType": "instance", "Tag.1.Key": "Name", "Tag.1.Value": name}
        fields = {f"TagSpecification.1.{key}": value for key, value in tag.items()}
        fields |= {"ImageId": "ami-12c6146b", "MinCount": 1, "MaxCount": 1, "InstanceType": kind}
        return self.aws("ec2", "RunInstances", **fields).findtext(".//{*}instanceId")

    def placements(self):
        return [pod["spec"].get("nodeName") for pod in self.server.items(f"{DEFAULT}/pods")]

    def test_an_instance_takes_a_pod_that_moves_when_it_ends_and_an_outage_removes_nothing(self):
        self.launch("bastion")
        self.start("--minion-regexp=minion-.*")
        first = self.launch("Minion-1", "g4dn.xlarge")
        self.await_nodes("minion-1")
        node = self.node("minion-1")
        self.assertEqual(node["spec"]["providerID"], f"aws:///us-east-1a/{first}")
        size = {"cpu": "4", "memory": "16Gi", "nvidia.com/gpu": "1", "ephemeral-storage": "125G"}
        self.assertEqual(node["status"]["capacity"], size | {"pods": "110"})
        self.server.call(
            "POST", f"{APPS}/replicasets", deployment("web", 1) | {"kind": "ReplicaSet"}
        )
        eventually(lambda: self.placements() == ["minion-1"])

        self.launch("minion-2")
        self.await_nodes("minion-1", "minion-2")
        self.assertNotIn("nvidia.com/gpu", self.node("minion-2")["status"]["capacity"])
        self.assertIn(
            "stop it there", self.server.muster("minions", "remove", "minion-2", status=1).stderr
        )
        self.aws("ec2", "TerminateInstances", **{"InstanceId.1": first})
        self.await_nodes("minion-2")
        eventually(lambda: self.placements() == ["minion-2"], 120)

        self.stop_moto()
        self.await_error("cannot reach")
        self.assertIn("the aws source fails: cannot reach", self.server.muster("minions").stderr)
        metrics = self.server.client.request("GET", "/metrics").raw.decode()
        self.assertIn('muster_minion_source_failing{reason="outage",source="aws"} 1', metrics)
        self.assertIn('muster_minion_source_age_seconds{source="aws"}', metrics)
        self.assert_untouched("minion-2")
        self.server.stop()
        self.start()
        self.assert_untouched("minion-2")

    def test_signatures_are_right_and_a_wrong_secret_or_region_stops_the_start(self):
        self.launch("a")
        os.environ["AWS_REGION"] = "us-east-9"
        self.assert_refused('no region "us-east-9"')
        os.environ["AWS_REGION"] = "us-east-1"
        allow = {"Effect": "Allow", "Action": "ec2:*", "Resource": "*"}
        policy = json.dumps({"Version": "2012-10-17", "Statement": [allow]})
        self.aws("iam", "CreateUser", UserName="u")
        self.aws("iam", "PutUserPolicy", UserName="u", PolicyName="p", PolicyDocument=policy)
        key = self.aws("iam", "CreateAccessKey", UserName="u")
        checking = f"{self.url}/moto-api/reset-auth", b"0", {"Content-Type": "text/plain"}
        DIRECT.open(urllib.request.Request(*checking)).close()
        os.environ["AWS_ACCESS_KEY_ID"] = key.findtext(".//{*}AccessKeyId")
        self.assert_refused("AWS_SECRET_ACCESS_KEY", "401")
        os.environ["AWS_SECRET_ACCESS_KEY"] = key.findtext(".//{*}SecretAccessKey")
        self.start()
        self.await_nodes("a")


def instance(number, name, state="running"):
    return f"""<item><instanceId>i-{number}</instanceId><instanceType>t</instanceType>
        <networkInterfaceSet><item><privateIpAddress>10.9.9.9</privateIpAddress></item>
        </networkInterfaceSet><privateIpAddress>10.0.0.{number}</privateIpAddress>
        <instanceState><name>{state}</name></instanceState>
        <placement><availabilityZone>us-east-1b</availabilityZone></placement>
        <cpuOptions><coreCount>3</coreCount><threadsPerCore>1</threadsPerCore></cpuOptions>
        <tagSet><item><key>Name</key><value>{name}</value></item></tagSet></item>"""


def error(status, code, message=""):
    body = f"<Code>{code}</Code><Message>{message}</Message>"
    return status, f"<Response><Errors><Error>{body}</Error></Errors></Response>"


class Ec2(Fake):
    """Has an instance a page, and plays the metadata service too."""

    pages = [instance(1, "a"), "", instance(2, "b")]
    last_token = ""
    gate = None

    def answer(self, asked):
        if asked.path.startswith("/latest"):
            return self.metadata(asked)
        if self.gate:
            self.gate.wait()
        action = asked.fields["Action"]
        if action == "DescribeInstanceTypes":
            size = "<vCpuInfo><defaultVCpus>8</defaultVCpus></vCpuInfo>"
            size += "<memoryInfo><sizeInMiB>512</sizeInMiB></memoryInfo>"
            body = f"<instanceTypeSet><item>{size}</item></instanceTypeSet>"
        else:
            pages, at = self.pages, int(asked.fields.get("NextToken", "+/0")[2:])
            token = f"+/{at + 1}" if at + 1 < len(pages) else self.last_token
            body = f"<instancesSet>{''.join(pages[at:at + 1])}</instancesSet>"
            body = f"<reservationSet><item>{body}</item></reservationSet>"
            body += f"<nextToken>{token}</nextToken>"
        return 200, f"<{action}Response>{body}</{action}Response>"

    def metadata(self, asked):
        if asked.method == "PUT":
            return 200, "session"
        if asked.headers["x-aws-ec2-metadata-token"] != "session":
            return 401, ""
        keys = {"AccessKeyId": "role", "SecretAccessKey": SECRET, "Token": "of-role"}
        return 200, keys if asked.path.endswith("/worker") else "worker"


class FakeEc2Test(CloudTest):
    provider = "aws"

    def setUp(self):
        super().setUp()
        self.ec2 = self.serve(Ec2())
        os.environ.update(KEYS, AWS_REGION="us-east-1", AWS_ENDPOINT_URL=self.ec2.url)
        os.environ["AWS_EC2_METADATA_SERVICE_ENDPOINT"] = self.ec2.url

    def use_files(self, config, credentials=""):
        for name in KEYS:
            os.environ.pop(name, None)
        os.environ["AWS_CONFIG_FILE"] = str(self.write("config", config))
        os.environ["AWS_SHARED_CREDENTIALS_FILE"] = str(self.write("credentials", credentials))

    def test_empty_pages_are_followed_and_an_unchanged_fleet_writes_nothing(self):
        self.start()
        self.await_nodes("a", "b")
        size = {"cpu": "3", "memory": "512Mi"}
        labels = ["us-east-1", "us-east-1b", "t"]
        self.assert_node("b", "aws:///us-east-1b/i-2", labels, ["InternalIP 10.0.0.2"], size)
        self.await_listings(self.ec2, "/", 9)
        before = self.node("a")
        self.await_listings(self.ec2, "/", 15)
        self.assertEqual(self.node("a"), before)

    def test_throttling_is_retried_and_broken_listings_remove_nothing(self):
        self.start()
        self.ec2.next_replies += [error(503, "RequestLimitExceeded")] * 2
        eventually(lambda: not self.ec2.next_replies)
        self.assertEqual(self.source()["error"], "")
        self.ec2.last_token = "+/1"
        self.await_error("circle")
        self.ec2.pages = [instance(1, "a"), "<cut"]
        self.await_error("not the XML")
        self.await_listings(self.ec2, "/", 10)
        self.assert_untouched("a", "b")

    def test_a_hung_listing_blocks_no_other_source_and_no_stop(self):
        self.start()
        self.ec2.gate = threading.Event()
        self.addCleanup(self.ec2.gate.set)
        self.server.muster("minions", "add", "c")
        self.await_nodes("a", "b", "c")
        self.server.muster("minions", "remove", "c")
        self.server.stop()

    def test_a_name_stays_with_its_machine_until_that_is_gone(self):
        self.ec2.pages = [instance(5, "a"), instance(6, "b", "pending")]
        self.start()
        self.ec2.pages = [instance(1, "a"), instance(5, "a", "rebooting")]
        eventually(lambda: self.source()["clashes"] == ["a"])
        self.await_listings(self.ec2, "/", 10)
        self.assert_untouched("a")
        self.assertIn("several machines named a", self.server.muster("minions").stderr)
        self.ec2.pages = [instance(1, "a"), instance(5, "a", "terminated")]
        eventually(lambda: "us-east-1b/i-1" in str(self.server.items("/api/v1/nodes")))
        self.server.stop()
        self.start("--aws-node-names=instance-id")
        self.await_nodes("i-1")

    def test_a_profile_is_read_again_when_its_keys_are_refused(self):
        config = "[profile p]\r\nregion = eu-west-1\r\ns3 =\r\n  region = other\r\n"
        keys = "\ufeff# Mine\n[p]\naws_access_key_id={}\naws_secret_access_key = x\n"
        keys += "aws_session_token = " + "t" * 2400
        self.use_files(config, keys.format("old"))
        del os.environ["AWS_REGION"]
        os.environ["AWS_PROFILE"] = "p"
        self.start()
        self.assertRegex(self.ec2.asked[0].headers["Authorization"], r"=old/\d+/eu-west-1/ec2/")
        self.assertEqual(self.ec2.asked[0].headers["X-Amz-Security-Token"], "t" * 2400)
        self.use_files(config, keys.format("new"))
        self.ec2.next_replies.append(error(400, "RequestExpired"))
        eventually(lambda: "=new/" in self.ec2.asked[-1].headers["Authorization"])

    def test_a_credential_process_runs_again_when_its_keys_expire(self):
        keys = {"AccessKeyId": "k", "SecretAccessKey": "s", "Expiration": "2020-01-01T00:00:00Z"}
        runs = self.write("runs", "")
        script = self.write("keys.sh", f"echo >>{runs}; echo '{json.dumps(keys)}'")
        self.use_files(f"[default]\ncredential_process = sh {script}")
        self.start()
        eventually(lambda: len(runs.read_text()) > 5)
        self.await_nodes("a", "b")

    def test_the_metadata_service_is_asked_only_if_allowed(self):
        self.use_files("")
        self.assert_refused("no credentials", "--cloud-metadata-credentials")
        self.assertEqual(self.ec2.asked, [])
        self.start("--cloud-metadata-credentials")
        self.await_nodes("a", "b")
        self.assertEqual(self.ec2.asked[3].headers["X-Amz-Security-Token"], "of-role")

    def test_wrong_settings_are_named_and_secrets_are_not(self):
        self.assert_refused("--minion-regexp", flags=["--minion-regexp=("], status=2)
        self.ec2.next_replies += [error(401, "AuthFailure", f"not {SECRET}")] * 2
        self.assert_refused("AWS_ACCESS_KEY_ID", "not ***")
        self.use_files("[default]\nrole_arn = arn:aws:iam::1:role/r")
        self.assert_refused("role_arn")
        self.use_files("", f"[default]\n{SECRET}")
        self.assert_refused("credentials, line 2")
        self.use_files("")
        os.environ["AWS_REGION"] = "us-east-1a"
        self.assert_refused('"us-east-1a" is not a region')
        os.environ["AWS_PROFILE"] = "nobody"
        self.assert_refused("AWS_PROFILE", "nobody")


if __name__ == "__main__":
    unittest.main()
