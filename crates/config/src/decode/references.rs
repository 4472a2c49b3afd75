//! Arguments that are read for their form: keywords, lists of references, provider names.

use terrane_address::{LocalProviderConfig, Name, ProviderSource, Reference};
use terrane_syntax::{Content, Diagnostic, Expr, ExprKind, SourceFile, Span, StepKind, Traversal, parse_traversal};

use super::Decoder;
use crate::ProviderReference;

impl Decoder {
    /// The items of an argument that must be a list written out in place.
    pub(super) fn items<'a>(&mut self, content: &'a Content, name: &str) -> &'a [Expr] {
        let Some(expr) = content.expr(name) else { return &[] };
        expr.as_list().unwrap_or_else(|| {
            let error = Diagnostic::error(format!("`{name}` must be a list, written out in square brackets"));
            self.report(error.at(expr.span()).detail("It is read before any expression is evaluated."));
            &[]
        })
    }

    pub(super) fn traversal(&mut self, expr: &Expr) -> Option<Traversal> {
        let traversal = expr.as_traversal();
        if traversal.is_none() {
            let error = Diagnostic::error("a plain reference is needed here").at(expr.span());
            self.report(error.help("use only names, and indexes that are literal numbers or strings"));
        }
        traversal
    }

    /// Also takes the quoted form that old configurations use.
    fn unquoted(&mut self, expr: &Expr) -> Option<Traversal> {
        let ExprKind::Literal(value) = expr.kind() else { return None };
        let mut traversal = parse_traversal(&SourceFile::new("", value.as_str()?)).ok()?;
        traversal.root_span = expr.span().clone();
        traversal.steps.iter_mut().for_each(|step| step.span = expr.span().clone());
        self.report(Diagnostic::warning("quotes are deprecated here").at(expr.span()).help("remove the quotes"));
        Some(traversal)
    }

    pub(super) fn possibly_quoted_traversal(&mut self, expr: &Expr) -> Option<Traversal> {
        self.unquoted(expr).or_else(|| self.traversal(expr))
    }

    pub(super) fn keyword(&mut self, content: &Content, name: &str, choices: [&str; 2]) -> Option<Name> {
        let expr = content.expr(name)?;
        let word = self.unquoted(expr).or_else(|| expr.as_traversal()).filter(|word| word.steps.is_empty());
        let word = word.map(|word| word.root).filter(|word| choices.contains(&&**word));
        if word.is_none() {
            let [first, second] = choices;
            self.report(Diagnostic::error(format!("`{name}` must be `{first}` or `{second}`")).at(expr.span()));
        }
        word
    }

    pub(super) fn depends_on(&mut self, content: &Content) -> Vec<Reference> {
        self.items(content, "depends_on").iter().filter_map(|expr| self.dependency(expr)).collect()
    }

    fn dependency(&mut self, expr: &Expr) -> Option<Reference> {
        let traversal = self.possibly_quoted_traversal(expr)?;
        let reference = self.diagnostics.collect(Reference::parse(&traversal))?;
        if !reference.remaining.is_empty() {
            let error = Diagnostic::error("`depends_on` takes whole objects, not their attributes").at(expr.span());
            self.report(error.help(format!("write `{}`", reference.subject)));
        }
        Some(reference)
    }

    pub(super) fn provider_reference(&mut self, expr: &Expr) -> Option<ProviderReference> {
        let native = expr.to_native().unwrap_or_else(|_| expr.clone());
        let (head, mut key) = match native.kind() {
            ExprKind::Index { collection, key } => (collection, Some(key.clone())),
            _ => (expr, None),
        };
        let mut traversal = self.unquoted(head).or_else(|| head.as_traversal());
        if let Some(steps) = traversal.as_mut().map(|it| &mut it.steps).filter(|_| key.is_none())
            && let [_, last] = &steps[..]
            && let StepKind::Index(literal) = &last.kind
        {
            key = Some(Expr::literal(literal.clone(), last.span.clone()));
            steps.pop();
        }
        let address = traversal.and_then(|Traversal { root: name, steps, .. }| match &steps[..] {
            [] if key.is_none() => Some(LocalProviderConfig { name, alias: None }),
            [alias] => Some(LocalProviderConfig { name, alias: Some(alias.as_attribute()?.clone()) }),
            _ => None,
        });
        let Some(address) = address else {
            let error = Diagnostic::error("invalid reference to a provider configuration").at(expr.span());
            self.report(error.help("write the provider's name, and its alias if it has one: `aws` or `aws.west`"));
            return None;
        };
        self.check_provider_name(&address.name, expr.span());
        Some(ProviderReference { address, key, explicit: true, span: expr.span().clone() })
    }

    pub(super) fn check_provider_name(&mut self, name: &str, span: &Span) {
        if !ProviderSource::is_valid_part(name) || name.chars().any(char::is_uppercase) {
            let error = Diagnostic::error(format!("{name:?} is not a valid local name for a provider")).at(span);
            self.report(error.help("use lower-case letters and digits, with single dashes between them"));
        }
    }
}
