"""Keys and certificate requests, made with the openssl program."""

import base64

from harness import eventually, run

REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
SERVING = ["digital signature", "server auth"]
CLIENT = ["digital signature", "client auth"]


def node_subject(name):
    return f"/O=system:nodes/CN=system:node:{name}"


def openssl_req(key, subject, *flags):
    """Writes a new key, and returns a request for it; with -x509, a self-signed certificate."""
    new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key]
    return run("openssl", "req", "-new", *new_key, "-subj", subject, *flags).stdout


def signing_request(key, signer, subject, usages, names=None, **spec):
    pem = openssl_req(key, subject, *(["-addext", "subjectAltName=" + names] if names else []))
    spec |= {"signerName": "kubernetes.io/" + signer, "usages": usages}
    spec["request"] = base64.b64encode(pem.encode()).decode()
    return {"metadata": {"generateName": "request-"}, "spec": spec}


def outcome(server, name):
    """Waits for the request's certificate, or for the message with which it fails."""

    def settled():
        status = server.call("GET", f"{REQUESTS}/{name}")["status"]
        failures = [
            each["message"] for each in status.get("conditions", []) if each["type"] == "Failed"
        ]
        return base64.b64decode(status.get("certificate", "")).decode() or "".join(failures)

    return eventually(settled)


def approve(server, name):
    request = server.call("GET", f"{REQUESTS}/{name}")
    request["status"] = {"conditions": [{"type": "Approved", "status": "True"}]}
    server.call("PUT", f"{REQUESTS}/{name}/approval", request)
    return outcome(server, name)
