"""State encryption, beside OpenTofu. KMS is moto's, the transit engine is Vault's, and the other two are stand-ins."""

import base64
import json
import subprocess
import sys
import urllib.request

import pytest
from conftest import wait_until
from test_other_providers import vault

from cloud_hosts import padded, reply, unpadded
from samples import block, resource
from workspace import Workspace

__all__ = ["vault"]

PHRASE = "correct horse battery staple"
SECRET = resource("terraform_data.secret", 'input = "Hunter2"') + block('output "word"', 'value = "Hunter2"')
PASSPHRASE = block('variable "passphrase"', "sensitive = true")
KEY_PROGRAM = """
    import base64, json, os, sys
    print('{"magic":"OpenTofu-External-Key-Provider","version":1}', flush=True)
    stored, seed = (json.load(sys.stdin) or {}).get("external_data"), base64.b64encode(os.urandom(32)).decode()
    keys = {"encryption_key": seed} | ({"decryption_key": stored["seed"][::-1]} if stored else {})
    print(json.dumps({"keys": keys, "meta": {"external_data": {"seed": seed[::-1]}}}))
"""
METHOD_PROGRAM = """
    import base64, itertools, json, sys
    print('{"magic":"OpenTofu-External-Encryption-Method","version":1}', flush=True)
    given = {name: base64.b64decode(text) for name, text in json.load(sys.stdin).items()}
    mixed = bytes(a ^ b for a, b in zip(given["payload"], itertools.cycle(given["key"])))
    print(json.dumps({"payload": base64.b64encode(mixed).decode()}))
"""


def keys(name="main", kind="pbkdf2", *arguments, method=""):
    arguments = arguments or (f'passphrase = "{PHRASE}, {name}"', "iterations = 200000")
    provider = block(f'key_provider "{kind}" "{name}"', *arguments)
    return provider + block(f'method "aes_gcm" "{name}"', f"keys = key_provider.{kind}.{name}", method)


def using(target, name="main", fallback=None):
    address = {"plain": "method.unencrypted.plain"}
    fallback = block("fallback", "method = " + address.get(fallback, f"method.aes_gcm.{fallback}")) if fallback else ""
    return block(target, "method = " + address.get(name, f"method.aes_gcm.{name}"), fallback)


def encrypt(ws, *blocks, name="encryption.tf"):
    return ws.write(block("terraform", block("encryption", *blocks)), name)


def in_clear(ws):
    stored = [path for path in ws.folder.rglob("*") if path.is_file() and path.suffix != ".tf"]
    return [path.name for path in stored if b"Hunter2" in path.read_bytes()]


def assert_shared_with_opentofu(ws):
    peer = ws.using("tofu")
    ws.write(SECRET).apply()
    peer.write(resource("terraform_data.theirs"), "theirs.tf").apply().says("1 added, 0 changed")
    assert ws.is_settled() and not in_clear(ws)


def test_a_passphrase_with_other_parameters_and_an_alias(ws):
    arguments = f'passphrase = "{PHRASE}"', "iterations = 200001", 'hash_function = "sha256"', "key_length = 24"
    arguments += "salt_length = 7", 'encrypted_metadata_alias = "team"'
    assert_shared_with_opentofu(encrypt(ws, keys("main", "pbkdf2", *arguments, method="aad = [1, 2]"), using("state")))


def test_external_programs_and_a_chain(ws):
    ws.write(KEY_PROGRAM, "key.py").write(METHOD_PROGRAM, "method.py")
    source = block('key_provider "external" "source"', f'command = ["{sys.executable}", "-S", "key.py"]')
    chained = keys("main", "pbkdf2", "chain = key_provider.external.source", "iterations = 200000")
    commands = [f'{verb}crypt_command = ["{sys.executable}", "-S", "method.py"]' for verb in ("en", "de")]
    method = block('method "external" "own"', "keys = key_provider.pbkdf2.main", *commands)
    assert_shared_with_opentofu(encrypt(ws, source, chained, method, block("state", "method = method.external.own")))
    ws.write("import sys; sys.exit('the token has expired')", "key.py").apply(code=1).says("the token has expired")


def test_aws_kms(ws, cloud):
    first, second = (cloud.client("kms").create_key()["KeyMetadata"]["KeyId"] for _ in range(2))
    arguments = 'key_spec = "AES_256"', 'region = "us-east-1"', "skip_metadata_api_check = true"
    assert_shared_with_opentofu(
        encrypt(ws, keys("main", "aws_kms", f'kms_key_id = "{first}"', *arguments), using("state"))
    )

    context = f'kms_key_id = "{second}"', 'encryption_context = { team = "a" }'
    old, new = (
        keys("main", "aws_kms", f'kms_key_id = "{first}"', *arguments),
        keys("new", "aws_kms", *context, *arguments),
    )
    encrypt(ws, old, new, using("state", "new", "main")).apply()
    assert encrypt(ws, new, using("state", "new")).is_settled()
    # A key that cannot encrypt stops the apply before it changes anything.
    encrypt(
        ws,
        new.replace(second, "alias/none").replace('"new"', '"main"').replace(".new", ".main"),
        new,
        using("state", "main", "new"),
    )
    result = ws.write(resource("terraform_data.more"), "more.tf").apply(code=1).says("NotFoundException")
    assert "Creating" not in result.stdout


@pytest.mark.slow
@pytest.mark.lab("providers")
def test_openbao(vault):
    (vault.folder / "provider.tf").unlink()
    for path, body in ("sys/mounts/team/transit", {"type": "transit"}), ("team/transit/keys/state", {}):
        url = f"{vault.env['VAULT_ADDR']}/v1/{path}"
        urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), {"X-Vault-Token": "lab"}))
    encrypt(
        vault, keys("main", "openbao", 'key_name = "state"', 'transit_engine_path = "/team/transit"'), using("state")
    )
    assert_shared_with_opentofu(vault)
    vault.env["BAO_TOKEN"] = "Hunter3"
    assert "Hunter3" not in vault.run("plan", code=1).says("permission denied").stderr


def test_azure_vault(ws, cloud_hosts):
    def sign_in(request):
        base = "https://login.microsoftonline.com/tenant"
        if request.method == "GET":
            endpoints = {f"{kind}_endpoint": f"{base}/oauth2/v2.0/token" for kind in ("token", "authorization")}
            discovery = f"{base}/v2.0/.well-known/openid-configuration"
            return reply(endpoints | {"issuer": f"{base}/v2.0", "tenant_discovery_endpoint": discovery})
        token = request.form["scope"].split()[0]
        return reply({"access_token": token, "token_type": "Bearer", "expires_in": 3600, "ext_expires_in": 3600})

    def key_vault(request):
        if request.headers.get("Authorization") != "Bearer https://vault.azure.net/.default":
            refusal, where = reply({}, 401), "https://login.microsoftonline.com/tenant"
            refusal.headers["WWW-Authenticate"] = f'Bearer authorization="{where}", resource="https://vault.azure.net"'
            return refusal
        given, answer = request.json, {"kid": "https://lab.vault.azure.net/keys/state/v7"}
        answer["value"] = unpadded(padded(given["value"])[::-1])
        if (request.path, given["alg"]) == ("/keys/state/encrypt", "A256GCM"):
            return reply(answer | {"iv": "-_-_", "tag": "__8"})
        is_whole = (request.path, given.get("iv"), given.get("tag")) == ("/keys/state/v7/decrypt", "-_-_", "__8")
        return reply(answer) if is_whole else reply({"error": {"message": f"{request.path} {given}"}}, 400)

    # OpenTofu 1.11 passes over the argument.
    ws.env["ARM_TENANT_ID"] = "tenant"
    cloud_hosts.handlers |= {"login.microsoftonline.com": sign_in, "lab.vault.azure.net": key_vault}
    arguments = 'vault_uri = "https://lab.vault.azure.net/"', 'vault_key_name = "state"', "key_length = 32"
    arguments += "symmetric = true", "symmetric_key_size = 256", 'tenant_id = "tenant"', 'client_id = "a"'
    assert_shared_with_opentofu(
        encrypt(ws, keys("main", "azure_vault", *arguments, 'client_secret = "b"'), using("state"))
    )


def test_gcp_kms_keeps_the_wrapped_key_as_opentofu_does(ws, cloud_hosts):
    """OpenTofu itself speaks gRPC to this service, which the stand-in does not."""
    name, wrapped = "projects/p/locations/global/keyRings/r/cryptoKeys/k", {}

    def kms(request):
        if (request.headers["Authorization"], request.json["additionalAuthenticatedData"]) != ("Bearer given", "YQ=="):
            return reply({}, 403)
        if request.path == f"/v1/{name}:encrypt":
            wrapped["d3JhcHBlZA=="] = request.json["plaintext"]
            return reply({"ciphertext": "d3JhcHBlZA=="})
        return reply({"plaintext": wrapped[request.json["ciphertext"]]})

    cloud_hosts.handlers["cloudkms.googleapis.com"] = kms
    arguments = f'kms_encryption_key = "{name}"', "key_length = 16", 'additional_authenticated_data = "YQ=="'
    encrypt(ws, keys("main", "gcp_kms", *arguments, 'access_token = "given"'), using("state")).write(SECRET).apply()
    meta = json.loads((ws.folder / "terraform.tfstate").read_text())["meta"]["key_provider.gcp_kms.main"]
    assert json.loads(base64.b64decode(meta)) == {"ciphertext": "d3JhcHBlZA=="} and ws.outputs() == {"word": "Hunter2"}


def test_an_apply_without_changes_migrates_the_state_and_its_backup(ws):
    plain = block('method "unencrypted" "plain"')
    ws.write(SECRET).apply()
    encrypt(ws, keys(), using("state")).run("plan", code=1).says("not encrypted", "fallback")
    encrypt(ws, keys(), plain, using("state", "main", "plain")).apply().says("0 added")
    assert (ws.folder / "terraform.tfstate.backup").exists() and not in_clear(ws)
    (ws.folder / "encryption.tf").unlink()
    ws.apply(code=1).says("is encrypted")
    encrypt(ws, keys(), plain, using("state", "plain", "main")).apply()
    assert "terraform_data.secret" in ws.managed()


def test_every_command_goes_through_the_keys(ws):
    ws.write(PASSPHRASE + SECRET)
    encrypt(
        ws, keys("main", "pbkdf2", "passphrase = var.passphrase", "iterations = 200000"), using("state"), using("plan")
    )
    given = f"-var=passphrase={PHRASE}"
    ws.init(given).run("validate")
    ws.run("plan", "-out=saved", stdin=f"{PHRASE}\n", code=1).says("passphrase")
    ws.run("plan", "-out=saved", given)
    ws.run("show", given, "saved").says("1 to add")
    ws.run("apply", given, "saved")
    ws.run("show", given, "terraform.tfstate").says("Hunter2")
    ws.run("state", "mv", given, "-state-out=other.tfstate", "terraform_data.secret", "terraform_data.moved")
    ws.run("workspace", "new", given, "-state=other.tfstate", "other")
    pulled = ws.run("state", "pull", given).stdout
    ws.run("taint", given, "terraform_data.moved")
    ws.run("state", "push", given, "-force", "-", stdin=pulled)
    ws.write('terraform {\n backend "local" { workspace_dir = "elsewhere" }\n}', "backend.tf").init(
        given, "-force-copy"
    )
    assert ws.run("state", "list", given).stdout == "terraform_data.moved\n" and "Hunter2" in pulled
    assert not in_clear(ws) and (ws.folder / "elsewhere/other/terraform.tfstate").exists()
    assert PHRASE not in ws.run("output", f"{given}!", code=1).says("cannot be decrypted").stderr


def test_the_environment_gives_the_keys_that_the_code_enforces(ws):
    encrypt(ws, block("state", "enforced = true")).write(SECRET).apply(code=1).says("enforced", "TF_ENCRYPTION")
    ws.env["TF_ENCRYPTION"] = keys() + using("state")
    assert_shared_with_opentofu(ws)
    ws.env["TF_ENCRYPTION"] = keys().replace('main"\n', "main\n")
    assert PHRASE not in ws.run("plan", code=1).says("TF_ENCRYPTION:2").stderr


def test_a_killed_run_leaves_only_encrypted_records_and_another_machine_recovers_them(ws, cloud):
    s3 = cloud.client("s3")
    s3.create_bucket(Bucket="states")
    backend = block('backend "s3"', 'bucket = "states"', 'key = "app"', "use_path_style = true")
    waits = block('provisioner "local-exec"', 'command = "touch began; while test -e began; do sleep 0.1; done"')
    encrypt(ws, keys(), using("state")).write(block("terraform", backend) + SECRET)
    ws.write(resource("terraform_data.slow", "depends_on = [terraform_data.secret]", waits), "slow.tf").init()
    process = ws.start("apply", "-auto-approve", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait_until((ws.folder / "began").exists, "the provisioner")
    process.kill()
    process.wait()
    (ws.folder / "began").unlink()

    names = [entry["Key"] for entry in s3.list_objects_v2(Bucket="states")["Contents"]]
    assert any(".journal/" in name for name in names) and list(ws.folder.rglob("*.journal")) and not in_clear(ws)
    assert not [name for name in names if b"terraform_data" in s3.get_object(Bucket="states", Key=name)["Body"].read()]
    other = Workspace(ws.folder.with_name("other"), ws.program).write((ws.folder / "main.tf").read_text())
    encrypt(other, keys("wrong"), using("state", "wrong")).run("init", code=1).says("cannot be decrypted")
    assert "terraform_data.secret" in encrypt(other, keys(), using("state")).init().run("state", "list").stdout


def test_remote_states_and_the_estate_are_read_with_their_own_keys(ws):
    encrypt(Workspace(ws.folder / "base", "tofu"), keys(), using("state")).write(SECRET).apply()
    reads = block(
        'data "terraform_remote_state" "base"', 'backend = "local"', 'config = { path = "base/terraform.tfstate" }'
    )
    ws.write(reads + block('output "word"', "value = data.terraform_remote_state.base.outputs.word"), "part/main.tf")
    ws.write(block('module "part"', 'source = "./part"') + block('output "word"', "value = module.part.word")).init()
    ws.apply(code=1).says("is encrypted")
    sources = using("default", "other") + using('remote_state_data_source "part.base"')
    encrypt(ws, keys(), keys("other"), block("remote_state_data_sources", sources)).apply()
    assert ws.outputs() == {"word": "Hunter2"}

    base = Workspace(ws.folder / "base", ws.program).write(PASSPHRASE, "variables.tf")
    encrypt(base, keys("main", "pbkdf2", "passphrase = var.passphrase"), using("state"))
    ws.write('roots = ["base"]', "terrane.estate.hcl").write(f'passphrase = "{PHRASE}, main"', "terraform.tfvars")
    ws.run("estate", "list", code=1).says("the state base cannot be read", "`passphrase` has no value")
    (ws.folder / "terraform.tfvars").rename(base.folder / "terraform.tfvars")
    assert [state["objects"] for state in json.loads(ws.run("estate", "list", "-json").stdout)] == [1]
    # Nothing of it is cached.
    base.write('passphrase = "another phrase of some length"', "terraform.tfvars")
    ws.run("estate", "list", code=1).says("cannot be decrypted")


def test_a_saved_plan_writes_the_state_with_the_keys_that_the_folder_has_now(ws):
    ws.write(SECRET).run("plan", "-out=../saved.plan")
    encrypt(ws, keys(), using("state")).run("apply", "../saved.plan")
    assert not in_clear(ws) and ws.is_settled()


def test_a_test_needs_no_keys_and_then_stores_nothing(ws):
    stubborn = block('provisioner "local-exec"', "when = destroy", 'command = "false"')
    ws.write(SECRET + resource("terraform_data.stubborn", 'input = "Hunter2"', stubborn))
    encrypt(ws, block("state", "enforced = true")).write('run "a" {}', "main.tftest.hcl")
    ws.run("test", code=1).says("stay in memory", "1 passed", "No state records them")
    assert not in_clear(ws)
