"""A real OpenSSH server on the lab's loopback, with a user, keys and an authority of its own."""

import socket
import subprocess

USER, PASSWORD, PORT, BASTION_PORT = "deploy", "it's a $ecret", 2222, 2200
# sshd would change to another user if it were root, and the lab has only one.
UNPRIVILEGED = ["unshare", "--map-user=1000", "--map-group=1000"]


class SshServer:
    def __init__(self, folder):
        self.folder, self.home = folder, folder / "home"
        self.home.mkdir()
        for name in "host", "authority", "certified", "stranger":
            self.run("ssh-keygen", "-q", "-N", "", "-t", "ed25519", "-f", name)
        self.run("ssh-keygen", "-q", "-N", "", "-t", "rsa", "-b", "2048", "-m", "PEM", "-f", "user")
        self.run("ssh-keygen", "-s", "authority", "-I", "user", "-n", USER, "certified.pub")
        self.run("ssh-keygen", "-s", "authority", "-I", "host", "-h", "-n", "127.0.0.1", "host.pub")
        hashed = self.run("openssl", "passwd", "-6", PASSWORD).strip()
        (folder / "passwd").write_text(f"root:x:0:0::/root:/bin/sh\n{USER}:{hashed}:1000:1000::{self.home}:/bin/sh\n")
        (folder / "group").write_text(f"{USER}:x:1000:\n")
        (folder / "sshd_config").write_text(f"""
            ListenAddress 127.0.0.1:{PORT}
            ListenAddress 127.0.0.1:{BASTION_PORT}
            ListenAddress [::1]:{PORT}
            HostKey {folder}/host
            HostCertificate {folder}/host-cert.pub
            AuthorizedKeysFile {folder}/user.pub
            TrustedUserCAKeys {folder}/authority.pub
            PidFile none
            StrictModes no
            LogLevel DEBUG1
        """)
        # In mounts of its own: the users, and terminals that such a user may own.
        script = f"""
            mount --bind passwd /etc/passwd && mount --bind group /etc/group &&
            mount -t devpts -o newinstance,ptmxmode=666 devpts /dev/pts && mount --bind /dev/pts/ptmx /dev/ptmx &&
            exec {" ".join(UNPRIVILEGED)} /usr/sbin/sshd -D -f "$PWD/sshd_config" -E "$PWD/log"
        """
        self._server = subprocess.Popen(["unshare", "--mount", "sh", "-c", script], cwd=folder)

    def run(self, *command):
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True).stdout

    def is_up(self):
        with socket.create_connection(("127.0.0.1", PORT)) as connection:
            return connection.recv(4) == b"SSH-"

    def file(self, name):
        """An expression for the content of a key or a certificate."""
        return f'file("{self.folder / name}")'

    def log(self):
        return (self.folder / "log").read_text()

    def close(self):
        self._server.terminate()
        self._server.wait()
