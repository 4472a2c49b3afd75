//! From the words of the command line to a command. clap does the parsing, once Terraform's spellings are its own.

mod rewrite;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{ArgAction, Args, CommandFactory, FromArgMatches};

use crate::commands::Command;
use crate::session::VariableArguments;
use crate::ui::say_at_once;

pub use rewrite::parse_bool;

/// Runs Terraform and OpenTofu configurations, and adopts what already exists.
#[derive(clap::Parser)]
#[command(name = "terrane", disable_help_flag = true, max_term_width = 100)]
#[command(after_help = "Run `terrane COMMAND -help` for the flags of a command.")]
pub struct Invocation {
    /// Work in another folder
    #[arg(long, value_name = "FOLDER")]
    pub chdir: Option<PathBuf>,
    /// Print no colours
    #[arg(long, global = true, help_heading = COMMON)]
    pub no_color: bool,
    /// Print only the first line of each warning
    #[arg(long, global = true, help_heading = COMMON)]
    pub compact_warnings: bool,
    /// Show this help
    #[arg(long, global = true, help_heading = COMMON, action = ArgAction::Help)]
    help: Option<bool>,
    #[command(subcommand)]
    pub command: Command,
    /// The command's `-var` and `-var-file`.
    #[arg(skip)]
    pub variables: VariableArguments,
}

/// The commands that take variables only because the settings of a backend may read them.
const NEED_ONLY_THE_BACKEND: [&str; 7] = ["show", "output", "state", "taint", "untaint", "workspace", "force-unlock"];

const COMMON: &str = "Flags of every command";

/// What to print instead of running a command.
#[derive(Debug)]
pub enum Usage {
    Help(String),
    Mistake(String),
}

impl Usage {
    /// A mistake exits with 1, not clap's 2, which scripts take for "there are changes".
    pub fn print(self) -> ExitCode {
        match self {
            Self::Help(text) => {
                // A reader that has seen enough, such as `head`, is no failure.
                let _ = std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes());
                ExitCode::SUCCESS
            }
            Self::Mistake(text) => {
                say_at_once(text.trim_end());
                ExitCode::FAILURE
            }
        }
    }
}

impl From<clap::Error> for Usage {
    fn from(error: clap::Error) -> Self {
        let text = with_single_dashes(&error.to_string());
        match (error.kind(), text.strip_prefix("error:")) {
            (ErrorKind::DisplayHelp, _) => Self::Help(text),
            (_, Some(rest)) => Self::Mistake(format!("Error:{rest}")),
            (_, None) => Self::Mistake(text),
        }
    }
}

/// The whole grammar. A flag that is given twice keeps its last value, so that typed flags beat `TF_CLI_ARGS`.
pub fn grammar() -> clap::Command {
    fn adapt(command: clap::Command) -> clap::Command {
        let has_commands = command.has_subcommands();
        command
            .args_override_self(true)
            .disable_help_flag(true)
            .next_line_help(!has_commands)
            .mut_args(|flag| {
                let has_value = !flag.is_positional() && flag.get_action().takes_values();
                flag.require_equals(has_value)
            })
            .mut_subcommands(adapt)
    }
    fn add_variables(command: clap::Command) -> clap::Command {
        if command.has_subcommands() {
            command.mut_subcommands(add_variables)
        } else {
            VariableArguments::augment_args(command)
        }
    }
    adapt(Invocation::command().mut_subcommands(|command| match NEED_ONLY_THE_BACKEND.contains(&command.get_name()) {
        true => add_variables(command),
        false => command,
    }))
}

pub fn parse(
    words: impl Iterator<Item = OsString>,
    environment: impl Fn(&str) -> Option<String>,
) -> Result<Invocation, Usage> {
    let words = words.map(OsString::into_string).collect::<Result<_, _>>();
    let words = words.map_err(|_| Usage::Mistake("Error: an argument is not UTF-8 text".into()))?;
    let grammar = grammar();
    let words =
        rewrite::rewrite(&grammar, words, environment).map_err(|text| Usage::Mistake(format!("Error: {text}")))?;
    let matches = grammar.try_get_matches_from(words)?;
    let levels = std::iter::successors(Some(&matches), |level| Some(level.subcommand()?.1));
    let with_variables = levels.filter(|level| level.ids().any(|id| id == "var" || id == "var-file")).last();
    let variables = with_variables.map(VariableArguments::from_arg_matches).transpose()?.unwrap_or_default();
    Ok(Invocation { variables, ..Invocation::from_arg_matches(&matches)? })
}

/// Spells the flags in clap's texts as users of Terraform do.
pub fn with_single_dashes(text: &str) -> String {
    let mut pieces = text.split("--");
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_flag = !result.ends_with(char::is_alphanumeric) && piece.starts_with(char::is_alphabetic);
        result.push_str(if is_flag { "-" } else { "--" });
        result.push_str(piece);
    }
    result
}
