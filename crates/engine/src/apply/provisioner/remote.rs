//! `remote-exec` and `file`.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use terrane_config::ProvisionerKind;
use terrane_provider::Secrets;
use terrane_ssh::{Connection, Settings, Source};
use terrane_value::Value;

use super::output::Output;
use super::{connection, text};

/// The error is what to tell the user.
pub async fn provision(output: &Output<'_>, arguments: &Value, block: &Value) -> Result<(), String> {
    let secrets = Secrets::of(&Value::tuple([arguments.clone(), block.clone()]));
    let work = async {
        let machine = Machine { output, block, settings: connection::settings(block)?, secrets: &secrets };
        match output.provisioner {
            ProvisionerKind::File => machine.copy(arguments).await,
            _ => machine.execute(arguments).await,
        }
    };
    let outcome = output.client.walk.run.stop.run_until_cancelled(work).await;
    let outcome = outcome.unwrap_or(Err("It was ended, since the run was interrupted.".to_owned()));
    outcome.map_err(|cause| secrets.redact(&cause))
}

struct Machine<'a> {
    output: &'a Output<'a>,
    block: &'a Value,
    settings: Settings,
    secrets: &'a Secrets,
}

impl Machine<'_> {
    async fn connect(&self) -> Result<Connection, String> {
        let (Settings { target, bastion, .. }, say) = (&self.settings, |line: &str| self.say(line));
        let shown = |name, text: &str| match self.block.attr(name).is_some_and(Value::is_marked) {
            true => "(sensitive value)".to_owned(),
            false => text.to_owned(),
        };
        let through = bastion.as_ref().map(|bastion| format!(", through {}", shown("bastion_host", &bastion.name)));
        let (host, user) = (shown("host", &target.name), shown("user", &target.user));
        say(&format!("Connecting to {host} as {user} via SSH{}...", through.unwrap_or_default()));
        let on_failure = |reason: &str| say(&format!("Trying again: {}", self.secrets.redact(reason)));
        connection::open(self.block, &self.settings, on_failure).await
    }

    fn say(&self, line: &str) {
        self.output.say(line.to_owned());
    }

    fn local_path(&self, path: &str) -> PathBuf {
        let within_home = path.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        within_home.unwrap_or_else(|| self.output.client.walk.run.folder.join(path))
    }

    async fn copy(&self, arguments: &Value) -> Result<(), String> {
        let destination = text(arguments, "destination").ok_or("`destination` is empty.")?;
        let given = |name| arguments.attr(name).and_then(Value::as_str);
        let path = self.local_path(given("source").unwrap_or_default());
        let source = match (given("content"), text(arguments, "source")) {
            (Some(content), _) => Source::Content(content.as_bytes()),
            (None, None) => return Err("`source` is empty.".to_owned()),
            (None, Some(source)) => match path.metadata().map_err(|error| unreadable(source.as_ref(), error))? {
                metadata if !metadata.is_dir() => Source::File(&path),
                _ if matches!(source.rsplit('/').next(), Some("" | "." | "..")) => Source::FolderContent(&path),
                _ => Source::Folder(&path),
            },
        };
        let copied = self.connect().await?.upload(source, destination).await;
        copied.map_err(|reason| format!("The copy to {destination} failed: {reason}"))
    }

    async fn execute(&self, arguments: &Value) -> Result<(), String> {
        let scripts = self.scripts(arguments)?;
        let connection = self.connect().await?;
        self.output.announce("Connected!".to_owned());
        for mut script in scripts {
            if !self.settings.is_windows && !script.starts_with(b"#!") {
                script.splice(..0, *b"#!/bin/sh\n");
            }
            let path = self.script_path();
            let copied = connection.upload(Source::Script(&script), &path).await;
            copied.map_err(|reason| format!("The script could not be copied to {path}: {reason}"))?;
            let outcome = self.output.follow(connection.script_command(&path)?).await;
            // It may hold secrets. The machine may be restarting, so this need not succeed.
            let _ = connection.upload(Source::Script(&[]), &path).await;
            outcome?;
        }
        Ok(())
    }

    fn scripts(&self, arguments: &Value) -> Result<Vec<Vec<u8>>, String> {
        let texts = |name: &str| {
            let members = arguments.attr(name).into_iter().flat_map(Value::children).map(Value::as_str);
            members.collect::<Option<Vec<_>>>().ok_or_else(|| format!("`{name}` holds a null."))
        };
        let inline: String = texts("inline")?.iter().map(|line| format!("{line}\n")).collect();
        if !inline.is_empty() {
            return Ok(vec![inline.into()]);
        }
        let paths = arguments.attr("script").and_then(Value::as_str).into_iter().chain(texts("scripts")?);
        paths
            .map(|path| std::fs::read(self.local_path(path)).map_err(|error| unreadable(path.as_ref(), error)))
            .collect()
    }

    fn script_path(&self) -> String {
        let default = match self.settings.is_windows {
            true => "C:/windows/temp/terraform_%RAND%.cmd",
            false => "/tmp/terraform_%RAND%.sh",
        };
        let random = RandomState::new().hash_one(()) >> 33;
        text(self.block, "script_path").unwrap_or(default).replace("%RAND%", &random.to_string())
    }
}

fn unreadable(path: &Path, error: std::io::Error) -> String {
    format!("{} cannot be read: {error}.", path.display())
}
