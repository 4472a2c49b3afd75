//! Terraform's spellings as clap's: one dash or two, `-flag value` or `-flag=value`, and `-flag=false`.
//!
//! A plain `bool` field is a switch, and one with `action = Set` may default to true. Both take all of these spellings.

use std::collections::VecDeque;

use clap::{Arg, Command};
use terrane_syntax::suggest;

/// Terraform's commands that terrane lacks.
const MISSING_COMMANDS: [&str; 2] = ["env", "stacks"];

/// The words for true and false that Terraform takes.
pub fn parse_bool(word: &str) -> Option<bool> {
    match word {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

pub fn rewrite(
    grammar: &Command,
    words: VecDeque<String>,
    environment: impl Fn(&str) -> Option<String>,
) -> Result<Vec<String>, String> {
    let mut rewriter = Rewriter { grammar, command: grammar, words, path: Vec::new(), result: vec!["terrane".into()] };
    rewriter.commands()?;
    if rewriter.path.is_empty() {
        return Ok(rewriter.result);
    }
    for variable in ["TF_CLI_ARGS".to_owned(), format!("TF_CLI_ARGS_{}", rewriter.path.join("_").replace('-', "_"))] {
        let extra = shlex::split(&environment(&variable).unwrap_or_default());
        let extra = extra.ok_or_else(|| format!("{variable} has a quote that is never closed"))?;
        extra.into_iter().rev().for_each(|word| rewriter.words.push_front(word));
    }
    rewriter.flags_and_operands()?;
    Ok(rewriter.result)
}

struct Rewriter<'a> {
    grammar: &'a Command,
    /// The innermost command named so far.
    command: &'a Command,
    path: Vec<&'a str>,
    words: VecDeque<String>,
    result: Vec<String>,
}

/// The name and the attached value of a word that is spelled as a flag.
fn split_flag(word: &str) -> Option<(&str, Option<&str>)> {
    let flag = word.strip_prefix("--").or(word.strip_prefix('-')).filter(|flag| !flag.is_empty() && word != "--")?;
    Some(flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value))))
}

impl<'a> Rewriter<'a> {
    fn flags(&self) -> impl Iterator<Item = &'a Arg> + use<'a> {
        self.command.get_arguments().chain(self.grammar.get_arguments().filter(|flag| flag.is_global_set()))
    }

    fn find(&self, name: &str) -> Option<&'a Arg> {
        let name = if name == "h" { "help" } else { name };
        self.flags()
            .find(|flag| flag.get_long() == Some(name) || flag.get_all_aliases().is_some_and(|all| all.contains(&name)))
    }

    /// Reads the names of the command and its subcommand, and the flags before them.
    fn commands(&mut self) -> Result<(), String> {
        let mut wants_help = false;
        while self.command.has_subcommands()
            && let Some(word) = self.words.pop_front()
        {
            match split_flag(&word) {
                Some(("version" | "v", None)) if self.path.is_empty() => self.words.push_front("version".into()),
                Some(("help" | "h", None)) => wants_help = true,
                Some((name, value)) => self.flag(name, value)?,
                None if word == "help" => wants_help = true,
                None => {
                    self.command = self.command.find_subcommand(&word).ok_or_else(|| self.unknown_command(&word))?;
                    self.path.push(self.command.get_name());
                    self.result.push(word);
                }
            }
        }
        self.result.extend(wants_help.then(|| "--help".to_owned()));
        Ok(())
    }

    fn flags_and_operands(&mut self) -> Result<(), String> {
        let mut operands = Vec::new();
        while let Some(word) = self.words.pop_front() {
            match split_flag(&word) {
                // After an operand, a word with a dash may be another one: an id can start with anything.
                Some((name, value)) if operands.is_empty() || self.find(name).is_some() => self.flag(name, value)?,
                _ if word == "--" => operands.extend(self.words.drain(..)),
                _ => operands.push(word),
            }
        }
        self.result.extend((!operands.is_empty()).then(|| "--".to_owned()));
        self.result.extend(operands);
        Ok(())
    }

    fn flag(&mut self, name: &str, value: Option<&str>) -> Result<(), String> {
        let flag = self.find(name).ok_or_else(|| self.unknown_flag(name))?;
        let long = format!("--{}", flag.get_long().unwrap_or(name));
        let is_switch = !flag.get_action().takes_values();
        if !is_switch && flag.get_value_parser().type_id() != std::any::TypeId::of::<bool>() {
            let value = value.map(str::to_owned).or_else(|| self.words.pop_front());
            self.result.push(format!("{long}={}", value.ok_or_else(|| format!("-{name} needs a value"))?));
            return Ok(());
        }
        match value.map_or(Some(true), parse_bool).ok_or_else(|| format!("-{name} takes only true or false"))? {
            on if !is_switch => self.result.push(format!("{long}={on}")),
            true => self.result.push(long),
            false => self.result.retain(|earlier| *earlier != long),
        }
        Ok(())
    }

    fn name(&self) -> String {
        std::iter::once("terrane").chain(self.path.iter().copied()).collect::<Vec<_>>().join(" ")
    }

    fn unknown_command(&self, word: &str) -> String {
        let name = self.name();
        if self.path.is_empty() && MISSING_COMMANDS.contains(&word) {
            return format!(
                "terrane does not support Terraform's command `{word}`\nRun `{name} -help` for those it has."
            );
        }
        match suggest(word, self.command.get_subcommands().map(Command::get_name)) {
            Some(closest) => format!("`{name}` has no command `{word}`\nDid you mean `{name} {closest}`?"),
            None => format!("`{name}` has no command `{word}`\nRun `{name} -help` for those it has."),
        }
    }

    fn unknown_flag(&self, flag: &str) -> String {
        let name = self.name();
        let advice = match suggest(flag, self.flags().filter_map(Arg::get_long)) {
            _ if flag == "chdir" => "Write -chdir before the command.".to_owned(),
            Some(closest) => format!("Did you mean -{closest}?"),
            None => format!("Run `{name} -help` for those it has."),
        };
        format!("`{name}` has no flag -{flag}\n{advice}")
    }
}
