use std::collections::HashMap;
use std::path::{Path, PathBuf};

use terrane_address::Name;
use terrane_syntax::{Diagnostics, Span, parse_file};
use terrane_value::Value;

use crate::decode::{constant, repeated};
use crate::files;

/// One line of a variables file.
#[derive(Clone, Debug)]
pub struct VariableAssignment {
    pub name: Name,
    pub value: Value,
    pub name_span: Span,
    pub value_span: Span,
}

/// Reads a `.tfvars` or `.tfvars.json` file. Spans name it as `path` does.
pub fn read_variables_file(path: &Path) -> (Vec<VariableAssignment>, Diagnostics) {
    let mut diagnostics = Diagnostics::new();
    let Some(file) = diagnostics.collect(files::read(Path::new(""), path)) else { return (Vec::new(), diagnostics) };
    let body = diagnostics.absorb(parse_file(&file));
    let (mut assignments, mut seen) = (Vec::new(), HashMap::new());
    for attribute in diagnostics.absorb(body.attributes()) {
        if let Some(first) = seen.insert(attribute.name.clone(), attribute.name_span.clone()) {
            diagnostics.push(repeated("this variable", &first, &attribute.name_span));
        }
        assignments.extend(diagnostics.collect(constant(&attribute.expr)).map(|value| VariableAssignment {
            name: attribute.name,
            value,
            name_span: attribute.name_span,
            value_span: attribute.expr.span().clone(),
        }));
    }
    // These files are where secrets are kept, and which lines hold one is not known yet.
    (assignments, diagnostics.map(|diagnostic| diagnostic.hide_source()))
}

/// The names of the files in `dir` that are read without being asked for, from the lowest precedence to the highest.
pub fn automatic_variables_files(dir: &Path) -> std::io::Result<Vec<PathBuf>> {
    let is_automatic = |name: &str| name.ends_with(".auto.tfvars") || name.ends_with(".auto.tfvars.json");
    let mut names =
        files::list(dir, |name| is_automatic(name) || matches!(name, "terraform.tfvars" | "terraform.tfvars.json"))?;
    names.sort_by_key(|name| is_automatic(name));
    Ok(names.into_iter().map(PathBuf::from).collect())
}
