"""What `init` installs, from where, and what it refuses; and the lock file and folder it shares with Terraform."""

import shutil
import subprocess

import pytest

from installing import (
    LOCK,
    applied_edition,
    assert_nothing_is_installed,
    calls,
    checkout,
    edition,
    hashes,
    lock,
    locked_version,
    needs,
)
from registry import HOST, SOURCE, VERSIONS, package, sha256, zipped
from workspace import Workspace


@pytest.mark.parametrize(
    "constraint, chosen",
    [("~> 1.2", "1.10.0"), ("~> 1.2.0", "1.2.0"), (">= 1.2, != 2.0.0", "1.10.0"), ("2.1.0-rc1", "2.1.0-rc1")],
)
def test_the_newest_version_that_fits_the_constraints_is_installed(ws, registry, constraint, chosen):
    registry.publish("1.10.0", "2.1.0-rc1", "2.0.0", "1.2.0")
    ws.write(needs(constraint)).init().apply()
    assert locked_version(ws) == chosen and registry.downloads == [registry.zip_path(chosen)]
    assert list(ws.managed()) == ["null_resource.a"]


def test_constraints_that_no_version_fits_are_an_error(ws, registry):
    registry.publish("1.2.0")
    ws.write(needs(">= 3.0")).run("init", code=1).says("acme/null")
    assert_nothing_is_installed(ws)


def test_terraform_accepts_the_lock_file_of_the_engine_unchanged(ws, registry):
    registry.publish("1.2.0")
    ws.write(needs("~> 1.2")).init()
    peer = checkout(ws, "terraform", "main.tf").init()
    # The hashes of the other platforms count too: colleagues work on those.
    assert hashes(ws) == hashes(peer) and sorted(found[:2] for found in hashes(ws)) == ["h1", "zh", "zh"]
    shutil.rmtree(peer.folder)
    peer = checkout(ws, "terraform", "main.tf", LOCK).init("-lockfile=readonly")
    peer.init().apply()
    assert lock(peer) == lock(ws)


def test_the_engine_accepts_the_lock_file_of_terraform_unchanged(ws, registry):
    registry.publish("1.2.0")
    peer = ws.using("terraform").write(needs("~> 1.2")).init()
    registry.publish("1.10.0")
    ours = checkout(ws, ws.program, "main.tf", LOCK).init("-lockfile=readonly")
    ours.init().apply()
    assert lock(ours) == lock(peer) and list(ours.managed()) == ["null_resource.a"]


def test_the_lock_file_holds_the_version_until_upgrade(ws, registry):
    registry.publish("1.2.0")
    ws.write(needs("~> 1.2")).init()
    registry.publish("1.10.0", "2.0.0")
    shutil.rmtree(ws.folder / ".terraform")
    assert locked_version(ws.init()) == "1.2.0"
    assert locked_version(ws.init("-upgrade")) == "1.10.0"
    ws.write(needs("~> 2.0")).run("init", code=1).says("upgrade")
    assert locked_version(ws) == "1.10.0"


def test_a_package_that_differs_from_its_checksum_is_refused(ws, registry):
    registry.publish("1.2.0")
    registry.pages[registry.zip_path("1.2.0")] = package("1.2.0", "Altered.")
    ws.write(needs("1.2.0")).run("init", code=1).says("checksum")
    assert_nothing_is_installed(ws)


def test_checksums_signed_by_another_key_are_refused(ws, registry):
    registry.publish("1.2.0", signer="stranger")
    ws.write(needs("1.2.0")).run("init", code=1).says("sign")
    assert_nothing_is_installed(ws)


def test_a_provider_altered_after_init_is_refused(ws, registry):
    registry.publish("1.2.0")
    ws.write(needs("1.2.0")).init()
    [program] = ws.folder.glob(f".terraform/providers/{SOURCE}/1.2.0/*/terraform-provider-*")
    # It would still run: only the hash can tell.
    program.write_bytes(program.read_bytes() + b"\0")
    ws.apply(code=1).says("acme/null")
    assert not ws.managed()


def test_the_token_for_the_host_is_sent_and_never_shown(ws, registry):
    registry.publish("1.2.0")
    registry.publish_module("site", "1.0.0", {"main.tf": edition("private")})
    registry.token = "open-sesame"
    ws.write(needs("1.2.0") + calls(f"{HOST}/acme/site/null"))
    ws.env["TF_TOKEN_elsewhere_test"] = registry.token
    ws.run("init", code=1)
    ws.env["TF_TOKEN_127_0_0_1"] = registry.token
    assert registry.token not in str(ws.run("init"))
    assert applied_edition(ws) == "private"


def test_a_passing_server_error_is_retried(ws, registry):
    registry.publish("1.2.0")
    registry.fail_once.add(VERSIONS)
    assert locked_version(ws.write(needs("1.2.0")).init()) == "1.2.0" and not registry.fail_once


@pytest.mark.parametrize("filled_by", ["engine", "terraform"])
def test_the_plugin_cache_saves_the_second_download(ws, registry, tmp_path, filled_by):
    registry.publish("1.2.0")
    (tmp_path / "cache").mkdir()
    ws.env["TF_PLUGIN_CACHE_DIR"] = str(tmp_path / "cache")
    (ws if filled_by == "engine" else ws.using("terraform")).write(needs("1.2.0")).init()
    assert (tmp_path / "cache" / SOURCE / "1.2.0" / registry.platform / "terraform-provider-null_v1.2.0").exists()
    second = checkout(ws, ws.program, "main.tf", LOCK).init()
    second.apply()
    assert len(registry.downloads) == 1 and list(second.managed()) == ["null_resource.a"]


def test_a_network_mirror_stands_in_for_the_registry(ws, registry):
    content, base = package("1.2.0"), f"/mirror/{SOURCE}"
    archive = {"url": "null.zip", "hashes": [f"zh:{sha256(content)}"]}
    registry.pages = {
        f"{base}/index.json": {"versions": {"1.2.0": {}, "2.0.0": {}}},
        f"{base}/1.2.0.json": {"archives": {registry.platform: archive}},
        f"{base}/null.zip": content,
    }
    registry.admit(ws, f'network_mirror {{ url = "https://{HOST}/mirror/" }}')
    ws.write(needs("~> 1.0")).init().apply()
    assert list(ws.managed()) == ["null_resource.a"] and set(registry.requests) == set(registry.pages)


def test_a_registry_module_is_the_newest_that_fits_and_stays_until_upgrade(ws, registry):
    for version in "1.9.0", "2.0.0", "1.10.0", "1.2.0":
        registry.publish_module("site", version, {"main.tf": edition(version)})
    ws.write(calls(f"{HOST}/acme/site/null", 'version = "~> 1.2"'))
    assert applied_edition(ws.init()) == "1.10.0"
    registry.publish_module("site", "1.11.0", {"main.tf": edition("1.11.0")})
    assert applied_edition(ws.init()) == "1.10.0"
    assert applied_edition(ws.init("-upgrade")) == "1.11.0"


def test_a_git_module_is_taken_from_its_ref_and_subfolder(ws, tmp_path):
    def git(*arguments):
        identity = ["-c", "user.name=Author", "-c", "user.email=author@example.test"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=repository.folder, text=True).strip()

    # The module reaches a sibling, so the whole repository is needed.
    repository = Workspace(tmp_path / "repository", "git").write(calls("../common"), "modules/site/main.tf")
    git("init", "--quiet")
    for name in "first", "second", "third":
        repository.write(edition(name), "modules/common/main.tf")
        git("add", ".")
        git("commit", "--quiet", "--message", name)
        git("tag", name)
    for query, expected in {"?ref=first": "first", f"?ref={git('rev-parse', 'second')}": "second", "": "third"}.items():
        ws.write(calls(f"git::file://{repository.folder}//modules/site{query}"))
        assert applied_edition(ws.init()) == expected


def test_a_module_is_unpacked_from_an_https_archive(ws, registry):
    registry.pages["/site.zip"] = zipped({"main.tf": edition("outer"), "inner/main.tf": edition("inner")})
    assert applied_edition(ws.write(calls(f"https://{HOST}/site.zip")).init()) == "outer"
    assert applied_edition(ws.write(calls(f"https://{HOST}/site.zip//inner")).init()) == "inner"


def test_a_folder_initialised_by_terraform_needs_no_new_init(ws, registry):
    registry.publish_module("site", "1.0.0", {"main.tf": edition("1.0.0") + 'resource "random_pet" "name" {}'})
    del ws.env["TF_CLI_CONFIG_FILE"]
    ws.write('terraform {\n  backend "local" {}\n}\n' + calls(f"{HOST}/acme/site/null"))
    peer = ws.using("terraform").init("-backend-config=path=team.tfstate")
    before = lock(ws), len(registry.requests)
    assert applied_edition(ws) == "1.0.0"
    assert (lock(ws), len(registry.requests)) == before
    assert (ws.folder / "team.tfstate").exists() and peer.is_settled()


@pytest.mark.parametrize("text", [needs("1.2.0"), calls(f"{HOST}/acme/site/null")], ids=["provider", "module"])
def test_plan_without_init_says_to_run_init(ws, registry, text):
    ws.write(text).run("plan", code=1).says("init")
    assert registry.requests == []
