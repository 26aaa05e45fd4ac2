"""The sources on this machine: itself, and the real Vagrant over a stand-in for VirtualBox."""

import os
import shutil
import unittest
from pathlib import Path

from cloud_harness import CloudTest

VAGRANTFILE = """Vagrant.configure("2") do |config|
  config.vm.box = "none"
  %w[minion-1 halted never-started].each { |name| config.vm.define name }
end"""
VBOXMANAGE = """#!/bin/sh
case "$1 $2" in
  --version*) echo 7.0.10r1 ;;
  "showvminfo id-halted") echo 'VMState="poweroff"' ;;
  showvminfo*) printf 'memory=2048\\ncpus=2\\nVMState="running"\\n' ;;
  guestproperty*) echo "Value: 192.168.56.11" ;;
esac"""


class LocalTest(CloudTest):
    provider = "local"

    def test_this_machine_is_a_node(self):
        self.start()
        (node,) = self.server.items("/api/v1/nodes")
        self.assertEqual(node["status"]["capacity"]["cpu"], str(os.cpu_count()))
        self.assertIn("ephemeral-storage", node["status"]["capacity"])
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        self.assertEqual(node["status"]["nodeInfo"]["bootID"], boot)


@unittest.skipUnless(shutil.which("vagrant"), "Vagrant is not installed; tools/test installs it")
class VagrantTest(CloudTest):
    provider = "vagrant"

    def setUp(self):
        super().setUp()
        self.write("VBoxManage", VBOXMANAGE).chmod(0o755)
        os.environ["PATH"] = f"{self.scratch}:{os.environ['PATH']}"
        os.environ.update(VAGRANT_CWD=str(self.scratch), VAGRANT_DEFAULT_PROVIDER="virtualbox")

    def test_running_machines_are_nodes(self):
        self.write("Vagrantfile", VAGRANTFILE)
        for name in "minion-1", "halted":
            folder = self.scratch / ".vagrant" / "machines" / name / "virtualbox"
            folder.mkdir(parents=True)
            (folder / "id").write_text(f"id-{name}")
        self.start()
        self.await_nodes("minion-1")
        self.assert_node(
            "minion-1",
            "vagrant://virtualbox/id-minion-1",
            [None] * 3,
            ["InternalIP 192.168.56.11"],
            {"cpu": "2", "memory": "2Gi"},
        )

    def test_a_folder_without_a_project_stops_the_start(self):
        self.assert_refused("vagrant status", "A Vagrant environment")


if __name__ == "__main__":
    unittest.main()
