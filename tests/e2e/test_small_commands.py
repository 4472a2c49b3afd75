"""`providers mirror`, `modules`, `metadata`, `login`, `logout` and `console`, beside Terraform."""

import base64
import hashlib
import json
import os
import pty
import subprocess
import urllib.parse
import urllib.request

import pytest

from cloud_hosts import reply
from installing import calls, edition, needs
from registry import HOST
from samples import block, resource


def files_in(folder):
    found = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    return {
        name: json.loads(path.read_text()) if ".json" in name else path.stat().st_size for name, path in found.items()
    }


@pytest.mark.slow
def test_a_mirror_is_filled_as_terraform_fills_it_and_serves_init(ws, registry):
    registry.publish("1.0.0", "1.1.0")
    ws.write(needs("1.0.0")).init().write(needs(">= 1"))
    for program, folder in (ws.program, "ours"), ("terraform", "theirs"):
        ws.using(program).run("providers", "mirror", folder)
        assert not list((ws.folder / folder).rglob("1.1.0.json"))
        ws.using(program).run("providers", "mirror", "-lock-file=false", folder)
    assert files_in(ws.folder / "ours") == files_in(ws.folder / "theirs") and len(files_in(ws.folder / "ours")) == 5
    ws.run("providers", "mirror", "-platform=plan9_arm", "ours", code=1).says("no package for plan9_arm")
    registry.reset()
    ws.init("-upgrade", "-plugin-dir=ours").run("version").says("v1.1.0")


def test_modules_are_listed_as_terraform_lists_them(ws, registry):
    ws.run("modules").says("No modules found")
    registry.publish_module(
        "site", "1.2.0", {"main.tf": edition("a") + block('module "in"', 'source = "./in"'), "in/a.tf": ""}
    )
    ws.write(calls(f"{HOST}/acme/site/null", 'version = "~> 1.0"') + block('module "a"', 'source = "./a"')).write(
        "", "a/a.tf"
    )
    peer = ws.using("terraform").init()
    assert ws.run("modules").stdout.strip() == peer.run("modules").stdout.strip()
    ours, theirs = (json.loads(it.run("modules", "-json").stdout)["modules"] for it in (ws, peer))
    assert sorted(ours, key=str) == sorted(theirs, key=str)


def test_the_signatures_of_functions_are_terraforms(ws):
    def shapes(program):
        found = json.loads(ws.using(program).run("metadata", "functions", "-json").stdout)["function_signatures"]
        assert all(it["description"] for it in found.values())
        return {name: (len(it.get("parameters", [])), "variadic_parameter" in it) for name, it in found.items()}

    assert shapes("terraform").items() <= shapes(ws.program).items()


def test_login_by_oauth_stores_a_token_that_init_sends_and_logout_removes(ws, registry):
    stored, forms = ws.folder.with_name("home") / ".terraform.d/credentials.tfrc.json", []
    ws.env |= {"TF_CLI_CONFIG_FILE": "", "BROWSER": "true"}
    stored.parent.mkdir()
    stored.write_text('{"credentials": {"other.test": {"token": "kept"}}}')
    service = {"client": "cli", "authz": "/authorize", "token": "/token", "ports": [10000, 10010], "scopes": ["a", "b"]}
    registry.pages["/.well-known/terraform.json"]["login.v1"] = service
    registry.pages["/token"] = lambda request: forms.append(request.form) or reply({"access_token": "Hunter2"})
    ws.run("login", HOST, stdin="no\n", code=1).says("cancelled")

    process = ws.start("login", HOST, stdin=subprocess.PIPE)
    print("yes", file=process.stdin, flush=True)
    page = next(line.strip() for line in process.stdout if "/authorize?" in line)
    asked = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(page).query))
    back = asked["redirect_uri"].replace("localhost", "127.0.0.1")
    with pytest.raises(OSError, match="400"):
        urllib.request.urlopen(f"{back}?code=stray&state=other")
    urllib.request.urlopen(f"{back}?code=granted&state={asked['state']}")
    assert "Hunter2" not in "".join(process.communicate()) and process.returncode == 0
    challenge = base64.urlsafe_b64encode(hashlib.sha256(forms[0]["code_verifier"].encode()).digest()).decode()
    assert (forms[0]["code"], asked["code_challenge"], asked["scope"]) == ("granted", challenge.rstrip("="), "a b")
    assert stored.stat().st_mode & 0o777 == 0o600

    registry.token = "Hunter2"
    registry.publish_module("site", "1.0.0", {"main.tf": edition("a")})
    ws.write(calls(f"{HOST}/acme/site/null")).using("terraform").run("get")
    ws.run("get", "-update")
    ws.run("logout", HOST).says("Removed")
    assert json.loads(stored.read_text()) == {"credentials": {"other.test": {"token": "kept"}}}
    ws.run("get", "-update", code=1).says("401")
    ws.run("logout", HOST).says("No credentials")


def test_login_with_a_pasted_token_goes_to_the_credentials_helper(ws, registry):
    helper = ws.folder.with_name("home") / ".terraform.d/plugins/terraform-credentials-file"
    helper.parent.mkdir(parents=True)
    helper.write_text('#!/bin/sh\ncase $1 in store) cat > kept;; forget) rm kept;; get) cat kept || echo "{}";; esac')
    helper.chmod(0o755)
    ws.write('credentials_helper "file" {}', "cli.tfrc").env["BROWSER"] = "true"
    ws.run("login", HOST, code=1).says("no way to log in")
    registry.pages |= {"/.well-known/terraform.json": {"tfe.v2": "/v1/"}, "/v1/account/details": {}}
    registry.token = "Hunter2"
    ws.run("login", HOST, stdin="yes\nmistyped\n", code=1).says("did not accept")
    assert not ws.run("login", HOST, stdin="yes\nHunter2\n").says("/app/settings/tokens").stderr
    assert json.loads((ws.folder / "kept").read_text()) == {"token": "Hunter2"}
    ws.run("logout", HOST)
    assert not (ws.folder / "kept").exists()


def test_the_console_gives_planned_values(ws):
    ws.write(resource("terraform_data.old", "input = 1")).apply()
    ws.write(resource("terraform_data.old", "input = 2") + resource("terraform_data.new", "count = 2", 'input = "a"'))
    question = "[terraform_data.old.input, terraform_data.old.id, terraform_data.new]\n"
    ours, theirs = (it.run("console", "-plan", stdin=question).stdout for it in (ws, ws.using("terraform")))
    assert ours == theirs[theirs.index("[\n") :] and "known after apply" in ours


def test_the_console_edits_lines_and_recalls_them(ws):
    own, terminal = pty.openpty()
    ws.env["TERM"] = "xterm"
    process = ws.start("console", stdin=terminal, stdout=terminal)

    def type_in(keys, awaited):
        os.write(own, keys.encode())
        shown = b""
        while not shown.endswith(b"\x1b[2C") or awaited.encode() not in shown:
            shown += os.read(own, 4096)

    type_in("", "> ")
    type_in("1 + 3\x1b[D\x1b[D\x1b[D\x1b[D00\r", "\n103\r")
    type_in("\x1b[A\x7f7\x012\r", "\n2107\r")
    type_in('wrong\x15upper("é")\r', '\n"É"\r')
    os.write(own, b"exit\r")
    assert process.wait(60) == 0


def test_the_warnings_of_init_go_where_terragrunt_does_not_take_them_for_errors(ws):
    result = ws.write(resource("null_resource.a")).run("init")
    assert "Warning: the lock file has checksums" in result.stdout and not result.stderr
