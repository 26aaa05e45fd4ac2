"""The bounds on connections and requests, and clients that are slow or greedy."""

import os
import shlex
import socket
import struct
import unittest
from unittest import mock

import harness
from harness import DEFAULT, ServerTest, config_map, eventually, run

MAPS = f"{DEFAULT}/configmaps"
DATA, HEADERS, RESET, SETTINGS, PING = 0, 1, 3, 4, 6
END_STREAM, END_HEADERS = 1, 4
REFUSED_STREAM, CANCEL = 7, 8


class Http2:
    """Just enough of a client to misbehave with. It never opens a window."""

    def __init__(self, client, window=65535):
        client.tls.set_alpn_protocols(["h2"])
        self.socket = dial(client)
        self.input = self.socket.makefile("rb")
        self.socket.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        self.send(SETTINGS, 0, 0, struct.pack(">HI", 4, window))

    def close(self):
        self.input.close()
        self.socket.close()

    def send(self, kind, flags, stream, payload):
        size = len(payload).to_bytes(3, "big")
        self.socket.sendall(size + struct.pack(">BBI", kind, flags, stream) + payload)

    def request(self, stream, method, path, flags=END_STREAM):
        fields = {":method": method, ":scheme": "https", ":authority": "muster", ":path": path}
        block = "".join(f"\0{chr(len(k))}{k}{chr(len(v))}{v}" for k, v in fields.items())
        self.send(HEADERS, flags | END_HEADERS, stream, block.encode())

    def wait_for(self, wanted):
        """Returns the stream and the payload of the next frame of that kind."""
        while True:
            size = int.from_bytes(self.input.read(3), "big")
            kind, _, stream = struct.unpack(">BBI", self.input.read(6))
            payload = self.input.read(size)
            if kind == wanted:
                return stream, payload

    def next_reset(self):
        stream, code = self.wait_for(RESET)
        return stream, int.from_bytes(code, "big")


def dial(client):
    plain = socket.create_connection((client.server.hostname, client.server.port), timeout=90)
    return client.tls.wrap_socket(plain, server_hostname=client.server.hostname)


class LoadTest(ServerTest):
    def start(self):
        self.server.start("--controllers=none")

    def closing(self, thing):
        self.addCleanup(thing.close)
        return thing

    def watch(self, path):
        connection = self.closing(self.server.client.connect())
        connection.request("GET", f"{path}?watch=1")
        return connection.getresponse()

    def is_served(self, client):
        """Opens one more connection, and keeps it."""
        connection = self.closing(client.connect())
        try:
            connection.request("GET", "/healthz")
            return connection.getresponse().read() == b"ok"
        except OSError:
            return False

    def test_one_client_cannot_take_all_connections(self):
        script = f'#!/bin/sh\nulimit -n 256\nexec {shlex.quote(harness.MUSTER)} "$@"\n'
        limited = self.write("limited", script)
        limited.chmod(0o700)
        with mock.patch.object(harness, "MUSTER", str(limited)):
            self.start()
        anonymous = self.server.connect(credentials=False)
        self.assertEqual(sum(self.is_served(anonymous) for _ in range(100)), 64)
        self.server.call("POST", MAPS, config_map("still-served"))

    def test_closed_connections_leave_no_descriptors(self):
        self.start()
        descriptors = f"/proc/{self.server.process.pid}/fd"
        before = len(os.listdir(descriptors))
        for _ in range(50):
            dial(self.server.client).close()
        eventually(lambda: len(os.listdir(descriptors)) <= before)

    def test_pipelined_requests_are_all_answered(self):
        self.start()
        peer = self.closing(dial(self.server.client))
        request = b"GET /healthz HTTP/1.1\r\nHost: muster\r\n"
        peer.sendall((request + b"\r\n") * 999 + request + b"Connection: close\r\n\r\n")
        with peer.makefile("rb") as answers:
            self.assertEqual(answers.read().count(b"HTTP/1.1 200"), 1000)

    def test_unfinished_bodies_share_a_budget(self):
        self.start()
        peer = self.closing(Http2(self.server.connect()))
        # Each body stays within its stream's window, and the 65th exceeds the 64 MiB.
        for stream in range(1, 131, 2):
            peer.request(stream, "POST", MAPS, flags=0)
            for _ in range(63):
                peer.send(DATA, 0, stream, b" " * 16384)
            peer.send(DATA, 0, stream, b" " * 8192)
            if stream < 129:
                peer.send(PING, 0, 0, bytes(8))
                peer.wait_for(PING)
        self.assertEqual(peer.next_reset(), (129, REFUSED_STREAM))
        peer.request(131, "GET", "/healthz")
        self.assertEqual(peer.wait_for(DATA), (131, b"ok"))

    def test_a_bad_certificate_is_not_taken_for_none(self):
        self.start()
        pem = self.scratch / "stranger.pem"
        key = self.scratch / "stranger.key"
        make = "openssl req -x509 -nodes -newkey rsa:2048 -subj /O=system:masters/CN=admin"
        run(*make.split(), "-keyout", key, "-out", pem)
        client = self.server.connect(credentials=False)
        self.assertTrue(self.is_served(client))
        client.tls.load_cert_chain(pem, key)
        self.closing(client.connection)
        self.assertEqual(client.request("GET", "/healthz").status, 401)

    @unittest.skipUnless(os.environ.get("MUSTER_SLOW_TESTS"), "waits for the real timeouts")
    def test_slow_clients_are_dropped_and_quiet_watches_are_not(self):
        self.start()
        client = self.server.client
        secrets = f"{DEFAULT}/secrets"
        quiet = self.watch(secrets)
        deaf = self.watch(MAPS)
        for i in range(30):
            self.server.call("POST", MAPS, config_map(f"m{i}", text="x" * 900_000))
        trickles = [self.closing(dial(client)) for _ in range(2)]
        trickles[0].sendall(b"GET /healthz HTTP/1.1\r\nHo")
        trickles[1].sendall(f"POST {MAPS} HTTP/1.1\r\nContent-Length: 9\r\n\r\n{{".encode())
        unfinished = self.closing(Http2(self.server.connect()))
        unfinished.request(1, "GET", f"{secrets}?watch=1")
        unfinished.request(3, "POST", MAPS, flags=0)
        shut = self.closing(Http2(self.server.connect(), window=10))
        shut.request(1, "GET", f"{MAPS}?watch=1")

        for peer in trickles:
            self.assertIn(b" 408 ", peer.recv(100))
        self.assertEqual(unfinished.next_reset(), (3, CANCEL))
        self.assertEqual(shut.next_reset(), (1, CANCEL))
        # Reading would count as progress, so the reset is looked for in the socket's state.
        with socket.socket(fileno=os.dup(deaf.fileno())) as raw:
            eventually(lambda: raw.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR), seconds=60)
        self.server.call("POST", secrets, {"metadata": {"name": "late"}})
        self.assertIn(b'"late"', quiet.readline())
        self.assertIn(b'"late"', unfinished.wait_for(DATA)[1])


if __name__ == "__main__":
    unittest.main()
