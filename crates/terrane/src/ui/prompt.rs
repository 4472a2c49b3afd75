//! Questions to the user.

use std::io::{self, IsTerminal};

use clap::ArgAction;
use indicatif::ProgressDrawTarget;
use terrane_syntax::Diagnostic;
use terrane_system::terminal::HiddenTyping;

use super::{Typed, Ui, line_editor};
use crate::arguments::parse_bool;
use crate::context::{failed, setting};

#[derive(clap::Args, Clone, Copy)]
pub struct InputArguments {
    /// Whether to ask for what is missing; TF_INPUT=0 also says no
    #[arg(long, default_value_t = true, action = ArgAction::Set, hide_possible_values = true, value_name = "BOOL")]
    input: bool,
}

impl InputArguments {
    pub fn is_enabled(self) -> bool {
        self.input && setting("TF_INPUT").and_then(|word| parse_bool(&word)) != Some(false)
    }
}

impl Ui {
    /// Asks a question that only `yes` answers.
    pub async fn confirm(&self, question: &str) -> Result<bool, Diagnostic> {
        Ok(self.ask(&format!("\n{question}\n  Only 'yes' will be accepted."), false).await?.trim() == "yes")
    }

    /// Reads an answer. It is an error if the input ends, or a signal comes, first.
    pub async fn ask(&self, question: &str, secret: bool) -> Result<String, Diagnostic> {
        let bar = self.0.sink.lock().bar.as_ref().and_then(|bar| bar.upgrade()).filter(|bar| !bar.is_hidden());
        if let Some(bar) = &bar {
            bar.set_draw_target(ProgressDrawTarget::hidden());
        }
        if secret {
            *self.0.hidden_typing.lock() = HiddenTyping::start();
        }
        self.write(|out| write!(out, "{question}\n\n  Enter a value: "));
        let answer = self.read_line().await;
        self.restore_terminal();
        self.line("");
        bar.inspect(|bar| bar.set_draw_target(ProgressDrawTarget::stderr()));
        answer?.ok_or_else(|| Diagnostic::error("the input ended before the question was answered"))
    }

    /// The next line of stdin without its ending, or `None` at the end of the input.
    pub async fn read_line(&self) -> Result<Option<String>, Diagnostic> {
        self.await_input(|| io::stdin().lines().next().transpose()).await
    }

    /// A line from a person at a terminal, who may edit it and recall earlier ones.
    pub async fn edit_line(&self, prompt: &'static str, history: Vec<String>) -> Result<Typed, Diagnostic> {
        if !io::stdout().is_terminal() || setting("TERM").is_none_or(|name| name == "dumb") {
            self.write(|out| out.write_all(prompt.as_bytes()));
            let line = self.read_line().await?;
            self.write(|out| out.write_all(if line.is_none() { b"\n" } else { b"" }));
            return Ok(line.map_or(Typed::End, Typed::Line));
        }
        // Between two keys the terminal would echo by itself. This also restores it after a signal.
        *self.0.hidden_typing.lock() = HiddenTyping::start();
        let typed = self.await_input(move || line_editor::edit(prompt, history)).await;
        self.restore_terminal();
        typed
    }

    async fn await_input<T: Send + 'static>(
        &self,
        read: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> Result<T, Diagnostic> {
        match self.0.stop.run_until_cancelled(tokio::task::spawn_blocking(read)).await {
            Some(line) => line.map_err(io::Error::other).flatten().map_err(failed("cannot read the input")),
            None => Err(Diagnostic::error("interrupted while waiting for an answer")),
        }
    }

    pub fn restore_terminal(&self) {
        *self.0.hidden_typing.lock() = None;
    }
}
