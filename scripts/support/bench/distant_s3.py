"""As much of S3 as a backend uses, at a fixed distance. moto's own work would add to that distance."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

PORT = 5030
ROUND_TRIP_SECONDS = 0.03
BACKEND = f"""
terraform {{
  backend "s3" {{
    bucket                      = "states"
    key                         = "FOLDER"
    region                      = "us-east-1"
    endpoints                   = {{ s3 = "http://127.0.0.1:{PORT}" }}
    use_path_style              = true
    use_lockfile                = true
    skip_credentials_validation = true
    skip_requesting_account_id  = true
  }}
}}
"""
ESTATE = f"""
states "s3" {{
  bucket                      = "states"
  prefix                      = "live/"
  region                      = "us-east-1"
  endpoints                   = {{ s3 = "http://127.0.0.1:{PORT}" }}
  use_path_style              = true
  skip_credentials_validation = true
  skip_requesting_account_id  = true
}}
"""
OBJECTS: dict[str, bytes] = {}
PAGE = 1000


def add_states(count: int, size: int) -> None:
    """States of roles as the AWS provider stores them, about 1.4 KB each."""
    statement = {"Action": "sts:AssumeRole", "Effect": "Allow", "Principal": {"Service": "lambda.amazonaws.com"}}
    tags = {"Team": "shop", "Environment": "live", "ManagedBy": "terraform"}

    def role(index: int) -> dict[str, object]:
        name = f"team-TEAM-service-{index}"
        attributes = {
            "arn": f"arn:aws:iam::123456789012:role/{name}",
            "assume_role_policy": json.dumps({"Statement": [statement], "Version": "2012-10-17"}),
            "create_date": "2026-01-02T03:04:05Z",
            "description": "Runs the service",
            "force_detach_policies": False,
            "id": name,
            "inline_policy": [],
            "managed_policy_arns": ["arn:aws:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole"],
            "max_session_duration": 3600,
            "name": name,
            "name_prefix": "",
            "path": "/",
            "permissions_boundary": "",
            "tags": tags,
            "tags_all": tags,
            "unique_id": f"AROATEAM{index:012}",
        }
        identity = {"account_id": "123456789012", "name": name}
        return {"index_key": index, "attributes": attributes, "identity": identity, "private": "bnVsbA=="}

    provider = 'provider["registry.terraform.io/hashicorp/aws"]'
    roles = {"mode": "managed", "type": "aws_iam_role", "name": "all", "provider": provider}
    resources = [roles | {"instances": list(map(role, range(size)))}]
    text = json.dumps({"version": 4, "serial": 1, "lineage": "TEAM", "resources": resources}, indent=2)
    OBJECTS.update({f"live/{team}.tfstate": text.replace("TEAM", str(team)).encode() for team in range(count)})


def listing(prefix: str, start: int) -> str:
    found = sorted((key, body) for key, body in list(OBJECTS.items()) if key.startswith(prefix))
    text = "".join(
        f"<Contents><Key>{key}</Key><ETag>{hash(body)}</ETag><Size>{len(body)}</Size></Contents>"
        for key, body in found[start : start + PAGE]
    )
    if len(found) > start + PAGE:
        text += f"<IsTruncated>true</IsTruncated><NextContinuationToken>{start + PAGE}</NextContinuationToken>"
    return f"<ListBucketResult>{text}</ListBucketResult>"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def key(self) -> str:
        return unquote(urlsplit(self.path).path).removeprefix("/states").removeprefix("/")

    def answer(self, status: int, body: bytes = b"") -> None:
        time.sleep(ROUND_TRIP_SECONDS)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        if not self.key():
            query = parse_qs(urlsplit(self.path).query)
            self.answer(200, listing(query["prefix"][0], int(query.get("continuation-token", ["0"])[0])).encode())
        elif (body := OBJECTS.get(self.key())) is not None:
            self.answer(200, body)
        else:
            self.answer(404, b"<Error><Code>NoSuchKey</Code></Error>")

    def do_PUT(self) -> None:
        OBJECTS[self.key()] = self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(200)

    def do_DELETE(self) -> None:
        OBJECTS.pop(self.key(), None)
        self.answer(204)

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


def start() -> None:
    threading.Thread(target=Server(("127.0.0.1", PORT), Handler).serve_forever, daemon=True).start()
