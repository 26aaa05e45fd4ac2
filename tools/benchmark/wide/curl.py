"""Sends requests one after the other over one connection, in either protocol and encoding."""

import base64
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..servers import Server

JSON = "application/json"
PROTOBUF = "application/vnd.kubernetes.protobuf"


@dataclass
class Request:
    method: str
    path: str
    body: bytes = b""
    media: str = JSON
    accept: str = ""  # In place of the client's.


class Curl:
    def __init__(self, server: Server, files: Path, version: str, accept: str) -> None:
        self.files, self.version, self.accept = files, version, accept
        fields = dict(re.findall(r'([\w-]+)"?: +"?([^\s",{}\[]+)', server.kubeconfig.read_text()))
        self.url = fields["server"]
        self.options = [f"http{version}", 'header "Expect:"', 'noproxy "*"', "globoff"]
        pems = {
            "cacert": "certificate-authority",
            "cert": "client-certificate",
            "key": "client-key",
        }
        for option, field in pems.items():
            if data := fields.get(f"{field}-data"):
                (files / option).write_bytes(base64.b64decode(data))
                self.options.append(f'{option} "{files / option}"')
        if "token" in fields:
            self.options.append(f'header "Authorization: Bearer {fields["token"]}"')

    def prepare(self, requests: Sequence[Request], output: str = "/dev/null") -> None:
        """`{}` in `output` stands for the request's number."""
        sections = []
        for number, request in enumerate(requests):
            lines = [*self.options, f'url "{self.url}{request.path}"', f"request {request.method}"]
            lines += [f'header "Accept: {request.accept or self.accept}"', "no-buffer"]
            lines += [f'output "{output.format(number)}"', "fail-with-body"]
            lines.append(r'write-out "%{stderr}%{http_version} %{num_connects}\n"')
            if request.body:
                body = self.files / f"body-{number}"
                body.write_bytes(request.body)
                lines += [f'data-binary "@{body}"', f'header "Content-Type: {request.media}"']
            sections.append("\n".join(lines))
        (self.files / "curl").write_text("\nnext\n".join(sections))

    def command(self) -> list[str]:
        return ["curl", "-q", "-sS", "--fail-early", "--config", str(self.files / "curl")]

    def send(self) -> None:
        """Sends what was prepared. All must succeed, in the right protocol, on one connection."""
        done = subprocess.run(self.command(), capture_output=True, text=True)
        first, *rest = done.stderr.splitlines()
        if done.returncode or first != f"{self.version} 1" or set(rest) - {f"{self.version} 0"}:
            raise RuntimeError(f"curl: {done.stderr[-300:]}")

    def fetch(self, requests: Sequence[Request]) -> list[bytes]:
        self.prepare(requests, f"{self.files}/answer-{{}}")
        self.send()
        return [(self.files / f"answer-{i}").read_bytes() for i in range(len(requests))]

    def watch(self, count: int) -> None:
        """Reads a watch, prepared with the output `-`, until `count` objects have been added."""
        pipe = subprocess.PIPE
        with subprocess.Popen(self.command(), stdout=pipe, stderr=pipe, bufsize=0) as process:
            assert process.stdout
            tail = b""
            while count > 0 and (data := process.stdout.read(1 << 20)):
                count -= (tail + data).count(b"ADDED")
                tail = (tail + data)[-4:]
            process.terminate()
        if count > 0:
            raise RuntimeError(f"a watch ended {count} objects short")
