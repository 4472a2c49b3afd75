use std::path::{Path, PathBuf};

use terrane_address::Name;
use terrane_syntax::{Diagnostics, Span};
use terrane_value::Value;

/// One line of a variables file.
#[derive(Clone, Debug)]
pub struct VariableAssignment {
    pub name: Name,
    pub value: Value,
    pub name_span: Span,
    pub value_span: Span,
}

/// Reads a `.tfvars` or `.tfvars.json` file. Spans name it as `path` does.
pub fn read_variables_file(_path: &Path) -> (Vec<VariableAssignment>, Diagnostics) {
    todo!()
}

/// The names of the files in `dir` that are read without being asked for, from the lowest precedence to the highest.
pub fn automatic_variables_files(_dir: &Path) -> std::io::Result<Vec<PathBuf>> {
    todo!()
}
