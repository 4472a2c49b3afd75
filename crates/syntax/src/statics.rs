//! Reading an expression for its form rather than its value, in either syntax.

use terrane_value::Value;

use crate::{Diagnostics, Expr, ExprKind, Name, ObjectItem, Traversal};

impl Expr {
    /// The reference that the expression is, and no more: `a.b[0]`, or `"a.b[0]"` in JSON.
    pub fn as_traversal(&self) -> Option<Traversal> {
        match self.kind() {
            ExprKind::Traversal(traversal) | ExprKind::BareKey(traversal) => Some(traversal.clone()),
            ExprKind::Literal(_) if matches!(self.span().text(), "null" | "true" | "false") => {
                Some(Traversal { root: self.span().text().into(), root_span: self.span().clone(), steps: Vec::new() })
            }
            // `null.west` names a configuration of the provider `null`.
            ExprKind::Relative { source, steps } if matches!(source.kind(), ExprKind::Literal(_)) => {
                Some(Traversal { steps: steps.clone(), ..source.as_traversal()? })
            }
            ExprKind::JsonString(_) => self.to_native().ok()?.as_traversal(),
            _ => None,
        }
    }

    /// The single name that the expression is: `all`, or `"all"` in JSON.
    pub fn as_keyword(&self) -> Option<Name> {
        self.as_traversal().filter(|traversal| traversal.steps.is_empty()).map(|traversal| traversal.root)
    }

    /// The items of `[a, b]`.
    pub fn as_list(&self) -> Option<&[Expr]> {
        match self.kind() {
            ExprKind::Tuple(items) => Some(items),
            _ => None,
        }
    }

    /// The items of `{ a = b }`.
    pub fn as_map(&self) -> Option<&[ObjectItem]> {
        match self.kind() {
            ExprKind::Object(items) => Some(items),
            _ => None,
        }
    }

    /// The text of a native string that interpolates nothing, of a bare object key, or of any JSON string.
    pub fn as_literal_string(&self) -> Option<&str> {
        match self.kind() {
            ExprKind::Literal(value) => value.as_str(),
            ExprKind::BareKey(key) if key.steps.is_empty() => Some(&key.root),
            ExprKind::JsonString(string) => Some(string.text()),
            _ => None,
        }
    }

    /// Reads a JSON string as native syntax, as types and import addresses are written. Anything else stays as it is.
    pub fn to_native(&self) -> Result<Expr, Diagnostics> {
        match self.kind() {
            ExprKind::JsonString(string) => string.expression(),
            _ => Ok(self.clone()),
        }
    }

    /// The same expression with JSON strings as plain text rather than templates, for places that admit no reference:
    /// a variable's default, a variables file, a backend. Native syntax stays as it is.
    pub fn without_json_templates(&self) -> Expr {
        let kind = match self.kind() {
            ExprKind::JsonString(string) => ExprKind::Literal(Value::string(string.text())),
            ExprKind::Tuple(items) => ExprKind::Tuple(items.iter().map(Expr::without_json_templates).collect()),
            ExprKind::Object(items) => ExprKind::Object(
                items
                    .iter()
                    .map(|item| ObjectItem {
                        key: item.key.without_json_templates(),
                        value: item.value.without_json_templates(),
                    })
                    .collect(),
            ),
            _ => return self.clone(),
        };
        Expr::new(kind, self.span().clone())
    }
}
