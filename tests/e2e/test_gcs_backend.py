"""The `gcs` backend beside the peers, its keys, and each way to sign in. The servers are stand-ins."""

import base64
import hashlib
import json

import pytest
import test_backends as cases
from test_backend_settings import serve
from test_backends import backend, colleague, configure, join, pair, release, released
from werkzeug import Response

from cloud_hosts import jwt_parts, reply
from google_storage import GoogleStorage
from workspace import Workspace

__all__ = ["backend", "pair", "serve"]

CUSTOMER_KEY = b"k" * 32
DEPLOYER = "deployer@lab.iam.gserviceaccount.com"
IMPERSONATION = f"https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/{DEPLOYER}:generateAccessToken"
USER = {"type": "authorized_user", "client_id": "gcloud", "client_secret": "x", "refresh_token": "refresh"}


class Gcs:
    kind, place = "gcs", {"bucket": "states", "prefix": "app"}
    settings = place | {"access_token": "given"}

    def __init__(self, request):
        self.hosts, self.storage = request.getfixturevalue("cloud_hosts"), GoogleStorage()
        self.hosts.handlers["storage.googleapis.com"] = self.storage.serve
        # So that no program looks for the real one.
        port = request.getfixturevalue("serve")(self.metadata)
        patch = request.getfixturevalue("monkeypatch")
        patch.setenv("GCE_METADATA_HOST", f"127.0.0.1:{port}")
        patch.setenv("HOME", str(request.getfixturevalue("tmp_path")))

    def metadata(self, request):
        answer = granted("machine") if request.path.endswith("/token") else Response(status=404)
        answer.headers["Metadata-Flavor"] = "Google"
        return answer

    def read(self, workspace="default"):
        return self.storage.live()[f"app/{workspace}.tfstate"].content

    def names(self):
        """Earlier versions count too."""
        return {stored.name for stored in self.storage.versions if not stored.name.endswith(".tflock")}

    def lock_id(self):
        return self.storage.live()["app/default.tflock"].generation

    def deny_reading(self):
        self.storage.denies = lambda name: name.endswith(".tfstate")


pytestmark = cases.backends(Gcs)


def granted(token, **more):
    return reply({"access_token": token, "token_type": "Bearer", "expires_in": 3600} | more)


@cases.shared_cases
def test_beside_terraform(case, backend, pair):
    case(backend, pair)


@pytest.mark.parametrize(
    "case",
    [
        cases.test_terraform_remote_state_reads_what_terraform_wrote,
        cases.test_a_state_that_may_not_be_read_is_not_taken_for_an_empty_one,
        cases.test_a_refusal_names_the_lock_and_force_unlock_needs_that_name,
        cases.test_every_workspace_migrates_there_and_back_but_not_without_approval,
    ],
)
@pytest.mark.slow
def test_like_any_backend(case, ws, backend):
    case(ws, backend)


@pytest.mark.parametrize("argument", ["encryption_key", "kms_encryption_key"])
def test_a_lost_runners_records_have_the_states_key_and_leave_no_version(ws, backend, argument):
    key = base64.b64encode(CUSTOMER_KEY).decode()
    digest = base64.b64encode(hashlib.sha256(CUSTOMER_KEY).digest()).decode()
    backend.settings = backend.settings | {argument: key}
    cases.lose_a_runner(ws, backend)
    records = [stored for stored in backend.storage.versions if ".journal/" in stored.name]
    expected = (digest, None) if argument == "encryption_key" else (None, key)
    assert {(stored.key_digest, stored.kms_key) for stored in records} == {expected}
    cases.finish_on_another_runner(ws, backend)
    assert backend.names() == {"app/default.tfstate"}


def test_credentials_that_reach_only_the_state_and_its_lock_still_serve(ws, backend):
    backend.storage.denies = lambda name: not name.endswith((".tfstate", ".tflock"))
    join(ws, backend).apply(release(1)).says("gs://states/app/default.tfstate.journal/*", "403")
    assert released(backend.read()) == 1


def test_a_missing_bucket_or_a_wrong_key_is_not_taken_for_an_empty_state(ws, backend):
    configure(ws, "gcs", backend.settings | {"bucket": "typo"}).run("init", code=1).says("gs://typo/", "404")
    join(ws, backend).apply(release(1))
    ws.env["GOOGLE_ENCRYPTION_KEY"] = base64.b64encode(CUSTOMER_KEY).decode()
    ws.apply(release(2), code=1).says("400")


@pytest.fixture
def signs_in(ws, backend):
    """Returns the token that the bucket is shown, with these settings."""

    def refresh(request):
        shown = request.get_json(silent=True) or request.form
        return granted("user") if shown["refresh_token"] == "refresh" else reply({"error": "invalid_grant"}, 400)

    def exchange(request):
        kind = "urn:ietf:params:oauth:token-type:access_token"
        return granted(f"federated-{request.form['subject_token']}", issued_token_type=kind)

    def impersonate(request):
        assert request.url == IMPERSONATION
        delegates = [name.split("/")[-1] for name in request.json.get("delegates") or []]
        token = "+".join([request.authorization.token, *delegates, "deployer"])
        return reply({"accessToken": token, "expireTime": "2100-01-01T00:00:00Z"})

    backend.hosts.handlers |= {
        "oauth2.googleapis.com": refresh,
        "sts.googleapis.com": exchange,
        "iamcredentials.googleapis.com": impersonate,
        "pipeline.test": lambda request: reply({"value": f"job-{request.authorization.token}"}),
    }

    def sign_in(**settings):
        backend.storage.tokens.clear()
        configure(ws, "gcs", backend.place | settings).init("-reconfigure")
        [token] = set(backend.storage.tokens)
        return token

    return sign_in


def test_the_first_of_a_token_given_credentials_and_the_applications_default_counts(ws, backend, signs_in):
    assert signs_in() == "machine"
    ws.write(json.dumps(USER), "../.config/gcloud/application_default_credentials.json")
    assert signs_in() == "user"
    key = {"type": "service_account", "client_email": DEPLOYER, "private_key_id": "1", "project_id": "lab"}
    key["private_key"] = (backend.hosts.folder / "key.pem").read_text()
    ws.write(json.dumps(key), "key.json").env["GOOGLE_APPLICATION_CREDENTIALS"] = "key.json"
    for token in signs_in(), signs_in(credentials="key.json"):
        assert jwt_parts(token)[1]["iss"] == DEPLOYER and backend.hosts.is_signed_by_own_key(token)
    ws.env["GOOGLE_CREDENTIALS"] = json.dumps(USER)
    assert signs_in() == "user"
    assert signs_in(access_token="given") == "given"


def test_a_command_signs_in_once(ws, backend):
    grants = []

    def grant(_):
        grants.append(f"user-{len(grants)}")
        return granted(grants[-1])

    backend.hosts.handlers["oauth2.googleapis.com"] = grant
    backend.settings = backend.place | {"credentials": json.dumps(USER)}
    join(ws, backend)
    assert len(grants) == 1
    for command in (
        ["init"],
        ["plan", release(1), "-out=saved"],
        ["apply", "saved"],
        ["apply", "-auto-approve", release(2)],
        ["output"],
        ["state", "pull"],
        ["workspace", "new", "staging"],
    ):
        grants.clear()
        ws.run(*command)
        assert len(grants) == 1, command


def test_workload_identity_federation_and_impersonation(ws, signs_in):
    external = {
        "type": "external_account",
        "audience": "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/ci/providers/ci",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": "https://sts.googleapis.com/v1/token",
    }
    ws.write("gitlab", "token")
    assert signs_in(credentials=json.dumps(external | {"credential_source": {"file": "token"}})) == "federated-gitlab"
    source = {"url": "https://pipeline.test/token", "headers": {"Authorization": "Bearer github"}}
    source["format"] = {"type": "json", "subject_token_field_name": "value"}
    github = external | {"credential_source": source, "service_account_impersonation_url": IMPERSONATION}
    assert signs_in(credentials=json.dumps(github)) == "federated-job-github+deployer"
    chain = {"impersonate_service_account": DEPLOYER, "impersonate_service_account_delegates": ["b", "a"]}
    assert signs_in(access_token="given", **chain) == "given+b+a+deployer"


def test_credentials_that_fail_do_not_fall_back_on_the_machines(ws, backend, signs_in):
    revoked = json.dumps(USER | {"refresh_token": "hunter2"})
    result = configure(ws, "gcs", backend.place | {"credentials": revoked}).run("init", code=1).says("invalid_grant")
    assert "hunter2" not in str(result)
    other = configure(colleague(ws, ws.program), "gcs", backend.place)
    other.env = {"GOOGLE_APPLICATION_CREDENTIALS": "absent.json"}
    other.run("init", code=1).says("absent.json")
    assert backend.storage.tokens == []
    other.env = {"GCE_METADATA_HOST": "127.0.0.1:9"}
    other.run("init", code=1).says("gcloud auth application-default login")


@pytest.mark.slow
def test_a_busy_token_service_is_asked_again(backend, signs_in):
    answers = [Response(status=503)]
    backend.hosts.handlers["oauth2.googleapis.com"] = lambda _: answers.pop() if answers else granted("user")
    assert signs_in(credentials=json.dumps(USER)) == "user"


def test_a_peer_can_start_and_force_the_lock_that_a_first_apply_left(ws, backend):
    dying = 'resource "terraform_data" "it" {\n  provisioner "local-exec" { command = "kill -9 $PPID" }\n}\n'
    configure(ws, backend.kind, backend.settings).write(dying).init().apply(code=-9)
    peer = configure(Workspace(ws.folder.parent / "peer", "terraform"), backend.kind, backend.settings)
    peer.init().run("force-unlock", "-force", str(backend.lock_id()))
