//! Which objects count: `-where`, and the `ignore` blocks of an estate.

use globset::{Glob, GlobMatcher};
use terrane_lang::{Functions, Mode, Scope, evaluate};
use terrane_syntax::{Diagnostic, Diagnostics, Expr, SourceFile, parse_expression};
use terrane_value::{Type, Value, convert};

use crate::Found;

pub(super) fn glob(pattern: &str) -> Result<GlobMatcher, Diagnostic> {
    let invalid = |error: globset::Error| {
        Diagnostic::error(format!("`{pattern}` is no pattern")).detail(error.kind().to_string())
    };
    Glob::new(pattern).map(|glob| glob.compile_matcher()).map_err(invalid)
}

/// Objects that are unmanaged on purpose.
pub struct Ignore {
    types: GlobMatcher,
    ids: Option<GlobMatcher>,
    pub(super) reason: String,
}

impl Ignore {
    pub fn new(types: &str, ids: Option<&str>, reason: String) -> Result<Self, Diagnostic> {
        Ok(Self { types: glob(types)?, ids: ids.map(glob).transpose()?, reason })
    }

    /// One estate file serves every provider, so only a name that begins as this one's do can be judged.
    pub(super) fn mistake(&self, schema: &terrane_provider::ProviderSchema) -> Option<Diagnostic> {
        let written = self.types.glob().glob();
        let is_meant = schema.resources.names().next()?.split('_').next() == written.split('_').next();
        let warning =
            Diagnostic::warning(format!("the estate file ignores `{written}`, which is no type of the provider"));
        (is_meant && !schema.resources.names().any(|name| self.types.is_match(name)))
            .then(|| warning.suggest(written, schema.resources.names()))
    }

    pub(super) fn matches(&self, found: &Found) -> bool {
        let is_named = |ids: &GlobMatcher| {
            let mut names = ["name", "arn"].into_iter().filter_map(|name| found.text(name));
            ids.is_match(found.id()) || names.any(|name| ids.is_match(name))
        };
        self.types.is_match(&found.type_name) && self.ids.as_ref().is_none_or(is_named)
    }
}

/// An expression that says whether an object, `self`, is wanted.
pub struct Condition(Expr);

impl Condition {
    /// Refuses what is wrong whatever the object is.
    pub fn parse(text: &str) -> Result<Self, Diagnostics> {
        let condition = Self(parse_expression(&SourceFile::new("<-where>", text))?);
        let result = evaluate(&condition.0, &scope(&Value::dynamic()))?;
        if convert(&result, &Type::Bool).is_err() {
            let error = Diagnostic::error("-where must be true or false").at(condition.0.span());
            return Err(error.help("compare something, as in -where='self.tags.Team == \"shop\"'").into());
        }
        Ok(condition)
    }

    /// The error is that of an object which lacks an attribute, and so does not match.
    pub(super) fn holds(&self, found: &Found) -> Result<bool, Diagnostics> {
        let result = evaluate(&self.0, &scope(&found.object().value))?;
        let error = |_| Diagnostic::error(format!("the result is a {}, not true or false", result.ty()));
        Ok(convert(&result, &Type::Bool).map_err(error)?.as_bool() == Some(true))
    }
}

fn scope(object: &Value) -> Scope {
    Scope::new(Functions::new("", Mode::Plan), [("self", object.clone())])
}
