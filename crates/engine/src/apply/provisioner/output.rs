//! Showing what a provisioner's command prints, unless its arguments hold a secret.

use std::collections::VecDeque;
use std::process::Stdio;

use terrane_config::ProvisionerKind;
use terrane_eval::walk::Client;
use terrane_plan::Event;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

/// How many of a failed command's last lines its error repeats.
const TAIL_LINES: usize = 40;

pub struct Output<'a> {
    pub client: &'a Client,
    pub provisioner: ProvisionerKind,
    pub is_secret: bool,
}

impl Output<'_> {
    pub fn say(&self, line: String) {
        let (address, provisioner) = (self.client.address.clone(), self.provisioner);
        self.client.walk.run.emit(Event::ProvisionerOutput { address, provisioner, line });
    }

    /// Says what is about to run, or that nothing of it will be shown.
    pub fn announce(&self, line: String) {
        const SUPPRESSED: &str = "(output suppressed due to a sensitive or ephemeral value in the configuration)";
        self.say(if self.is_secret { SUPPRESSED.to_owned() } else { line });
    }

    /// Runs a command to its end. The error is what to tell the user.
    pub async fn follow(&self, mut command: Command) -> Result<(), String> {
        let unstartable = |cause: std::io::Error| format!("The command could not be started: {cause}.");
        let (reader, writer) = std::io::pipe().map_err(unstartable)?;
        command.stdin(Stdio::null()).stdout(writer.try_clone().map_err(unstartable)?).stderr(writer);
        let mut child = command.spawn().map_err(unstartable)?;
        // The command holds our end of the pipe, which would never close otherwise.
        drop(command);
        let reader = terrane_system::process::async_reader(reader).map_err(unstartable)?;
        let (mut lines, mut tail) = (BufReader::new(reader).split(b'\n'), VecDeque::new());
        let finished = async {
            while let Some(line) = lines.next_segment().await? {
                if !self.is_secret {
                    let line = String::from_utf8_lossy(&line).trim_end_matches('\r').to_owned();
                    tail.drain(..tail.len().saturating_sub(TAIL_LINES - 1));
                    tail.push_back(line.clone());
                    self.say(line);
                }
            }
            child.wait().await
        };
        match self.client.walk.run.stop.run_until_cancelled(finished).await {
            Some(Ok(status)) if status.success() => Ok(()),
            Some(Ok(status)) if tail.is_empty() => Err(format!("The command ended with {status}.")),
            Some(Ok(status)) => {
                Err(format!("The command ended with {status}. Its last output:\n{}", Vec::from(tail).join("\n")))
            }
            Some(Err(cause)) => Err(format!("The command could not be followed: {cause}.")),
            None => {
                child.kill().await.ok();
                Err("The command was ended, since the run was interrupted.".to_owned())
            }
        }
    }
}
