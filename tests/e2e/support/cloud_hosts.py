"""Google's and Microsoft's host names, pointed at loopback inside the lab, and a server that answers for them."""

import base64
import json
import logging
import ssl
import subprocess
import threading

from werkzeug import Request, Response
from werkzeug.serving import make_server

ACCOUNT = "labstates"
BLOB_HOST, BLOB_ADDRESS = f"{ACCOUNT}.blob.core.windows.net", "127.0.0.3"
ADDRESS = "127.0.0.2"
HOSTS = [
    "storage.googleapis.com",
    "oauth2.googleapis.com",
    "sts.googleapis.com",
    "iamcredentials.googleapis.com",
    "login.microsoftonline.com",
    "management.azure.com",
    "cloudkms.googleapis.com",
    "lab.vault.azure.net",
    "pipeline.test",
    "own.blob.test",
]


def reply(body, status=200):
    return Response(json.dumps(body), status, content_type="application/json")


def unpadded(content):
    return base64.urlsafe_b64encode(content).decode().rstrip("=")


def padded(text):
    return base64.urlsafe_b64decode(text + "==")


def jwt_parts(token):
    """The header and the claims."""
    return [json.loads(padded(part)) for part in token.split(".")[:2]]


class CloudHosts:
    """`handlers` has a function for each host that is to answer."""

    def __init__(self, folder):
        self.folder, self.handlers = folder, {}
        names = ",".join(f"DNS:{host}" for host in [*HOSTS, BLOB_HOST])
        self.openssl("req -x509 -newkey rsa:2048 -nodes -subj /CN=authority -keyout ca.key -out ca.pem")
        self.openssl(
            "req -x509 -newkey rsa:2048 -nodes -subj /CN=cloud -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key"
            f" -addext subjectAltName={names} -addext basicConstraints=CA:FALSE"
        )
        # The lab has mounts of its own, so the machine's file stays as it is.
        (folder / "hosts").write_text(f"127.0.0.1 localhost\n{ADDRESS} {' '.join(HOSTS)}\n{BLOB_ADDRESS} {BLOB_HOST}\n")
        subprocess.run(["mount", "--bind", folder / "hosts", "/etc/hosts"], check=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(folder / "cert.pem", folder / "key.pem")
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._server = make_server(ADDRESS, 443, Request.application(self._serve), True, ssl_context=tls)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self._server.shutdown()
        subprocess.run(["umount", "/etc/hosts"], check=True)

    def openssl(self, arguments, stdin=b""):
        command = ["openssl", *arguments.split()]
        return subprocess.run(command, cwd=self.folder, input=stdin, check=True, capture_output=True).stdout

    def is_signed_by_own_key(self, token):
        """Whether `key.pem` signed this JWT. Signatures of this kind are deterministic."""
        message, _, signature = token.rpartition(".")
        return padded(signature) == self.openssl("dgst -sha256 -sign key.pem", message.encode())

    def _serve(self, request):
        request.get_data()
        return self.handlers.get(request.host, lambda _: Response(status=404))(request)
