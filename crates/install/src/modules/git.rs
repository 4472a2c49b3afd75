//! Clones repositories with the user's own `git`, and so with their keys, helpers and `insteadOf` rules.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::process::Command;

use super::source::Remote;
use crate::Environment;
use crate::error::{Failure, Outcome};
use crate::network::shown;

/// Set when we run inside a git hook, these would turn the clone on the user's own repository.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"];

pub(super) async fn clone(mut remote: Remote, folder: &Path, environment: &Environment) -> Outcome<()> {
    let revision = remote.take_argument("ref").filter(|revision| !revision.is_empty());
    if revision.as_ref().is_some_and(|revision| revision.starts_with('-')) {
        return Err(Failure::new("`ref` must name a branch, a tag or a commit"));
    }
    let depth = remote.take_argument("depth").map(|depth| depth.parse::<u32>());
    let depth =
        depth.transpose().map_err(|_| Failure::new("`depth` must be a whole number"))?.filter(|depth| *depth > 0);
    let key = remote.take_argument("sshkey").map(|key| save_key(&key)).transpose()?;
    let ssh = environment.get("GIT_SSH_COMMAND").unwrap_or("ssh");
    let git = Git { folder, remote: &remote, ssh: key.as_ref().map(|key| (ssh, key.path())) };

    fs_err::create_dir_all(folder)?;
    let shallow = Vec::from_iter(depth.map(|depth| format!("--depth={depth}")));
    let mut clone = shallow.clone();
    // A shallow clone has to be told its branch or tag; a full one can then check out anything.
    let later = if depth.is_some() { None } else { revision.as_deref() };
    clone.extend(revision.as_ref().filter(|_| later.is_none()).map(|revision| format!("--branch={revision}")));
    git.run("clone", &clone, &["--", remote.url.as_str(), "."]).await?;
    if let Some(revision) = later {
        git.run("checkout", &[], &[revision, "--"])
            .await
            .map_err(|failure| failure.help("check `ref` in the source"))?;
    }
    if folder.join(".gitmodules").exists() {
        git.run("submodule", &["update".into()], &["--init", "--recursive"]).await?;
    }
    Ok(())
}

/// The file has mode 0600, as ssh demands, and goes when it is dropped.
fn save_key(encoded: &str) -> Outcome<tempfile::NamedTempFile> {
    // In a query, an unescaped plus sign has become a space.
    let key = BASE64_STANDARD.decode(encoded.replace(' ', "+")).map_err(|_| Failure::new("`sshkey` must be base64"))?;
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(&key)?;
    Ok(file)
}

struct Git<'a> {
    folder: &'a Path,
    remote: &'a Remote,
    /// The ssh command and the key to add to it.
    ssh: Option<(&'a str, &'a Path)>,
}

impl Git<'_> {
    async fn run(&self, verb: &str, options: &[String], arguments: &[&str]) -> Outcome<()> {
        let mut command = Command::new("git");
        command.args([verb, "--quiet"]).args(options).args(arguments);
        command.current_dir(self.folder).stdin(Stdio::null()).kill_on_drop(true);
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        if let Some((ssh, key)) = self.ssh {
            command.env("GIT_SSH_COMMAND", format!("{ssh} -i \"$TERRANE_SSH_KEY\"")).env("TERRANE_SSH_KEY", key);
        }
        let absent =
            |error| Failure::new(format!("git cannot be run: {error}")).help("install git, and put it on PATH");
        let output = command.output().await.map_err(absent)?;
        if output.status.success() {
            return Ok(());
        }
        let url = &self.remote.url;
        let mut message = String::from_utf8_lossy(&output.stderr).replace(url.as_str(), &shown(url));
        // Over HTTP a token often stands in the user's place.
        let user = Some(url.username()).filter(|_| url.scheme().starts_with("http"));
        for secret in url.password().or(user).into_iter().filter(|secret| !secret.is_empty()) {
            message = message.replace(secret, "(hidden)");
        }
        Err(Failure::new(format!("`git {verb}` failed: {}", message.trim())))
    }
}
