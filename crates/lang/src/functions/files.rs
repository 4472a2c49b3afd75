//! Functions that read files, and those that render templates.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::sync::Arc;

use globset::GlobBuilder;
use terrane_syntax::{SourceFile, is_identifier};
use terrane_value::{Type, Value, convert};
use walkdir::WalkDir;

use super::definition::{ANY, Arguments, Body, Function, Outcome, Render, STRING, function};
use super::encoding::to_base64;
use super::paths::{base, clean, resolve};
use super::{CallError, Functions};
use crate::limits::{MAX_STRING_BYTES, check_elements, check_string};

pub(super) fn functions() -> Vec<Function> {
    vec![
        function("file", [STRING], Type::String, |arguments| read_text(arguments).map(Value::from)),
        function("filebase64", [STRING], Type::String, |arguments| Ok(to_base64(&read(arguments)?))),
        function("fileexists", [STRING], Type::Bool, exists),
        function("fileset", [STRING, STRING], Type::set(Type::String), file_set),
        Function::new(
            "templatefile",
            [STRING, ANY],
            Type::Dynamic,
            Body::Template(|arguments, render| {
                template(arguments, &SourceFile::new(arguments.string(0), read_text(arguments)?), true, render)
            }),
        )
        .nullable(),
        Function::new(
            "templatestring",
            [STRING, ANY],
            Type::String,
            Body::Template(|arguments, render| {
                let result = template(arguments, &SourceFile::new("<template>", arguments.string(0)), false, render)?;
                convert(&result, &Type::String)
                    .map_err(|_| CallError::new("the result of the template must be a string"))
            }),
        ),
    ]
}

fn unreadable(arguments: &Arguments, error: &io::Error) -> CallError {
    let failure = match error.kind() {
        ErrorKind::NotFound => CallError::argument(0, "there is no such file").help(
            "a relative path starts at the root module (`path.module` leads to this one), and the file must exist \
             before the run",
        ),
        _ => CallError::argument(0, format!("the file cannot be read: {}", error.kind())),
    };
    failure.particulars(format_args!("The path is {:?}.", arguments.string(0)))
}

fn open(arguments: &Arguments) -> Outcome<File> {
    File::open(resolve(arguments)?).map_err(|error| unreadable(arguments, &error))
}

fn read(arguments: &Arguments) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    let outcome = open(arguments)?.take(MAX_STRING_BYTES as u64 + 1).read_to_end(&mut bytes);
    check_string(outcome.map_err(|error| unreadable(arguments, &error))?)?;
    Ok(bytes)
}

fn read_text(arguments: &Arguments) -> Outcome<String> {
    String::from_utf8(read(arguments)?).map_err(|_| {
        CallError::argument(0, "the file is not UTF-8 text").help("save it as UTF-8, or read it with `filebase64`")
    })
}

/// Passes on a file of any size, piece by piece.
pub(super) fn stream(arguments: &Arguments, mut consume: impl FnMut(&[u8])) -> Outcome<()> {
    let mut reader = BufReader::with_capacity(1 << 16, open(arguments)?);
    loop {
        let piece = reader.fill_buf().map_err(|error| unreadable(arguments, &error))?;
        let length = piece.len();
        if length == 0 {
            return Ok(());
        }
        consume(piece);
        reader.consume(length);
    }
}

fn exists(arguments: &Arguments) -> Outcome {
    match resolve(arguments)?.metadata() {
        Ok(metadata) if metadata.is_file() => Ok(true.into()),
        Ok(_) => Err(CallError::argument(0, "it is a folder or a device, not a regular file")),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false.into()),
        Err(error) => Err(unreadable(arguments, &error)),
    }
}

fn file_set(arguments: &Arguments) -> Outcome {
    let pattern = clean(&format!("./{}", arguments.string(1)));
    // The walk starts below the part of the pattern that has no wildcard.
    let literal = &pattern[..pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len())];
    let (folder, pattern) = pattern.split_at(literal.rfind('/').map_or(0, |slash| slash + 1));
    // `[!` is no negation in Terraform's patterns.
    let glob = GlobBuilder::new(&pattern.replace("[!", "[/!"))
        .literal_separator(true)
        .backslash_escape(true)
        .empty_alternates(true)
        .build();
    let glob = glob.map_err(|error| CallError::argument(1, "it is not a valid pattern").particulars(error.kind()))?;
    let matcher = glob.compile_matcher();
    let root = clean(&format!("{}/./{folder}", base(arguments)?.join(".").join(arguments.string(0)).display()));
    let depth = if pattern.contains("**") { usize::MAX } else { 1 + pattern.matches('/').count() };
    let mut names = Vec::new();
    // As in Terraform, a folder that cannot be read has no files.
    for entry in WalkDir::new(&root).min_depth(1).max_depth(depth).follow_links(true).into_iter().flatten() {
        let relative = entry.path().strip_prefix(&root).unwrap_or(entry.path());
        if entry.file_type().is_file() && matcher.is_match(relative) {
            names.push(format!("{folder}{}", relative.display()).into());
            check_elements(names.len())?;
        }
    }
    Ok(Value::set(Type::String, names))
}

fn template(arguments: &Arguments, source: &Arc<SourceFile>, reads_files: bool, render: Render) -> Outcome {
    let variables = arguments[1].entries().ok_or_else(|| arguments.wrong_type(1, "a map or an object"))?;
    if !variables.keys().iter().all(|key| is_identifier(key)) {
        return Err(CallError::argument(1, "each key must be a valid variable name"));
    }
    let result = render(source, variables, Functions { reads_files, ..arguments.functions.clone() })?;
    if result.is_null() { Err(CallError::new("the result of the template is null")) } else { Ok(result) }
}
