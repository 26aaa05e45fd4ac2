"""Lists and watches a collection that is several times too large for one brief scan."""

import itertools
import json
import unittest

from harness import DEFAULT, MERGE, ServerTest, config_map

MAPS = f"{DEFAULT}/configmaps"
JSON = "application/json"
PROTOBUF = "application/vnd.kubernetes.protobuf"
NAMES = [f"m{number:03}" for number in range(200)]
# A brief scan ends after 2 MiB, or 52 of these, so it can pass the gap and select nothing.
VALUE_BYTES = 40_000
RARE = NAMES[:2] + NAMES[150:152] + NAMES[-1:]
SELECTIONS = {
    "": NAMES,
    "rare": RARE,
    "!rare": [name for name in NAMES if name not in RARE],
    "absent": [],
}


def value_of(name):
    return name * (VALUE_BYTES // len(name))


def read_varint(data, at):
    value = 0
    for shift in itertools.count(0, 7):
        value |= (data[at] & 0x7F) << shift
        at += 1
        if data[at - 1] < 0x80:
            return value, at


def fields(message, number):
    """The values of one field of a protobuf message, whose lengths must add up."""
    values, at = [], 0
    while at < len(message):
        tag, at = read_varint(message, at)
        value, at = read_varint(message, at)
        if tag & 7 == 2:
            value, at = message[at : at + value], at + value
        if tag >> 3 == number:
            values.append(value)
    assert at == len(message), "a field runs past the end of its message"
    return values


def field(message, *path):
    for number in path:
        message = b"".join(fields(message, number))
    return message


def unwrap(body):
    assert body.startswith(b"k8s\0"), body[:100]
    return field(body[4:], 2)


def summary(item):
    """The name, version and value of a ConfigMap in either encoding."""
    if isinstance(item, bytes):
        return tuple(field(item, *path).decode() for path in [(1, 1), (1, 6), (2, 2)])
    metadata = item["metadata"]
    return metadata.get("name", ""), metadata["resourceVersion"], item.get("data", {}).get("k", "")


def read_event(stream, encoding):
    if encoding == JSON:
        event = json.loads(stream.readline())
        return event["type"], summary(event["object"])
    frame = stream.read(int.from_bytes(stream.read(4), "big"))
    return field(frame, 1).decode(), summary(unwrap(field(frame, 2, 1)))


class LongListTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.server.start("--controllers=none")
        self.versions = {}
        for name in reversed(NAMES):
            sent = config_map(name, k=value_of(name))
            sent["metadata"]["labels"] = {"rare": "yes"} if name in RARE else {}
            self.versions[name] = self.server.call("POST", MAPS, sent)["metadata"][
                "resourceVersion"
            ]

    def page(self, query, encoding):
        """Returns its items and its continue token."""
        reply = self.server.client.request("GET", f"{MAPS}?{query}", headers={"Accept": encoding})
        self.assertEqual((reply.status, reply.headers["Content-Type"]), (200, encoding))
        if encoding == JSON:
            body = reply.json
            return list(map(summary, body["items"])), body["metadata"].get("continue", "")
        body = unwrap(reply.raw)
        return list(map(summary, fields(body, 2))), field(body, 1, 3).decode()

    def assert_items(self, items, names):
        self.assertEqual([item[:2] for item in items], [(n, self.versions[n]) for n in names])
        self.assertEqual([name for name, _, value in items if value != value_of(name)], [])

    def test_a_list_is_complete_and_in_order(self):
        for encoding, (selector, names) in itertools.product([JSON, PROTOBUF], SELECTIONS.items()):
            with self.subTest(encoding=encoding, selector=selector):
                items, token = self.page(f"labelSelector={selector}", encoding)
                self.assert_items(items, names)
                self.assertEqual(token, "")

    def test_pages_show_the_state_of_the_first(self):
        cases = [("", 7), ("", 90), ("rare", 2), ("!rare", 90)]
        for encoding, (selector, limit) in itertools.product([JSON, PROTOBUF], cases):
            with self.subTest(encoding=encoding, selector=selector, limit=limit):
                query = f"labelSelector={selector}&limit={limit}"
                items, token = self.page(query, encoding)
                last = SELECTIONS[selector][-1]
                change = {"metadata": {"annotations": {"after": f"{query} {encoding}"}}}
                changed = self.server.call("PATCH", f"{MAPS}/{last}", change, MERGE)
                while token:
                    self.assertEqual(len(items) % limit, 0)
                    more, token = self.page(f"{query}&continue={token}", encoding)
                    items += more
                self.assert_items(items, SELECTIONS[selector])
                self.versions[last] = changed["metadata"]["resourceVersion"]

    def test_a_watch_starts_with_all_that_it_selects(self):
        query = "watch=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan"
        for encoding, (selector, names) in itertools.product([JSON, PROTOBUF], SELECTIONS.items()):
            path = f"{MAPS}?{query}&allowWatchBookmarks=true&labelSelector={selector}"
            with self.subTest(encoding=encoding, selector=selector):
                connection = self.server.client.connect()
                self.addCleanup(connection.close)
                headers = self.server.client.headers | {"Accept": encoding}
                connection.request("GET", path, headers=headers)
                stream = connection.getresponse()
                items = []
                while (event := read_event(stream, encoding))[0] == "ADDED":
                    items.append(event[1])
                self.assertEqual(event[0], "BOOKMARK")
                self.assert_items(items, names)


if __name__ == "__main__":
    unittest.main()
