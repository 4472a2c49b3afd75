//! How much of what exists is managed, and the report of that as JSON and as a page.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;
use serde_json::json;
use terrane_ownership::estate::Owner;

use crate::Found;

#[derive(Default)]
pub struct Coverage {
    objects: Vec<Counted>,
    /// The types for which a listing was tried.
    pub(crate) listed: BTreeSet<String>,
    /// The types of which some objects may have been missed.
    pub gaps: BTreeMap<String, Gap>,
    /// The types that some state holds.
    pub types_in_use: BTreeSet<String>,
    /// Where objects were found, and the flags that narrowed the search.
    pub scope: BTreeSet<String>,
}

pub(crate) enum Status {
    Managed(Vec<Owner>),
    Unmanaged,
    /// With the reason.
    Ignored(String),
}

/// Why a type is not counted. The later cases say more.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    NoListing,
    OnRequest,
    Needs(String),
    /// With what the provider said.
    Failed(String),
}

struct Counted {
    type_name: String,
    id: String,
    name: String,
    status: Status,
}

#[derive(Clone, Default, Serialize)]
pub struct Row {
    #[serde(rename = "type")]
    pub type_name: String,
    pub managed: usize,
    pub unmanaged: usize,
    pub ignored: usize,
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoListing => formatter.write_str("its provider cannot list it"),
            Self::OnRequest => formatter.write_str("it is listed only if -type gives its full name"),
            Self::Needs(what) => write!(formatter, "listing it takes {what}"),
            Self::Failed(reason) => write!(formatter, "the listing failed: {reason}"),
        }
    }
}

impl Row {
    pub fn is_empty(&self) -> bool {
        self.managed + self.unmanaged + self.ignored == 0
    }

    /// Of what is not ignored, rounded down: one stray object keeps it from 100.
    pub fn percent_managed(&self) -> Option<usize> {
        (100 * self.managed).checked_div(self.managed + self.unmanaged)
    }
}

impl Coverage {
    pub(crate) fn add(&mut self, found: &Found, status: Status) {
        let is_secret = matches!(&status, Status::Managed(owners) if owners.iter().any(|owner| owner.hides_the_name));
        let [id, name] = [found.id(), found.listed.display_name.clone()]
            .map(|text| if is_secret { "(sensitive value)".to_owned() } else { text });
        self.objects.push(Counted { type_name: found.type_name.clone(), id, name, status });
        for (label, attribute) in [("account", "account_id"), ("project", "project"), ("region", "region")] {
            let place = found.listed.identity.attr(attribute).and_then(|place| place.as_str());
            self.scope.extend(place.map(|place| format!("{label} {place}")));
        }
    }

    pub(crate) fn add_gap(&mut self, type_name: &str, gap: Gap) {
        let known = self.gaps.entry(type_name.to_owned()).or_insert(Gap::NoListing);
        *known = gap.max(known.clone());
    }

    /// One for each type that was listed whole, and their sum.
    pub fn rows(&self) -> (Vec<Row>, Row) {
        let whole = self.listed.iter().filter(|name| !self.gaps.contains_key(*name));
        let mut rows: BTreeMap<_, _> =
            whole.map(|name| (name, Row { type_name: name.clone(), ..Row::default() })).collect();
        let mut total = Row::default();
        for object in &self.objects {
            let Some(row) = rows.get_mut(&object.type_name) else { continue };
            for row in [row, &mut total] {
                *match object.status {
                    Status::Managed(_) => &mut row.managed,
                    Status::Unmanaged => &mut row.unmanaged,
                    Status::Ignored(_) => &mut row.ignored,
                } += 1;
            }
        }
        (rows.into_values().collect(), total)
    }

    pub fn json(&self) -> serde_json::Value {
        let object = |object: &Counted| {
            let (status, owners) = match &object.status {
                Status::Managed(owners) => ("managed", &owners[..]),
                Status::Unmanaged => ("unmanaged", &[][..]),
                Status::Ignored(_) => ("ignored", &[][..]),
            };
            let mut entry = json!({"type": object.type_name, "id": object.id, "name": object.name, "status": status, "owners": owners});
            if let Status::Ignored(reason) = &object.status {
                entry["reason"] = json!(reason);
            }
            entry
        };
        let mut objects: Vec<_> = self.objects.iter().collect();
        objects.sort_by_key(|object| (&object.type_name, &object.name, &object.id));
        json!({
            "coverage": self.rows().0,
            "unlisted": self.gaps.iter().map(|(name, gap)| json!({"type": name, "reason": gap.to_string()})).collect::<Vec<_>>(),
            "objects": objects.into_iter().map(object).collect::<Vec<_>>(),
        })
    }

    /// One page that needs no network.
    pub fn page(&self, made_at: &str) -> String {
        let matters =
            |(name, gap): &(&String, &Gap)| matches!(gap, Gap::Failed(_)) || self.types_in_use.contains(*name);
        let mut report = self.json();
        report["made_at"] = json!(made_at);
        report["scope"] = json!(self.scope);
        report["failed"] =
            self.gaps.iter().filter(|(_, gap)| matches!(gap, Gap::Failed(_))).map(|(name, _)| name.as_str()).collect();
        report["missed"] = self.gaps.iter().filter(matters).map(|(name, _)| name.as_str()).collect();
        // With no `<` in it, nothing in the data can end the element that holds it.
        let data = report.to_string().replace('<', "\\u003c");
        let Row { managed, unmanaged, ignored, .. } = self.rows().1;
        include_str!("coverage.html")
            .replace("TOTALS_AS_TEXT", &format!("{managed} managed, {unmanaged} unmanaged, {ignored} ignored."))
            .replace("REPORT_AS_JSON", &data)
    }
}
