//! Signing in to one host, which leaves a client in the background behind a control socket.

use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::Stdio;

use tokio::process::Command;

use crate::connection::{BASTION, Failure};
use crate::{Host, Settings, private_key};

const OPTIONS: [&str; 12] = [
    // So it ends by itself if we are killed.
    "ControlPersist=30",
    "ConnectTimeout=15",
    "ServerAliveInterval=15",
    "ServerAliveCountMax=8",
    // Below this, it does not say why it could not agree with a server.
    "LogLevel=INFO",
    "NumberOfPasswordPrompts=1",
    "GlobalKnownHostsFile=/dev/null",
    "UpdateHostKeys=no",
    "CheckHostIP=no",
    // The peers still reach servers that have nothing better.
    "HostKeyAlgorithms=+ssh-rsa",
    "PubkeyAcceptedKeyTypes=+ssh-rsa",
    "KexAlgorithms=+diffie-hellman-group14-sha1",
];

const PASSWORD_VARIABLE: &str = "TERRANE_SSH_PASSWORD";

pub enum Route {
    Direct,
    Bastion,
    /// A port of this machine at which a tunnel begins.
    LocalPort(u16),
}

pub struct Login<'a> {
    pub settings: &'a Settings,
    pub host: &'a Host,
    pub socket: &'static str,
    pub folder: &'a Path,
    pub attempt: usize,
}

impl Login<'_> {
    pub async fn connect(&self, route: Route, forwards_agent: bool) -> Result<(), Failure> {
        let outcome = self.run_client(route, forwards_agent).await;
        // The key is on disk no longer than it must be. Whatever stays goes with the folder.
        let _ = std::fs::remove_file(self.folder.join(self.file_name("key")));
        match outcome {
            Ok(None) => Ok(()),
            Ok(Some(reason)) if self.socket == BASTION => Err(Failure::MayPass(format!("at the bastion: {reason}"))),
            Ok(Some(reason)) => Err(Failure::MayPass(reason)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(Failure::Lasting("`ssh` or `ssh-keygen` is not on the PATH; install the OpenSSH client".to_owned()))
            }
            Err(error) => Err(Failure::Lasting(error.to_string())),
        }
    }

    /// Returns why the client did not get in, if it did not.
    async fn run_client(&self, route: Route, forwards_agent: bool) -> io::Result<Option<String>> {
        let Host { name, user, .. } = self.host;
        let mut client = self.program("ssh");
        client.args(["-F", "none", "-M", "-N", "-f", "-S", self.socket, if forwards_agent { "-A" } else { "-a" }]);
        let mut options = Vec::from(OPTIONS.map(str::to_owned));
        options.extend(self.host_key_options().await?.into_iter().chain(self.key_options().await?));
        options.push(self.password_option(&mut client)?);
        let (address, port) = match route {
            Route::LocalPort(port) => ("127.0.0.1", port),
            _ => (&**name, self.host.port),
        };
        if matches!(route, Route::Bastion) {
            options.push(format!("ProxyCommand=ssh -F none -S {BASTION} -o ProxyCommand=false -W '[%h]:%p' {BASTION}"));
        }
        client.args(options.iter().flat_map(|option| ["-o", option]));
        client.args(["-l", user, "-p", &port.to_string(), "--", address]);
        // A pipe would be held open by what stays in the background.
        let log = self.folder.join(self.file_name("log"));
        let status = client.stdout(Stdio::null()).stderr(std::fs::File::create(&log)?).status().await?;
        Ok((!status.success()).then(|| reason(&String::from_utf8_lossy(&std::fs::read(&log).unwrap_or_default()))))
    }

    async fn host_key_options(&self) -> io::Result<Vec<String>> {
        let Some(keys) = &self.host.host_key else {
            return Ok(vec!["StrictHostKeyChecking=no".into(), "UserKnownHostsFile=/dev/null".into()]);
        };
        let mut lines = String::new();
        for key in keys.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let file = self.write("host.pub", key)?;
            if !self.is_key(&["-l", "-f", &file]).await? {
                return Err(io::Error::other("the host key is no public key, such as \"ssh-ed25519 AAAA...\""));
            }
            lines += &format!("* {key}\n@cert-authority * {key}\n");
        }
        let (file, alias) = (self.write("known_hosts", &lines)?, format!("HostKeyAlias={}", self.host.name));
        Ok(vec!["StrictHostKeyChecking=yes".into(), format!("UserKnownHostsFile={file}"), alias])
    }

    async fn key_options(&self) -> io::Result<Vec<String>> {
        let mut options = Vec::new();
        if let Some(key) = &self.host.private_key {
            let file = self.write("key", &private_key::for_openssh(key))?;
            if !self.is_key(&["-y", "-P", "", "-f", &file]).await? {
                let advice = "give the content of a key that has no passphrase, or use an agent";
                return Err(io::Error::other(format!("the private key cannot be read; {advice}")));
            }
            options.push(format!("IdentityFile={file}"));
            if let Some(certificate) = &self.host.certificate {
                options.push(format!("CertificateFile={}", self.write("key-cert.pub", certificate.trim())?));
            }
            // The client offers the agent's keys first, and a server allows only a few tries.
            options.extend(self.attempt.is_multiple_of(2).then(|| "IdentitiesOnly=yes".to_owned()));
        }
        if !self.settings.uses_agent {
            options.push("IdentityAgent=none".to_owned());
        } else if let Some(key) = self.preferred_key().await {
            options.push(format!("IdentityFile={}", self.write("preferred.pub", &key)?));
        }
        options.push("IdentityFile=none".to_owned());
        Ok(options)
    }

    async fn is_key(&self, arguments: &[&str]) -> io::Result<bool> {
        let output = self.program("ssh-keygen").args(arguments).output().await?;
        if output.stderr.starts_with(b"No user exists for uid") {
            return Err(io::Error::other("OpenSSH runs only for a user of /etc/passwd; add the one that runs terrane"));
        }
        Ok(output.status.success())
    }

    /// The public key that `agent_identity` stands for. As for the peers, it is only a preference.
    async fn preferred_key(&self) -> Option<String> {
        let identity = self.settings.agent_identity.as_deref()?;
        let stem = identity.strip_suffix(".pub").unwrap_or(identity);
        if let Ok(key) = std::fs::read_to_string(format!("{stem}.pub")) {
            return Some(key);
        }
        let listed = String::from_utf8(self.program("ssh-add").arg("-L").output().await.ok()?.stdout).ok()?;
        listed.lines().find(|key| key.splitn(3, ' ').nth(2).is_some_and(|it| it.ends_with(stem))).map(str::to_owned)
    }

    fn password_option(&self, client: &mut Command) -> io::Result<String> {
        let Some(password) = &self.host.password else { return Ok("BatchMode=yes".to_owned()) };
        let helper = self.write("password", &format!("#!/bin/sh\nprintf '%s\\n' \"${PASSWORD_VARIABLE}\""))?;
        client.env("SSH_ASKPASS", format!("./{helper}")).env("SSH_ASKPASS_REQUIRE", "force");
        client.env(PASSWORD_VARIABLE, password);
        Ok(match self.host.private_key {
            Some(_) => "PreferredAuthentications=publickey,password,keyboard-interactive".to_owned(),
            None => "PreferredAuthentications=password,keyboard-interactive,publickey".to_owned(),
        })
    }

    fn program(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.current_dir(self.folder).env("SHELL", "/bin/sh").stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    fn file_name(&self, kind: &str) -> String {
        format!("{}.{kind}", self.socket)
    }

    /// Returns the file's name in the folder.
    fn write(&self, kind: &str, text: &str) -> io::Result<String> {
        let (name, mut options) = (self.file_name(kind), std::fs::File::options());
        options.write(true).create(true).truncate(true).mode(0o700);
        writeln!(options.open(self.folder.join(&name))?, "{text}")?;
        Ok(name)
    }
}

/// What the client said, without its advice on files that the user does not have.
fn reason(log: &str) -> String {
    if log.contains("Host key verification failed") {
        return "the host's key is not the one that was given".to_owned();
    }
    let lines: Vec<_> = log
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with("Warning: Permanently added"))
        .collect();
    if lines.is_empty() { "the connection was closed".to_owned() } else { lines.join("; ") }
}
