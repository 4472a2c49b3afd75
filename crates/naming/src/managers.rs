//! Who else an object says manages it: a CloudFormation stack, Helm, a controller.

use terrane_syntax::{Diagnostic, Diagnostics};
use terrane_value::Value;

use crate::way::Clause;
use crate::{Fact, Inquiry, Question, Rules};

/// What a mark on an object names.
pub struct Manager {
    pub name: String,
    /// What it knows the object as. Empty if the mark does not say.
    pub address: String,
}

impl Rules {
    pub async fn managers(&self, inquiry: Inquiry<'_>, object: &Value) -> Result<Vec<Manager>, Diagnostics> {
        let object = &object.unmarked();
        if let Some(clause) = self.answering(Question::ManagedBy, inquiry, object)? {
            return read(clause, &inquiry.answer(self, clause, object).await?);
        }
        let facts = self.facts(inquiry.type_name);
        let Some(clause) = self.answering(Question::ManagedObjects, inquiry, object)? else { return Ok(Vec::new()) };
        let Some(unique) = facts.say(Fact::Unique, object)? else { return Ok(Vec::new()) };
        let location = facts.location.iter().filter_map(|name| Some((name.as_str(), object.attr(name)?.clone())));
        let location = Value::object(location.filter(|(_, value)| !value.is_blank()));
        let key = format!("{} {}", clause.expr.span(), terrane_lang::to_hcl(&location));
        let all = inquiry.listings.managed_objects.get(&key, inquiry.answer(self, clause, &location)).await?;
        unique.as_str().and_then(|unique| all.attr(unique)).map_or(Ok(Vec::new()), |managers| read(clause, managers))
    }
}

fn read(clause: Clause<'_>, answer: &Value) -> Result<Vec<Manager>, Diagnostics> {
    let manager = |one: &Value| {
        let name = one.attr("owner").unwrap_or(one).as_str()?.to_owned();
        Some(Manager { name, address: one.attr("address").and_then(Value::as_str).unwrap_or_default().to_owned() })
    };
    let all = answer.elements().unwrap_or(std::slice::from_ref(answer));
    all.iter().filter(|one| !one.is_blank()).map(manager).collect::<Option<_>>().ok_or_else(|| {
        let error = Diagnostic::error("this names no owner").at(clause.expr.span());
        error.help("give a string, an object with `owner` and `address`, a list of either, or null").into()
    })
}
