"""Fixtures: a workspace for the engine under test, and the real servers that providers talk to."""

import os
import shutil
import ssl
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import pytest

from cloud_hosts import CloudHosts
from far_cloud import FarCloud
from registry import Registry
from workspace import AWS, Workspace


def wait_until(ready, what):
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline:
        try:
            if ready():
                return
        except OSError:
            pass
        time.sleep(0.05)
    pytest.fail(f"waited in vain for {what}")


@pytest.fixture
def engine():
    return shutil.which(os.environ["TERRANE"]) or pytest.fail("TERRANE names no program")


@pytest.fixture
def ws(tmp_path, engine):
    return Workspace(tmp_path / "work", engine)


@pytest.fixture(scope="session")
def _emulator():
    return FarCloud()


@pytest.fixture
def cloud(_emulator):
    _emulator.reset()
    return _emulator


@pytest.fixture
def aws(ws, cloud):
    """A workspace whose AWS provider talks to the emulator."""
    return ws.write(AWS, "provider.tf")


@pytest.fixture(scope="session")
def kubernetes(tmp_path_factory):
    """Starts etcd and kube-apiserver; yields the provider block that reaches them."""
    folder = tmp_path_factory.mktemp("kubernetes")
    (folder / "tokens.csv").write_text('lab,admin,1,"system:masters"\n')
    subprocess.run(["openssl", "genrsa", "-out", "sa.key", "2048"], cwd=folder, check=True, capture_output=True)
    commands = [
        """etcd --data-dir etcd --listen-client-urls http://127.0.0.1:2379
           --advertise-client-urls http://127.0.0.1:2379 --listen-peer-urls http://127.0.0.1:2380""",
        """kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir certs --bind-address 127.0.0.1
           --advertise-address 127.0.0.1 --endpoint-reconciler-type none --token-auth-file tokens.csv
           --service-account-key-file sa.key --service-account-signing-key-file sa.key
           --service-account-issuer https://127.0.0.1 --service-cluster-ip-range 10.96.0.0/24""",
    ]
    servers = [subprocess.Popen(c.split(), cwd=folder, stderr=subprocess.DEVNULL) for c in commands]
    request = urllib.request.Request("https://127.0.0.1:6443/readyz", headers={"Authorization": "Bearer lab"})
    try:
        wait_until(lambda: urllib.request.urlopen(request, context=ssl._create_unverified_context()), "kube-apiserver")
        yield 'provider "kubernetes" {\n  host = "https://127.0.0.1:6443"\n  token = "lab"\n  insecure = true\n}\n'
    finally:
        for server in servers:
            server.kill()
            server.wait()


@pytest.fixture(scope="session")
def postgres():
    """Starts PostgreSQL; yields a function that runs one statement and returns its output."""
    folder = Path(tempfile.mkdtemp())
    # PostgreSQL refuses to run as root; a user namespace gives it another id and the same files.
    unprivileged = ["unshare", "--map-user=1000", "--map-group=1000"]
    subprocess.run([*unprivileged, "initdb", "-U", "lab", "-A", "trust", folder], check=True, capture_output=True)
    server = subprocess.Popen(
        [*unprivileged, "postgres", "-D", folder, "-h", "127.0.0.1", "-k", folder], stderr=subprocess.DEVNULL
    )
    psql = ["psql", "-h", "127.0.0.1", "-U", "lab", "-At", "postgres", "-c"]
    try:
        wait_until(lambda: subprocess.run([*psql, "select 1"], capture_output=True).returncode == 0, "PostgreSQL")
        yield lambda statement: subprocess.check_output([*psql, statement], text=True).strip()
    finally:
        server.terminate()
        server.wait()
        shutil.rmtree(folder)


@pytest.fixture(scope="session")
def _registry_server(tmp_path_factory):
    server = Registry(tmp_path_factory.mktemp("registry"))
    yield server
    server.close()


@pytest.fixture
def registry(_registry_server, ws):
    """An empty registry that `ws` installs from."""
    _registry_server.reset()
    _registry_server.admit(ws)
    return _registry_server


@pytest.fixture(scope="session")
def _cloud_hosts(tmp_path_factory):
    hosts = CloudHosts(tmp_path_factory.mktemp("hosts"))
    yield hosts
    hosts.close()


@pytest.fixture
def cloud_hosts(_cloud_hosts, monkeypatch):
    """Google's and Microsoft's hosts, which every program trusts, and none of which answers yet."""
    _cloud_hosts.handlers.clear()
    monkeypatch.setenv("SSL_CERT_FILE", str(_cloud_hosts.folder / "ca.pem"))
    return _cloud_hosts
