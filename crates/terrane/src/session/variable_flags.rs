//! `-var` and `-var-file`, which form one list: the last to set a variable wins, whichever flag it is.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command};

#[derive(Clone, Default)]
pub struct VariableArguments(pub(super) Vec<VariableFlag>);

#[derive(Clone)]
pub(super) enum VariableFlag {
    /// `NAME=VALUE`. It is split later, since clap would quote a mistaken one, secret and all.
    Assignment(String),
    File(PathBuf),
}

impl VariableArguments {
    pub fn of_files(paths: &[PathBuf]) -> Self {
        Self(paths.iter().cloned().map(VariableFlag::File).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl clap::Args for VariableArguments {
    fn augment_args(command: Command) -> Command {
        let flag = |name: &'static str| Arg::new(name).long(name).action(ArgAction::Append);
        command
            .arg(flag("var").value_name("NAME=VALUE").help("Set a variable of the root module; may be repeated"))
            .arg(flag("var-file").value_name("FILE").help("Set variables from a file; may be repeated"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for VariableArguments {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let placed = |name| {
            matches.indices_of(name).into_iter().flatten().zip(matches.get_many::<String>(name).into_iter().flatten())
        };
        let assignments = placed("var").map(|(place, text)| (place, VariableFlag::Assignment(text.clone())));
        let files = placed("var-file").map(|(place, path)| (place, VariableFlag::File(path.into())));
        let mut flags: Vec<_> = assignments.chain(files).collect();
        flags.sort_by_key(|(place, _)| *place);
        Ok(Self(flags.into_iter().map(|(_, flag)| flag).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}
