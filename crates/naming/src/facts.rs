//! The settings of rules that say what an object is, where it lies and whose it is. `terrane-ownership` acts on them.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use parking_lot::Mutex;
use terrane_lang::evaluate;
use terrane_provider::ProviderReader;
use terrane_syntax::{Diagnostic, Diagnostics, Expr, SourceFile, StepKind};
use terrane_value::{Type, Value};

use crate::listings::{Asker, describe};
use crate::rule::{self, Fields, Rule};
use crate::subject::Wanted;
use crate::way::{self, Clause, Stop, Way};
use crate::{Listings, Rules, Subject};

/// They stand apart from the other built-in rules, since they are asked about every type in a state.
static BUILT_IN: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let files = [
        ("stacks", include_str!("rules/facts/stacks.naming.hcl")),
        ("apis", include_str!("rules/facts/apis.naming.hcl")),
        ("aws", include_str!("rules/facts/aws.naming.hcl")),
        ("azurerm", include_str!("rules/facts/azurerm.naming.hcl")),
        ("google", include_str!("rules/facts/google.naming.hcl")),
        ("kubernetes", include_str!("rules/facts/kubernetes.naming.hcl")),
        ("any", include_str!("rules/facts/any.naming.hcl")),
    ];
    let parsed = files.map(|(name, text)| rule::parse(&SourceFile::new(format!("<built-in>/facts/{name}"), text)));
    parsed.into_iter().flat_map(|(rules, errors)| errors.into_result(rules).expect("the rules are valid")).collect()
});

/// What a provider has once said of its account holds for the whole run.
static EVER: LazyLock<Instant> = LazyLock::new(Instant::now);

/// A setting that is worked out from an object alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    Unique,
    SameAs,
    LocalName,
    Owner,
}

/// A setting that may read data sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    Accounts,
    IsOwn,
    Place,
    ManagedBy,
    ManagedObjects,
}

impl Fact {
    pub const ALL: [Self; 4] = [Self::Unique, Self::SameAs, Self::LocalName, Self::Owner];
}

/// One rule's settings, as written.
#[derive(Debug, Default)]
pub(crate) struct Settings {
    pub kind: Option<Expr>,
    pub stack_type: Option<Expr>,
    pub api: Option<Expr>,
    pub facts: HashMap<Fact, Expr>,
    pub questions: HashMap<Question, Expr>,
    pub location: Option<Vec<String>>,
    pub account_identity: Option<Vec<String>>,
    pub created: Option<Vec<String>>,
    pub empty_when_new: Option<Vec<String>>,
    pub own_if_listed: bool,
    pub has_object: Option<bool>,
}

impl Settings {
    pub fn read(fields: &mut Fields) -> Self {
        let texts = |value: &Value| value.elements()?.iter().map(|it| it.as_str().map(str::to_owned)).collect();
        let [location, account_identity, created, empty_when_new] =
            ["location", "account_identity", "created", "empty_when_new"]
                .map(|name| fields.constant(name, "a list of strings", texts));
        let facts = ["unique", "same_as", "local_name", "owner"].map(|name| fields.expression(name, &["self", "kind"]));
        let questions = [
            (Question::Accounts, "accounts"),
            (Question::IsOwn, "is_own"),
            (Question::Place, "place"),
            (Question::ManagedBy, "managed_by"),
            (Question::ManagedObjects, "managed_objects"),
        ];
        let questions = questions.map(|(question, name)| Some((question, fields.expression(name, &["self", "data"])?)));
        let [kind, stack_type, api] = ["kind", "stack_type", "api"].map(|name| {
            let expr = fields.expression(name, &["type"])?;
            fields.diagnostics.collect(of_type(&expr, "any_type"));
            Some(expr)
        });
        Self {
            kind,
            stack_type,
            api,
            has_object: fields.constant("has_object", "true or false", Value::as_bool),
            facts: Fact::ALL.into_iter().zip(facts).filter_map(|(fact, expr)| Some((fact, expr?))).collect(),
            questions: questions.into_iter().flatten().collect(),
            location,
            account_identity,
            created,
            empty_when_new,
            own_if_listed: fields.constant("own_if_listed", "true or false", Value::as_bool).unwrap_or(false),
        }
    }
}

/// What the rules say of all objects of one type. Each setting comes from the first rule that has it.
#[derive(Debug)]
pub struct TypeFacts {
    pub type_name: String,
    /// Equal for types that describe one kind of object.
    pub kind: String,
    /// What CloudFormation calls the type, but for letter case and punctuation.
    pub stack_type: String,
    /// Equal for types whose reads one server limits together. `None` if more of them at once could do harm.
    pub api: Option<String>,
    /// If not, it is a value that lives in the state alone.
    pub has_object: bool,
    /// Attributes in which two objects of one name may differ, such as `region`.
    pub location: Vec<String>,
    /// Attributes of an identity that place the object whichever provider configuration reaches it.
    pub account_identity: Vec<String>,
    /// Attributes that may hold the time of creation.
    pub created: Vec<String>,
    /// Computed attributes into which the cloud puts nothing of its own.
    pub empty_when_new: Vec<String>,
    /// The object does not say whose it is, but the provider lists only the account's own.
    pub own_if_listed: bool,
    /// With the `when` of its rule.
    facts: Vec<(Fact, Option<Expr>, Expr)>,
}

pub(crate) type Cache = Mutex<HashMap<String, Arc<TypeFacts>>>;

/// A configured provider, asked about one of its types.
#[derive(Clone, Copy)]
pub struct Inquiry<'a> {
    pub provider: &'a dyn ProviderReader,
    pub settings: &'a Value,
    pub listings: &'a Listings,
    pub type_name: &'a str,
    pub meta: Option<&'a Value>,
}

impl<'a> Inquiry<'a> {
    fn asker(&self, rules: &'a Rules, not_before: Instant) -> Asker<'a> {
        rules.asker(self.provider, self.type_name, self.meta, self.listings, not_before)
    }

    pub(crate) async fn answer(
        &self,
        rules: &'a Rules,
        clause: Clause<'_>,
        subject: &Value,
    ) -> Result<Value, Diagnostics> {
        self.asker(rules, *EVER).evaluate(clause, subject).await.map_err(errors)
    }

    /// Whether the provider's list operation gives this object. `None` if it has no such operation.
    pub async fn lists(&self, rules: &'a Rules, object: &Value, identity: &Value) -> Result<Option<bool>, Diagnostics> {
        let Some(list) = self.provider.schema().list_resources.get(self.type_name) else { return Ok(None) };
        let Some(config) =
            way::fill(&list.block, |name, _| object.attr(name).filter(|_| identity.attr(name).is_some()))
        else {
            return Ok(None);
        };
        // Any listing can show that the object is there, and only a new one that it is not.
        for not_before in [*EVER, Instant::now()] {
            let listed =
                self.asker(rules, not_before).identities(&config).await.map_err(|it| errors(it.into_stop(&[])))?;
            if listed.contains(identity) {
                return Ok(Some(true));
            }
        }
        Ok(Some(false))
    }
}

pub(crate) fn errors(stop: Stop) -> Diagnostics {
    match stop {
        Stop::Failed(errors) => errors,
        _ => Diagnostics::new(),
    }
}

impl TypeFacts {
    /// `None` if no rule gives it, or if it is null or empty.
    pub fn say(&self, fact: Fact, object: &Value) -> Result<Option<Value>, Diagnostics> {
        let mut clauses = self.facts.iter().filter(|(which, ..)| *which == fact).peekable();
        if clauses.peek().is_none() {
            return Ok(None);
        }
        let scope = rule::scope(object, Value::dynamic()).with("kind", Value::string(self.kind.as_str()));
        for (_, when, expr) in clauses {
            let applies = when.as_ref().map(|when| evaluate(when, &scope)).transpose()?;
            if applies.is_none_or(|applies| applies.as_bool() == Some(true)) {
                return Ok(Some(evaluate(expr, &scope)?).filter(is_given));
            }
        }
        Ok(None)
    }
}

fn is_given(value: &Value) -> bool {
    value.is_wholly_known() && !value.is_null() && value.as_str() != Some("")
}

impl Rules {
    fn all(&self) -> impl Iterator<Item = &Rule> + Clone {
        self.own.iter().chain(BUILT_IN.iter())
    }

    fn with_facts<'a>(&'a self, type_name: &'a str) -> impl Iterator<Item = &'a Rule> + Clone {
        self.all().filter(move |rule| rule.covers(type_name))
    }

    pub fn facts(&self, type_name: &str) -> Arc<TypeFacts> {
        if let Some(facts) = self.facts.lock().get(type_name) {
            return facts.clone();
        }
        let rules = self.with_facts(type_name);
        let names = |field: fn(&Settings) -> &Option<Vec<String>>| {
            rules.clone().find_map(|rule| field(&rule.facts).clone()).unwrap_or_default()
        };
        let clauses = |rule: &Rule| -> Vec<_> {
            rule.facts.facts.iter().map(|(fact, expr)| (*fact, rule.when.clone(), expr.clone())).collect()
        };
        let kind = rules.clone().find_map(|rule| of_type(rule.facts.kind.as_ref()?, type_name).ok());
        let kind = kind.unwrap_or_else(|| type_name.to_owned());
        let mut stack_rules = self.with_facts(&kind);
        let stack_type = stack_rules.find_map(|rule| of_type(rule.facts.stack_type.as_ref()?, &kind).ok());
        drop(stack_rules);
        let api = rules.clone().find_map(|rule| of_type(rule.facts.api.as_ref()?, type_name).ok());
        let facts = Arc::new(TypeFacts {
            api: api.filter(|api| !api.is_empty()),
            type_name: type_name.to_owned(),
            stack_type: stack_type.unwrap_or_else(|| kind.clone()),
            has_object: rules.clone().find_map(|rule| rule.facts.has_object).unwrap_or(true),
            kind,
            location: names(|it| &it.location),
            account_identity: names(|it| &it.account_identity),
            created: names(|it| &it.created),
            empty_when_new: names(|it| &it.empty_when_new),
            own_if_listed: rules.clone().any(|rule| rule.facts.own_if_listed),
            facts: rules.clone().flat_map(clauses).collect(),
        });
        self.facts.lock().insert(type_name.to_owned(), facts.clone());
        facts
    }

    /// The text of all that [`Self::facts`] goes by: what was worked out under another is out of date.
    pub fn facts_text(&self) -> String {
        let gives_facts = |rule: &&Rule| {
            let Settings { kind, facts, location, account_identity, has_object, .. } = &rule.facts;
            kind.is_some()
                || !facts.is_empty()
                || location.is_some()
                || account_identity.is_some()
                || has_object.is_some()
        };
        let rules = self.all().filter(gives_facts);
        rules.flat_map(|rule| &rule.written.attributes).map(|it| format!("{}\n", it.span().text())).collect()
    }

    /// The first rule that answers a question, and applies to `subject`.
    pub(crate) fn answering<'a>(
        &'a self,
        question: Question,
        inquiry: Inquiry<'a>,
        subject: &Value,
    ) -> Result<Option<Clause<'a>>, Diagnostics> {
        for rule in self.all() {
            // Few rules answer a question, and that is cheaper to see than whether they cover the type.
            let expr = rule.facts.questions.get(&question);
            let Some(expr) = expr.filter(|_| rule.covers(inquiry.type_name)) else { continue };
            if let Some(when) = &rule.when {
                let scope = rule::scope(subject, Value::dynamic()).with("provider", inquiry.settings.unmarked());
                if (Clause { rule, expr: when }).convert(&evaluate(when, &scope)?, &Type::Bool)?.as_bool() != Some(true)
                {
                    continue;
                }
            }
            return Ok(Some(Clause { rule, expr }));
        }
        Ok(None)
    }

    /// The answer of the first rule that applies to `subject`, which the rule knows as `self`.
    pub async fn ask(
        &self,
        question: Question,
        inquiry: Inquiry<'_>,
        subject: &Value,
    ) -> Result<Option<Value>, Diagnostics> {
        let Some(clause) = self.answering(question, inquiry, subject)? else { return Ok(None) };
        Ok(Some(inquiry.answer(self, clause, subject).await?).filter(is_given))
    }

    /// Equal for two resources of a kind that would be given one object, where that takes a listing or a data source
    /// to find. `None` for a type without a name.
    pub fn name_key(&self, subject: &Subject) -> Option<Value> {
        let wanted = Wanted::new(self, subject).ok()?.with_stand_in_settings();
        let (names, scope): (Vec<&str>, _) = match wanted.way().ok()? {
            Way::Direct(target) => return Some(describe(&target).into()),
            Way::Guess { data, .. } => return data.filter(Value::is_wholly_known),
            Way::AfterSettings(_) => return None,
            Way::Computed(clause) => (arguments_read(clause), Value::dynamic()),
            Way::Candidates(clause) => {
                let expected = wanted.first(|rule| rule.expect.as_ref()).ok()?.map(|(clause, _)| clause);
                let read = [clause].into_iter().chain(expected).flat_map(arguments_read);
                (wanted.key().ok()??.into_iter().chain(read).collect(), Value::dynamic())
            }
            Way::Listed(config) => (wanted.key().ok()??, config),
        };
        let parts = names.into_iter().filter_map(|name| Some((name, wanted.argument(name)?.clone())));
        let parts: std::collections::BTreeMap<_, _> = parts.chain(scope.is_known().then_some(("", scope))).collect();
        Some(Value::object(parts)).filter(|key| key.is_wholly_known() && !key.children().is_empty())
    }
}

fn of_type(expr: &Expr, type_name: &str) -> Result<String, Diagnostics> {
    let scope = rule::scope(&Value::dynamic(), Value::dynamic()).with("type", Value::string(type_name));
    let unfit = || Diagnostic::error("this must be a string").at(expr.span()).into();
    evaluate(expr, &scope)?.as_str().map(str::to_owned).ok_or_else(unfit)
}

/// The arguments that an expression reads, directly or through its rule's data sources.
fn arguments_read(clause: Clause<'_>) -> Vec<&str> {
    let reads = clause.rule.traversals(clause.expr).into_iter().filter(|traversal| &*traversal.root == "self");
    let steps = reads.filter_map(|traversal| traversal.steps.first());
    steps
        .filter_map(|step| match &step.kind {
            StepKind::Attribute(name) => Some(&**name),
            StepKind::Index(key) => key.as_str(),
        })
        .collect()
}
