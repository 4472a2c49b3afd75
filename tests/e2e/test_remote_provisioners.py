"""`remote-exec` and `file`, on a real OpenSSH server."""

import os
import shutil
import signal
import socket
import subprocess
import threading

import pytest
from conftest import wait_until

from samples import block, resource
from ssh_server import BASTION_PORT, PASSWORD, PORT, USER, SshServer

BY_PASSWORD = f'password = sensitive("{PASSWORD}")'


@pytest.fixture(scope="module")
def _server(tmp_path_factory):
    server = SshServer(tmp_path_factory.mktemp("sshd"))
    wait_until(server.is_up, "sshd")
    yield server
    server.close()


@pytest.fixture
def sshd(_server, monkeypatch):
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    shutil.rmtree(_server.home)
    _server.home.mkdir()
    return _server


def remote(*commands, also=""):
    return block('provisioner "remote-exec"', "inline = [" + ", ".join(f'"{it}"' for it in commands) + "]", also)


def copy(source, destination):
    return block('provisioner "file"', source, f'destination = "{destination}"')


def machine(login, *provisioners, timeout="60s", host="127.0.0.1"):
    place = "host = self.input", f"port = {PORT}", f'user = "{USER}"', f'timeout = "{timeout}"'
    return resource("terraform_data.a", f'input = "{host}"', block("connection", *place, *login), *provisioners)


def tree(folder):
    return {
        str(it.relative_to(folder)): (it.stat().st_mode, it.is_file() and it.read_text()) for it in folder.rglob("*")
    }


def test_the_machine_ends_up_as_terraform_leaves_it(ws, sshd):
    ws.write("a", "conf/a").write("echo script > by-script", "conf/sub/run.sh").write("z", "conf/z")
    (ws.folder / "conf/link").symlink_to("sub")
    provisioners = [
        remote("mkdir one two 'with space'", "cd one", "false", "test -t 1 && echo $TERM > terminal", "echo said >&2"),
        block('provisioner "remote-exec"', 'scripts = ["conf/sub/run.sh"]'),
        copy('source = "conf"', "one"),
        copy('source = "conf/"', "two"),
        copy('source = "conf"', "new"),
        copy('source = "conf/a"', "two/"),
        copy('content = "$(x) é"', "with space/it's `a`; b"),
        copy('content = ""', f"{sshd.home}/empty"),
    ]
    ws.write(machine([f"private_key = {sshd.file('user')}"], *provisioners))
    ws.copy("terraform").apply()
    expected = tree(sshd.home)
    shutil.rmtree(sshd.home)
    sshd.home.mkdir()
    ws.apply().says("Provisioning with 'file'", "terraform_data.a (remote-exec): said")
    assert tree(sshd.home) == expected and len(expected) > 20


def test_each_way_to_sign_in(ws, sshd):
    sshd.run("openssl", "genpkey", "-algorithm", "ed25519", "-out", "pkcs8")
    der = subprocess.check_output(["openssl", "pkey", "-in", sshd.folder / "pkcs8", "-pubout", "-outform", "DER"])
    public = subprocess.check_output(["base64", "-w0"], input=b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + der[-32:])
    with (sshd.folder / "user.pub").open("a") as keys:
        keys.write(f"ssh-ed25519 {public.decode()}\n")
    key = f"private_key = {sshd.file('user')}"
    logins = [
        [BY_PASSWORD],
        [f"private_key = {sshd.file('stranger')}", BY_PASSWORD],
        [f'private_key = trimspace(replace({sshd.file("user")}, "\\n", "\\r\\n"))'],
        [f"private_key = {sshd.file('pkcs8')}"],
        [f"private_key = {sshd.file('certified')}", f"certificate = {sshd.file('certified-cert.pub')}"],
        [key, f"host_key = {sshd.file('host.pub')}"],
        [key, f"host_key = {sshd.file('authority.pub')}"],
        [key, 'host = "::1"', 'script_path = "script_%RAND%.sh"'],
    ]
    steps = [remote(f"echo {n} >> seen", also=block("connection", *login)) for n, login in enumerate(logins)]
    result = ws.write(machine([], *steps)).apply()
    assert (sshd.home / "seen").read_text().split() == [str(n) for n in range(len(logins))]
    assert [script.read_text() for script in sshd.home.glob("script_*.sh")] == [""]
    assert "$ecret" not in result.stdout + result.stderr


@pytest.mark.slow
def test_an_agent_signs_in_and_is_forwarded_unless_it_is_off(ws, sshd, tmp_path_factory):
    ws.env["SSH_AUTH_SOCK"] = address = str(tmp_path_factory.mktemp("a") / "agent")
    agent = subprocess.Popen(["ssh-agent", "-D", "-a", address], stdout=subprocess.DEVNULL)
    try:
        wait_until(lambda: os.path.exists(address), "the agent")
        subprocess.run(["ssh-add", "-q", "stranger", "user"], cwd=sshd.folder, env=os.environ | ws.env, check=True)
        ws.write(machine([], remote("ssh-add -l"))).apply().says("(RSA)")
        ws.write(machine(["agent = false"], remote("true"), timeout="2s"))
        ws.apply("-replace=terraform_data.a", code=1).says("Permission denied")
    finally:
        agent.terminate()
        agent.wait()


def test_through_a_proxy_and_a_bastion(ws, sshd):
    requests = []

    def relay(source, sink):
        while data := source.recv(65536):
            sink.sendall(data)

    def proxy():
        near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", BASTION_PORT))
        requests.append(near.recv(4096).decode())
        near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        threading.Thread(target=relay, args=[far, near], daemon=True).start()
        relay(near, far)

    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=proxy, daemon=True).start()
    login = [
        f"private_key = {sshd.file('user')}",
        f'bastion_host = "127.0.0.1"\nbastion_port = {BASTION_PORT}\nbastion_password = "{PASSWORD}"',
        f"bastion_private_key = {sshd.file('stranger')}\nbastion_host_key = {sshd.file('host.pub')}",
        f'proxy_host = "127.0.0.1"\nproxy_port = {listener.getsockname()[1]}',
        'proxy_user_name = "a"\nproxy_user_password = "b"',
    ]
    ws.write(machine(login, remote("touch reached"))).apply()
    assert (sshd.home / "reached").exists() and f"target 127.0.0.1 port {PORT}" in sshd.log()
    assert requests[0].startswith(f"CONNECT 127.0.0.1:{BASTION_PORT} ") and "Basic YTpi" in requests[0]


def test_a_host_with_another_key_gets_nothing(ws, sshd):
    ws.write(machine([BY_PASSWORD, f"host_key = {sshd.file('stranger.pub')}"], remote("touch ran"), timeout="2s"))
    ws.apply(code=1).says("key is not the one that was given")
    assert not tree(sshd.home) and "tainted" in (ws.folder / "terraform.tfstate").read_text()


def test_failures_are_named_and_secrets_are_not(ws, sshd):
    key = [f"private_key = {sshd.file('user')}"]
    for text, words in [
        (machine(key, remote("echo last words", "exit 3")), "exit status: 3"),
        (machine(key, remote('echo ${sensitive("Hunter2")}', "exit 1")), "output suppressed"),
        (machine(key, copy('content = sensitive("Hunter2")', "no/such/file")), "No such file or directory"),
        (machine(key, copy('source = "absent"', "a")), "absent cannot be read"),
        (machine(['private_key = "Hunter2"'], remote("true")), "private key cannot be read"),
        (machine(key, remote("true"), host="no name"), "is no host name"),
        (machine(['type = "winrm"'], remote("true")), "does not support `winrm`"),
        (machine(key, remote("true", also='script = "a"')), "exactly one of"),
        (resource("terraform_data.a", remote("true")), "needs a `connection` block"),
    ]:
        result = ws.write(text).apply(code=1).says(words)
        assert "Hunter2" not in result.stdout + result.stderr


def test_before_a_destroy_and_after_an_interrupt(ws, sshd):
    leave = remote("touch left", also="when = destroy")
    ws.write(machine([f"private_key = {sshd.file('user')}"], leave)).apply()
    ws.run("destroy", "-auto-approve")
    assert (sshd.home / "left").exists()

    waits = remote("trap 'touch ended' HUP", "touch began", "sleep 100")
    process = ws.write(machine([BY_PASSWORD], waits)).start("apply", "-auto-approve")
    wait_until((sshd.home / "began").exists, "the script")
    process.send_signal(signal.SIGINT)
    assert "interrupted" in process.communicate()[1]
    wait_until((sshd.home / "ended").exists, "the script's end")
