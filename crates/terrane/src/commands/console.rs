//! `terrane console`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use terrane_engine::Inspector;
use terrane_lang::to_console;
use terrane_syntax::{Diagnostic, Diagnostics, ExprKind, SourceFile, is_unfinished, parse_expression};
use terrane_value::Type;

use crate::backend::{self, Selected, StateFileArguments};
use crate::context::{Context, Outcome};
use crate::session::{Loading, ParallelismArguments, Session, VariableArguments, Variables};
use crate::ui::Ui;

const HELP: &str = "Type an expression to see its value, or type(EXPRESSION) to see its type. Nothing is changed.
An expression may go on over several lines while a bracket is open. To leave, type `exit` or press Ctrl-D.";

#[derive(clap::Args)]
pub struct Arguments {
    /// Read this state file instead
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    #[arg(long, hide = true)]
    plan: bool,
    #[command(flatten)]
    variables: VariableArguments,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    if arguments.plan {
        let error = Diagnostic::error("-plan is not supported").detail("The console reads the state as it is.");
        return Err(error
            .help("to see planned values, use `terrane plan -out=FILE` and `terrane show -json FILE`")
            .into());
    }
    let variables = Variables::read_leniently(context, &arguments.variables)?;
    let workspace = backend::workspace(context)?;
    let session = Session::open(context, variables, &Loading::default(), &workspace, ParallelismArguments::default())?;
    let files = StateFileArguments::reading(arguments.state);
    let backend = Selected::current(context, Some(&session.config.root().module), &files).await?;
    let inspector = session.engine.inspect(&backend.read(context).await?.unwrap_or_default()).await;

    let mut diagnostics = converse(&context.ui, &inspector).await.err().unwrap_or_default();
    diagnostics.extend(inspector.close().await);
    context.ui.warn_or_fail(diagnostics).map(|()| ExitCode::SUCCESS)
}

/// A person sees each answer and may try again. A script gets the last answer alone, or the first error.
async fn converse(ui: &Ui, inspector: &Inspector) -> Result<(), Diagnostics> {
    let interactive = std::io::stdin().is_terminal();
    let mut last = None;
    while let Some(entry) = read_entry(ui, interactive).await? {
        let answer = match entry.trim() {
            "" => continue,
            "exit" => break,
            "help" => Ok(HELP.to_owned()),
            _ => answer(inspector, entry).await,
        };
        match answer {
            Ok(text) if interactive => ui.line(text),
            Err(diagnostics) if interactive => ui.diagnostics(diagnostics),
            answer => last = Some(answer?),
        }
    }
    last.into_iter().for_each(|text| ui.line(text));
    Ok(())
}

async fn read_entry(ui: &Ui, interactive: bool) -> Result<Option<String>, Diagnostic> {
    let mut entry = String::new();
    while entry.is_empty() || is_unfinished(&entry) {
        if interactive {
            ui.write(|out| out.write_all(if entry.is_empty() { b"> " } else { b"  " }));
        }
        match ui.read_line().await? {
            Some(line) => entry += &(line + "\n"),
            None if interactive => {
                ui.line("");
                return Ok(None);
            }
            None => return Ok(Some(entry).filter(|entry| !entry.is_empty())),
        }
    }
    Ok(Some(entry))
}

async fn answer(inspector: &Inspector, entry: String) -> Result<String, Diagnostics> {
    let expr = parse_expression(&SourceFile::new("<console>", entry))?;
    match expr.kind() {
        ExprKind::Call(call) if &*call.name == "type" && call.arguments.len() == 1 => {
            Ok(type_text(inspector.evaluate(&call.arguments[0]).await?.ty(), 0))
        }
        _ => Ok(to_console(&inspector.evaluate(&expr).await?)),
    }
}

fn type_text(ty: &Type, depth: usize) -> String {
    let block = |open: &str, members: Vec<String>, close: &str| {
        let lines: String = members.iter().map(|member| format!("\n{}{member},", "    ".repeat(depth + 1))).collect();
        let end = if members.is_empty() { String::new() } else { format!("\n{}", "    ".repeat(depth)) };
        format!("{open}{lines}{end}{close}")
    };
    let inner = |member| type_text(member, depth + 1);
    let collection = |open: &str, element: &Type| match element.is_primitive() || element.is_dynamic() {
        true => format!("{open}{})", type_text(element, depth)),
        false => block(open, vec![type_text(element, depth + 1)], ")"),
    };
    match ty {
        Type::Dynamic => "dynamic".to_owned(),
        Type::String => "string".to_owned(),
        Type::Number => "number".to_owned(),
        Type::Bool => "bool".to_owned(),
        Type::List(element) => collection("list(", element),
        Type::Set(element) => collection("set(", element),
        Type::Map(element) => collection("map(", element),
        Type::Tuple(tuple) => block("tuple([", tuple.types().iter().map(inner).collect(), "])"),
        Type::Object(object) => {
            block("object({", object.iter().map(|(name, member)| format!("{name}: {}", inner(member))).collect(), "})")
        }
    }
}
