//! `terrane completions`.

use std::process::ExitCode;

use clap_complete::Shell;

use crate::arguments::{grammar, with_single_dashes};
use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell to complete for
    shell: Shell,
}

pub fn run(context: &Context, arguments: Arguments) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut grammar(), "terrane", &mut script);
    let script = String::from_utf8_lossy(&script);
    // fish calls a long flag with one dash an old one.
    let script = if arguments.shell == Shell::Fish { old_style(&script) } else { with_single_dashes(&script) };
    context.ui.write(|out| out.write_all(script.as_bytes()));
    Ok(ExitCode::SUCCESS)
}

fn old_style(script: &str) -> String {
    let lines = script.split_inclusive('\n');
    lines
        .map(|line| if line.starts_with("complete ") { line.replacen(" -l ", " -o ", 1) } else { line.to_owned() })
        .collect()
}
