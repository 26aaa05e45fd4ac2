"""Sends requests one after the other over one connection, in either protocol and encoding."""

import base64
import os
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE

from ..servers import Server
from .meter import Cost, measure

Process = subprocess.Popen[bytes]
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
        self.server, self.files, self.version, self.accept = server, files, version, accept
        self.gate = files / "gate"  # A pipe. curl cannot go on until its other end is opened.
        if not self.gate.exists():
            os.mkfifo(self.gate)
        fields = dict(re.findall(r'([\w-]+)"?: +"?([^\s",{}\[]+)', server.kubeconfig.read_text()))
        self.url = fields["server"]
        self.options = [f"http{version}", 'header "Expect:"', 'noproxy "*"', "globoff"]
        report = r'write-out "%{stderr}%{http_version} %{num_connects}\n"'
        self.options += ["no-buffer", "fail", report]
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

    def section(self, request: Request, number: int, output: object) -> str:
        lines = [*self.options, f'url "{self.url}{request.path}"', f"request {request.method}"]
        lines += [f'header "Accept: {request.accept or self.accept}"', f'output "{output}"']
        if request.body:
            body = self.files / f"body-{number}"
            body.write_bytes(request.body)
            lines += [f'data-binary "@{body}"', f'header "Content-Type: {request.media}"']
        return "\n".join(lines)

    @contextmanager
    def connected(self, requests: Sequence[Request], output: str) -> Iterator[Process]:
        """curl has shaken hands, and waits at the gate. `{}` in `output` is a request's number."""
        hello = Request("GET", "/version", accept=JSON)
        sections = [self.section(hello, 0, os.devnull), self.section(hello, 0, self.gate)]
        sections += (self.section(each, i, output.format(i)) for i, each in enumerate(requests))
        (self.files / "curl").write_text("\nnext\n".join(sections))
        command = ["curl", "-q", "-sS", "--fail-early", "--config", str(self.files / "curl")]
        with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, bufsize=0) as process:
            try:
                assert process.stderr
                if (first := process.stderr.readline().decode()) != f"{self.version} 1\n":
                    raise RuntimeError(f"curl did not connect in HTTP/{self.version}: {first}")
                time.sleep(0.002)  # For the second answer.
                yield process
            finally:
                process.kill()

    def send(self, requests: Sequence[Request], job: float, times: int = 1) -> Cost:
        with self.connected(requests, os.devnull) as process:
            return measure(self.server, lambda: self.finish(process), job, times)

    def fetch(self, requests: Sequence[Request]) -> list[bytes]:
        with self.connected(requests, f"{self.files}/answer-{{}}") as process:
            self.finish(process)
        return [(self.files / f"answer-{i}").read_bytes() for i in range(len(requests))]

    def finish(self, process: Process) -> None:
        """All requests must succeed, on the one connection."""
        self.gate.read_bytes()
        said = process.communicate()[1].decode()
        if process.returncode or set(said.splitlines()) != {f"{self.version} 0"}:
            raise RuntimeError(f"curl: {said[-300:]}")

    def watch(self, path: str, count: int, job: float) -> Cost:
        """Until `count` objects have been added."""

        def read() -> None:
            self.gate.read_bytes()
            left, tail = count, b""
            while left > 0:
                if not (process.stdout and (data := process.stdout.read(1 << 20))):
                    raise RuntimeError(f"a watch ended {left} objects short")
                left -= (tail + data).count(b"ADDED")
                tail = (tail + data)[-4:]
            process.kill()
            process.wait()

        with self.connected([Request("GET", path)], "-") as process:
            return measure(self.server, read, job)
