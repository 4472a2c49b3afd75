//! Paths as text. Nothing here looks at a file.

use std::path::{Path, PathBuf};

use terrane_value::Type;

use super::CallError;
use super::definition::{Arguments, Function, Outcome, STRING, function};

pub(super) fn functions() -> Vec<Function> {
    let unary = |name, body| function(name, [STRING], Type::String, body);
    vec![
        unary("abspath", |arguments| {
            let path = arguments.functions.base.join(arguments.string(0));
            let path = std::path::absolute(path.join(".")).map_err(|error| CallError::new(error.to_string()))?;
            Ok(clean(&path.to_string_lossy()).into())
        }),
        unary("basename", |arguments| {
            let path = arguments.string(0);
            Ok(path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(if path.is_empty() { "." } else { "/" }).into())
        }),
        unary("dirname", |arguments| Ok(clean(arguments.string(0).trim_end_matches(|last| last != '/')).into())),
        unary("pathexpand", |arguments| Ok(expand_home(arguments.string(0))?.into())),
    ]
}

/// The shortest way to write a path, going by its text alone.
pub(super) fn clean(path: &str) -> String {
    let (rooted, mut parts) = (path.starts_with('/'), Vec::new());
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() && !rooted {
            parts.push(part);
        }
    }
    match (rooted, parts.join("/")) {
        (true, joined) => format!("/{joined}"),
        (false, joined) if joined.is_empty() => ".".into(),
        (false, joined) => joined,
    }
}

fn expand_home(path: &str) -> Outcome<String> {
    let Some(rest) = path.strip_prefix('~') else { return Ok(path.to_owned()) };
    if !rest.is_empty() && !rest.starts_with(['/', '\\']) {
        return Err(CallError::argument(0, "only the current user's home folder can be written with `~`"));
    }
    let home = std::env::home_dir().ok_or_else(|| CallError::new("the home folder is not known").help("set HOME"))?;
    Ok(clean(&format!("{}/{rest}", home.display())))
}

/// The folder that relative paths start from, if files may be read.
pub(super) fn base<'a>(arguments: &'a Arguments) -> Outcome<&'a Path> {
    let base = arguments.functions.reads_files.then_some(&*arguments.functions.base);
    base.ok_or_else(|| CallError::new("a template given as a string may not read files"))
}

/// The file that the first argument names.
pub(super) fn resolve(arguments: &Arguments) -> Outcome<PathBuf> {
    Ok(clean(&base(arguments)?.join(expand_home(arguments.string(0))?).to_string_lossy()).into())
}
