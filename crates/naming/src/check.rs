//! Checks the user's rules against the providers' schemas, so that a slip shows before it keeps a rule from applying.

use terrane_lang::{Scope, evaluate};
use terrane_provider::{Block, ProviderSchema, check_reference, decode};
use terrane_syntax::{Diagnostic, Diagnostics, Span, Traversal};
use terrane_value::Value;

use crate::rule::{self, Rule, matches};
use crate::{Rules, settings};

/// A resource type that a rule covers.
struct Covered<'a> {
    name: &'a str,
    provider: &'a ProviderSchema,
}

impl Covered<'_> {
    fn block(&self) -> Option<&Block> {
        self.provider.resources.get(self.name).map(|schema| &schema.block)
    }
}

impl Rules {
    pub fn has_own(&self) -> bool {
        !self.own.is_empty()
    }

    pub fn check(&self, providers: &[&ProviderSchema]) -> Diagnostics {
        let types = providers.iter().flat_map(|&provider| provider.resources.names().map(move |name| (name, provider)));
        let types: Vec<_> = types.map(|(name, provider)| Covered { name, provider }).collect();
        let mut diagnostics = Diagnostics::new();
        for rule in &self.own {
            let covered: Vec<_> = types.iter().filter(|it| rule.covers(it.name)).collect();
            let mut check = Check { rule, covered: &covered, diagnostics: &mut diagnostics };
            check.types(&types);
            if !covered.is_empty() {
                check.references();
                check.expressions();
                check.settings(self);
                check.argument_lists();
                check.formats();
                check.data_sources();
            }
        }
        diagnostics
    }
}

fn unknown_scope() -> Scope {
    let scope = rule::scope(&Value::dynamic(), Value::dynamic());
    ["env", "kind", "linked", "provider", "type"]
        .into_iter()
        .fold(scope, |scope, name| scope.with(name, Value::dynamic()))
}

struct Check<'a> {
    rule: &'a Rule,
    covered: &'a [&'a Covered<'a>],
    diagnostics: &'a mut Diagnostics,
}

impl Check<'_> {
    fn span(&self, setting: &str) -> Option<Span> {
        self.rule.written.expr(setting).map(|expr| expr.span().clone())
    }

    fn report(&mut self, setting: &str, mut diagnostic: Diagnostic) {
        diagnostic.span = self.span(setting);
        self.diagnostics.push(diagnostic);
    }

    fn types(&mut self, all: &[Covered]) {
        let provider_of = |name: &str| name.split('_').next().map(str::to_owned);
        let named = self.rule.types.iter().map(|name| ("types", name));
        for (setting, name) in named.chain(self.rule.listed_under.iter().map(|name| ("listed_under", name))) {
            if all.iter().any(|it| matches(name, it.name)) {
                continue;
            }
            // One file of rules may serve several configurations.
            let diagnostic = match all.iter().any(|it| provider_of(it.name) == provider_of(name)) {
                true => Diagnostic::error(format!("there is no resource type `{name}`")),
                false => Diagnostic::warning(format!("no provider of this configuration has a type `{name}`")),
            };
            self.report(setting, diagnostic.suggest(name, all.iter().map(|it| it.name)));
        }
    }

    /// A rule for several types may use what only some of them have.
    fn references(&mut self) {
        let expressions = self.rule.written.attributes.iter().flat_map(|attribute| attribute.expr.traversals());
        let mut traversals: Vec<&Traversal> = expressions.collect();
        self.rule.data.iter().for_each(|block| rule::body_traversals(&block.body, &mut traversals));
        for traversal in traversals {
            let names: Vec<_> = traversal.steps.iter().map_while(|step| step.as_attribute()).map(|it| &**it).collect();
            let verdicts: Vec<_> = match (&*traversal.root, &names[..]) {
                ("self", [settings::ROOT, ..]) => continue,
                ("self", _) => {
                    let blocks = self.covered.iter().filter_map(|it| it.block());
                    blocks.map(|block| check_reference(block, &traversal.steps)).collect()
                }
                ("data", [type_name, name, ..]) => {
                    if !self.rule.data.iter().any(|block| &*block.labels[0] == *type_name && &*block.labels[1] == *name)
                    {
                        let error = format!("this rule has no block `data \"{type_name}\" \"{name}\"`");
                        self.diagnostics.push(Diagnostic::error(error).at(&traversal.root_span));
                        continue;
                    }
                    let schema = self.covered[0].provider.data_sources.get(type_name);
                    schema.iter().map(|schema| check_reference(&schema.block, &traversal.steps[2..])).collect()
                }
                _ => continue,
            };
            if verdicts.iter().all(Diagnostics::has_errors) {
                self.diagnostics.extend(verdicts.into_iter().next().into_iter().flatten().filter(Diagnostic::is_error));
            }
        }
    }

    /// What is wrong whatever the arguments are, such as a function that does not exist.
    fn expressions(&mut self) {
        for attribute in &self.rule.written.attributes {
            self.diagnostics.collect(evaluate(&attribute.expr, &unknown_scope()));
        }
    }

    fn settings(&mut self, rules: &Rules) {
        let giving = rules.of(self.covered[0].name).into_iter().filter_map(|rule| rule.settings.as_ref());
        let given: Vec<_> = giving.filter_map(|expr| evaluate(expr, &unknown_scope()).ok()).collect();
        let given = given.iter().filter_map(Value::entries).flat_map(|entries| entries.keys()).map(|name| &**name);
        let known: Vec<_> = self.covered[0].provider.provider.block.names().chain(given).collect();
        let formats = self.rule.id_formats.values().flatten().flat_map(|format| format.paths());
        let mut used: Vec<(&str, &str)> = formats
            .filter_map(|path| Some(("id_formats", path.get(1).filter(|_| path[0] == settings::ROOT)?.as_str())))
            .collect();
        for attribute in &self.rule.written.attributes {
            for traversal in attribute.expr.traversals().into_iter().filter(|it| &*it.root == "self") {
                let mut names = traversal.steps.iter().map_while(|step| step.as_attribute()).map(|it| &**it);
                if let (Some(settings::ROOT), Some(name)) = (names.next(), names.next()) {
                    used.push((&attribute.name, name));
                }
            }
        }
        for (setting, name) in used.into_iter().filter(|(_, name)| !known.contains(name)) {
            let error = Diagnostic::error(format!("`{name}` is not a setting of the provider"));
            self.report(setting, error.suggest(name, known.iter().copied()));
        }
    }

    fn argument_lists(&mut self) {
        let Rule { key, parents, unread, inherited, .. } = self.rule;
        let (key, inherited) = (key.as_deref().unwrap_or_default(), inherited.as_deref().unwrap_or_default());
        for (setting, names) in
            [("key", key), ("parents", &parents[..]), ("unread", &unread[..]), ("inherited", inherited)]
        {
            let required = names.iter().map(|name| name.strip_suffix('?').filter(|_| setting == "key").unwrap_or(name));
            required.for_each(|name| self.require_argument(setting, self.covered, name));
        }
    }

    fn require_argument(&mut self, setting: &str, types: &[&Covered], name: &str) {
        let blocks = || types.iter().filter_map(|it| it.block());
        if !blocks().any(|block| block.member(name).is_some()) {
            let whose = if let [only] = types { only.name } else { "any type of this rule" };
            let error = Diagnostic::error(format!("`{name}` is not an argument of {whose}"));
            self.report(setting, error.suggest(name, blocks().flat_map(Block::names)));
        }
    }

    fn formats(&mut self) {
        for (type_name, formats) in &self.rule.id_formats {
            let Some(&covered) = self.covered.iter().find(|it| it.name == type_name) else {
                let error = Diagnostic::error(format!("`{type_name}` is not among this rule's resource types"));
                self.report("id_formats", error.suggest(type_name, self.covered.iter().map(|it| it.name)));
                continue;
            };
            for path in formats.iter().flat_map(|format| format.paths()).filter(|path| path[0] != settings::ROOT) {
                self.require_argument("id_formats", &[covered], &path[0]);
            }
        }
    }

    fn data_sources(&mut self) {
        let sources = &self.covered[0].provider.data_sources;
        for block in &self.rule.data {
            let type_name = &*block.labels[0];
            match sources.get(type_name) {
                Some(schema) => {
                    let scope = rule::scope(&Value::dynamic(), Value::dynamic()).with("type", Value::dynamic());
                    self.diagnostics.collect(decode(&block.body, &schema.block, &scope));
                }
                None => {
                    let error = Diagnostic::error(format!("the provider has no data source `{type_name}`"));
                    self.diagnostics.push(error.at(&block.header).suggest(type_name, sources.names()));
                }
            }
        }
    }
}
