//! An open connection, which all commands of one provisioner share.

use std::process::Stdio;

use tempfile::TempDir;
use tokio::process::Command;

use crate::login::{Login, Route};
use crate::{Host, Settings, proxy};

/// The names of the control sockets. They are relative to the folder, since a socket's path must be short.
const TARGET: &str = "target";
pub(crate) const BASTION: &str = "bastion";

pub enum Failure {
    /// A new machine may not be ready yet.
    MayPass(String),
    Lasting(String),
}

/// Dropping it ends the connection, and whatever runs on it.
pub struct Connection {
    /// Only its owner can enter it.
    folder: TempDir,
    forwards_agent: bool,
    pub(crate) is_windows: bool,
}

impl Connection {
    /// Tries once. `attempt` counts the earlier tries, since not every try offers the same keys.
    pub async fn open(settings: &Settings, attempt: usize) -> Result<Self, Failure> {
        // A name goes into options, into a header for the proxy, and into a command for a shell.
        for Host { name, .. } in settings.bastion.iter().chain([&settings.target]) {
            if name.starts_with('-') || !name.chars().all(|it| it.is_ascii_alphanumeric() || ".-_:%".contains(it)) {
                return Err(Failure::Lasting(format!("{name:?} is no host name or address")));
            }
        }
        let folder = tempfile::Builder::new().prefix("terrane-ssh-").tempdir();
        let folder = folder.map_err(|error| Failure::Lasting(format!("cannot make a temporary folder: {error}")))?;
        let connection = Self { folder, forwards_agent: settings.uses_agent, is_windows: settings.is_windows };
        let login = |host, socket| Login { settings, host, socket, folder: connection.folder.path(), attempt };
        let mut route = match &settings.proxy {
            Some(proxy) => {
                let port = proxy::tunnel(proxy, settings.bastion.as_ref().unwrap_or(&settings.target)).await;
                Route::LocalPort(port.map_err(|error| Failure::MayPass(format!("the proxy failed: {error}")))?)
            }
            None => Route::Direct,
        };
        if let Some(bastion) = &settings.bastion {
            login(bastion, BASTION).connect(route, false).await?;
            route = Route::Bastion;
        }
        login(&settings.target, TARGET).connect(route, settings.uses_agent).await?;
        Ok(connection)
    }

    /// A command that has the other machine's shell run `line`. It ends with 255 if the connection does.
    pub fn command(&self, line: &str, wants_terminal: bool) -> Command {
        let mut command = Command::from(self.through(TARGET));
        command.args(["-e", "none", if wants_terminal { "-tt" } else { "-T" }]);
        command.args([if self.forwards_agent { "-A" } else { "-a" }, "--", TARGET, line]);
        command.env("TERM", "xterm").kill_on_drop(true);
        command
    }

    /// Runs the script at this path.
    pub fn script_command(&self, path: &str) -> Result<Command, String> {
        if self.is_windows {
            return Ok(self.command(&self.quote(path)?, false));
        }
        // With a terminal, `sudo` works everywhere, and the script ends with the connection.
        let path = self.quote(path)?;
        Ok(self.command(&format!("chmod u+x {path} && {path}"), true))
    }

    /// A path as one word for the other machine's shell, which no program takes for an option.
    pub(crate) fn quote(&self, path: &str) -> Result<String, String> {
        if self.is_windows {
            let is_plain = |letter: char| letter.is_alphanumeric() || " /\\:._-~()".contains(letter);
            return match path.chars().all(is_plain) && !path.starts_with('-') {
                true if path.contains([' ', '(', ')']) => Ok(format!("\"{path}\"")),
                true => Ok(path.to_owned()),
                false => Err("the path has a character that the shells of Windows would act on".to_owned()),
            };
        }
        // Commands start in the home folder.
        let path = match path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            Some(rest) => format!(".{rest}"),
            None if path.starts_with('/') => path.to_owned(),
            None => format!("./{path}"),
        };
        shlex::try_quote(&path).map(Into::into).map_err(|_| "the path has a NUL character".to_owned())
    }

    fn through(&self, socket: &str) -> std::process::Command {
        let mut command = std::process::Command::new("ssh");
        // Without the last, the client would connect by itself if the socket were gone.
        command.args(["-F", "none", "-q", "-S", socket, "-o", "ProxyCommand=false"]);
        command.current_dir(&self.folder).env("SHELL", "/bin/sh").stdin(Stdio::null());
        command
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        for socket in [TARGET, BASTION].into_iter().filter(|socket| self.folder.path().join(socket).exists()) {
            // If this fails, the client ends once it has been idle.
            let _ = self.through(socket).args(["-O", "exit", socket]).output();
        }
    }
}
