//! A command's result and its diagnostics as one JSON document, which has the same form whether or not it succeeded.

use std::process::ExitCode;

use serde_json::{Value, json};
use terrane_syntax::{Diagnostic, Diagnostics};

use super::Ui;

impl Ui {
    /// After a failure, `key` holds `nothing`.
    pub fn result_document(&self, key: &str, result: Result<Value, Diagnostics>, nothing: Value) -> ExitCode {
        let (value, diagnostics, status) = match result {
            Ok(value) => (value, Diagnostics::new(), ExitCode::SUCCESS),
            Err(errors) => (nothing, self.presentable(errors), ExitCode::FAILURE),
        };
        let diagnostics: Vec<_> = diagnostics.iter().map(Diagnostic::to_json).collect();
        self.document(&json!({ "format_version": "1.0", key: value, "diagnostics": diagnostics }));
        status
    }
}
