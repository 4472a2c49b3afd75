//! `terrane console`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use terrane_engine::Inspector;
use terrane_lang::to_console;
use terrane_plan::Options;
use terrane_syntax::{Diagnostic, Diagnostics, ExprKind, SourceFile, is_unfinished, parse_expression};
use terrane_value::Type;

use crate::backend::{self, Selected, StateFileArguments};
use crate::context::{Context, Outcome};
use crate::session::{Loading, ParallelismArguments, Session, VariableArguments, Variables};
use crate::ui::{Typed, Ui};

const HELP: &str = "Type an expression to see its value, or type(EXPRESSION) to see its type. Nothing is changed.
An expression may go on over several lines while a bracket is open. To leave, type `exit` or press Ctrl-D.";

#[derive(clap::Args)]
pub struct Arguments {
    /// Read this state file instead
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Make a plan first, and give the values that it expects
    #[arg(long)]
    plan: bool,
    #[command(flatten)]
    variables: VariableArguments,
}

pub async fn run(context: &Context, arguments: Arguments) -> Outcome {
    let variables = match arguments.plan {
        true => Variables::read(context, &arguments.variables, false)?,
        false => Variables::read_leniently(context, &arguments.variables)?,
    };
    let workspace = backend::workspace(context)?;
    let session = Session::open(context, variables, &Loading::default(), &workspace, ParallelismArguments::default())?;
    let files = StateFileArguments::reading(arguments.state);
    let backend = Selected::current(context, Some(&session.config.root().module), &files).await?;
    let state = backend.read(context).await?.unwrap_or_default();
    let inspector = match arguments.plan {
        false => session.engine.inspect(&state).await,
        true => {
            let (plan, diagnostics) = session.engine.plan(&state, &[], Options::default()).await;
            context.ui.warn_or_fail(diagnostics)?;
            session.engine.inspect(&plan.prior_state).await.expecting(plan)
        }
    };

    let mut diagnostics = converse(&context.ui, &inspector).await.err().unwrap_or_default();
    diagnostics.extend(inspector.close().await);
    context.ui.warn_or_fail(diagnostics).map(|()| ExitCode::SUCCESS)
}

/// A person sees each answer and may try again. A script gets the last answer alone, or the first error.
async fn converse(ui: &Ui, inspector: &Inspector) -> Result<(), Diagnostics> {
    let interactive = std::io::stdin().is_terminal();
    let (mut last, mut history) = (None, Vec::new());
    while let Some(entry) = read_entry(ui, interactive.then_some(&mut history)).await? {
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

/// Only a person at a terminal has a history.
async fn read_entry(ui: &Ui, mut history: Option<&mut Vec<String>>) -> Result<Option<String>, Diagnostic> {
    let mut entry = String::new();
    while entry.is_empty() || is_unfinished(&entry) {
        let typed = match &history {
            Some(history) => ui.edit_line(if entry.is_empty() { "> " } else { "  " }, history.to_vec()).await?,
            None => ui.read_line().await?.map_or(Typed::End, Typed::Line),
        };
        match typed {
            Typed::Line(line) => {
                entry += &format!("{line}\n");
                history.iter_mut().filter(|_| !line.trim().is_empty()).for_each(|history| history.push(line.clone()));
            }
            Typed::Abandoned => entry.clear(),
            Typed::End => return Ok(Some(entry).filter(|entry| !entry.is_empty() && history.is_none())),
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
