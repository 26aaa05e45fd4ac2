"""Times each verb on one collection, in both protocols and both encodings."""

import json
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from ..servers import Server, load, write
from ..workloads import Json, line
from .curl import JSON, PROTOBUF, Curl, Request
from .inputs import WIDGETS, Collection
from .meter import Costs, measure, settle

TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io"
OURS = "labelSelector=study%3Dwide"
Case = tuple[str, list[Request]]


def encoded(body: object) -> bytes:
    return json.dumps(body, separators=(",", ":")).encode()


def marked(body: Json, mark: str) -> Json:
    """With one more label, so that the write changes something."""
    metadata = body.get("metadata", {})
    return body | {"metadata": metadata | {"labels": metadata.get("labels", {}) | {"mark": mark}}}


def on_objects(curl: Curl, collection: Collection, prefix: str) -> Iterator[Case]:
    """Each case must be sent before the next is asked for. Dry runs give the protobuf bodies."""
    path, media = collection.path, curl.accept
    made = [collection.make(f"{prefix}-{i}", i) for i in range(collection.sample)]
    paths = [f"{path}/{each['metadata']['name']}" for each in made]

    def patches(kind: str, bodies: list[object], query: str = "") -> list[Request]:
        pairs = zip(paths, bodies)
        return [Request("PATCH", at + query, encoded(b), f"application/{kind}") for at, b in pairs]

    def whole(mark: str) -> list[object]:
        return [marked(each, mark) for each in made]

    bodies = list(map(encoded, made))
    if media == PROTOBUF:
        bodies = curl.fetch([Request("POST", f"{path}?dryRun=All", body) for body in bodies])
    yield "create", [Request("POST", path, body, media) for body in bodies]
    yield "get", [Request("GET", at) for at in paths]
    bodies = curl.fetch(patches("merge-patch+json", [marked({}, "a")] * len(made), "?dryRun=All"))
    yield "update", [Request("PUT", at, body, media) for at, body in zip(paths, bodies)]
    yield "merge patch", patches("merge-patch+json", [marked({}, "b")] * len(made))
    steps = [{"op": "replace", "path": "/metadata/labels/mark", "value": "c"}]
    yield "JSON patch", patches("json-patch+json", [steps] * len(made))
    if path != WIDGETS:
        yield "strategic patch", patches("strategic-merge-patch+json", whole("d"))
    yield "apply", patches("apply-patch+yaml", whole("e"), "?fieldManager=wide&force=true")
    if keys := made[0].get("data"):
        moves = [{"op": "move", "from": f"/data/{k}", "path": f"/data/old-{k}"} for k in keys]
        yield "JSON patch of each key", patches("json-patch+json", [moves] * len(made))
    yield "delete", [Request("DELETE", at) for at in paths]


def pages(curl: Curl, path: str, limit: int) -> list[Request]:
    """Follows a paged list once, untimed, for its tokens."""
    requests = [Request("GET", f"{path}?limit={limit}")]
    while True:
        page = Request("GET", requests[-1].path, accept=TABLE)
        if not (token := json.loads(curl.fetch([page])[0])["metadata"].get("continue")):
            return requests
        requests.append(Request("GET", f"{path}?limit={limit}&continue={quote(token)}"))


def on_all(curl: Curl, path: str) -> Iterator[Case]:
    yield "list", [Request("GET", path)]
    yield "paged list", pages(curl, path, 500)
    yield "list by label", [Request("GET", f"{path}?labelSelector=tenth%3D3")]
    yield "list by field", [Request("GET", f"{path}?fieldSelector=metadata.name%3Dobject-3")]
    if curl.accept == JSON:
        yield "Table list", [Request("GET", path, accept=TABLE)]


def run(server: Server, files: Path, collection: Collection) -> Costs:
    """A verb on single objects costs so much an object, and any other so much in all."""
    path, count, size = collection.path, collection.count, collection.object_scale
    bodies = (collection.make(f"object-{i}", i) for i in range(count))
    fill = write(files / "fill", (line("POST", path, body) for body in bodies))
    costs = {"create, many at once": measure(server, lambda: load(server, fill, 32), size, count)}
    settle(server)
    for media in (JSON,) if path == WIDGETS else (JSON, PROTOBUF):
        for version in "1.1", "2":
            curl = Curl(server, files, version, media)
            encoding = "json" if media == JSON else "pb"
            wire = f"h{version[0]} {encoding}"
            for verb, requests in on_all(curl, path):
                job = size if verb == "list by field" else size * count
                costs[f"{verb}, {wire}"] = curl.send(requests, job)
            watch = f"{path}?watch=true&resourceVersion=0&timeoutSeconds=30&{OURS}"
            costs[f"watch, {wire}"] = curl.watch(watch, count, size * count)
            for verb, requests in on_objects(curl, collection, wire.replace(" ", "-")):
                costs[f"{verb}, {wire}"] = curl.send(requests, size, len(requests))
    if not path.endswith("/namespaces"):  # They have no such verb.
        requests = [Request("DELETE", f"{path}?{OURS}")]
        costs[f"delete collection, {wire}"] = curl.send(requests, size * count)
    return costs
