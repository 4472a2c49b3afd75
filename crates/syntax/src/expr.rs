//! The tree of an expression. JSON values use the same tree, with one more kind of leaf.

use std::sync::Arc;

use terrane_value::Value;

use crate::{JsonString, Span, Step, Traversal};

/// An identifier or a label.
pub type Name = Arc<str>;

/// A shared, immutable expression. The parser bounds its depth, so walking it recursively is safe.
#[derive(Clone, Debug)]
pub struct Expr(Arc<Node>);

#[derive(Debug)]
struct Node {
    kind: ExprKind,
    span: Span,
    height: usize,
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Self {
        let mut below = 0;
        // A JSON string is parsed only if somebody reads it as a template.
        if !matches!(kind, ExprKind::JsonString(_)) {
            kind.for_each_child(|child| below = child.height().max(below));
        }
        Self(Arc::new(Node { kind, span, height: below + 1 }))
    }

    pub(crate) fn height(&self) -> usize {
        self.0.height
    }

    pub fn literal(value: Value, span: Span) -> Self {
        Self::new(ExprKind::Literal(value), span)
    }

    pub fn kind(&self) -> &ExprKind {
        &self.0.kind
    }

    pub fn span(&self) -> &Span {
        &self.0.span
    }

    /// Tells this node from every other that is alive, for memoising.
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }

    /// Calls `visit` on each expression directly inside this one.
    pub fn for_each_child<'a>(&'a self, visit: impl FnMut(&'a Expr)) {
        self.kind().for_each_child(visit);
    }
}

impl ExprKind {
    fn for_each_child<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        match self {
            ExprKind::Literal(_) | ExprKind::Traversal(_) | ExprKind::BareKey(_) | ExprKind::SplatItem => {}
            ExprKind::Relative { source: inner, .. }
            | ExprKind::Unary { operand: inner, .. }
            | ExprKind::Parentheses(inner)
            | ExprKind::TemplateWrap(inner)
            | ExprKind::TemplateJoin(inner) => visit(inner),
            ExprKind::Index { collection: first, key: second }
            | ExprKind::Splat { source: first, each: second }
            | ExprKind::Binary { left: first, right: second, .. } => [first, second].into_iter().for_each(visit),
            ExprKind::Conditional { condition, then, otherwise } => {
                [condition, then, otherwise].into_iter().for_each(visit)
            }
            ExprKind::Tuple(items) | ExprKind::Template(items) => items.iter().for_each(visit),
            ExprKind::Object(items) => items.iter().flat_map(|item| [&item.key, &item.value]).for_each(visit),
            ExprKind::Call(call) => call.arguments.iter().for_each(visit),
            ExprKind::For(each) => std::iter::once(&each.collection).chain(each.inner()).for_each(visit),
            ExprKind::JsonString(string) => string.template().into_iter().for_each(visit),
        }
    }
}

#[derive(Debug)]
pub enum ExprKind {
    /// A number, a boolean, null, or a string with nothing interpolated.
    Literal(Value),
    /// A variable and the static steps after it: `a.b[0]["c"]`.
    Traversal(Traversal),
    /// Static steps after any other expression: `f(x).a[0]`.
    Relative {
        source: Expr,
        steps: Vec<Step>,
    },
    /// An index whose key is no literal.
    Index {
        collection: Expr,
        key: Expr,
    },
    /// `source[*]...` or `source.*...`. `each` is evaluated for each element, which its leftmost leaf stands for.
    Splat {
        source: Expr,
        each: Expr,
    },
    /// The element of the innermost splat whose `each` holds this leaf.
    SplatItem,
    Call(Box<Call>),
    Unary {
        operator: UnaryOperator,
        operand: Expr,
    },
    Binary {
        operator: BinaryOperator,
        left: Expr,
        right: Expr,
    },
    /// Also `%{ if }`, whose branches are then strings.
    Conditional {
        condition: Expr,
        then: Expr,
        otherwise: Expr,
    },
    Parentheses(Expr),
    Tuple(Vec<Expr>),
    /// Of two equal keys the last wins, unless the keys are [`ExprKind::JsonString`]s, where that is an error.
    Object(Vec<ObjectItem>),
    /// An object key written as a name, which stands for that string. With steps (`a.b = 1`) it has no value, and
    /// only static readers such as [`Expr::as_traversal`] accept it.
    BareKey(Traversal),
    For(Box<For>),
    /// Parts to convert to strings and concatenate.
    Template(Vec<Expr>),
    /// `"${x}"` and nothing else: the value of `x`, unconverted.
    TemplateWrap(Expr),
    /// `%{ for }`: holds a `for` that gives a tuple of strings to concatenate.
    TemplateJoin(Expr),
    /// Evaluates as its [`JsonString::template`].
    JsonString(Box<JsonString>),
}

#[derive(Clone, Debug)]
pub struct ObjectItem {
    pub key: Expr,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// With its namespace, if it has one: `provider::aws::arn_parse`.
    pub name: Name,
    pub name_span: Span,
    pub arguments: Vec<Expr>,
    /// The last argument is followed by `...`.
    pub expand_final: bool,
}

#[derive(Clone, Debug)]
pub struct For {
    pub key_variable: Option<Name>,
    pub value_variable: Name,
    pub collection: Expr,
    /// Present when the result is an object.
    pub key: Option<Expr>,
    pub value: Expr,
    pub condition: Option<Expr>,
    /// The value is followed by `...`.
    pub group: bool,
}

impl For {
    /// The expressions that see the loop's variables.
    pub fn inner(&self) -> impl Iterator<Item = &Expr> {
        self.key.iter().chain([&self.value]).chain(&self.condition)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}
