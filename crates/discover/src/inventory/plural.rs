//! Listing a type through the data source that is its plural, where the provider has no list operation for it.
//!
//! Nothing says which of a data source's results are ids, so each likely one is tried, and only what the provider then
//! imports and reads is reported.

use std::sync::Arc;

use indexmap::IndexSet;
use terrane_naming::Listings;
use terrane_pace::Permit;
use terrane_provider::{Block, ImportTarget, Listed, Lookup, ProviderSchema, Schema, lookup};
use terrane_value::{Type, Value};

use super::lister::{Lister, said};

/// How the names of results that may hold ids end, the likeliest first.
const ENDINGS: [&str; 8] = ["resource_manager_id", "id", "self_link", "identifier", "name", "path", "url", "arn"];

/// How many entries of a result may fail before it is taken to hold no ids.
const TRIES: usize = 3;

/// How data sources that fail on an empty result say so.
const NONE_FOUND: [&str; 4] = ["empty result", "returned no results", "no matching", "were found"];

/// The name and the schema of a type's plural data source.
pub(super) fn data_source<'a>(schema: &'a ProviderSchema, type_name: &str) -> Option<(String, &'a Arc<Schema>)> {
    let irregular = type_name.strip_suffix('y').map(|start| format!("{start}ies"));
    let names = [format!("{type_name}s"), format!("{type_name}es")].into_iter().chain(irregular);
    // A plural that is a resource type too describes that resource.
    let mut sources = names.filter(|name| !schema.resources.contains(name));
    let (name, source) = sources.find_map(|name| schema.data_sources.get(&name).map(|source| (name, source)))?;
    let needs_blocks = source.block.blocks.values().any(|nested| nested.min_items > 0);
    (!needs_blocks).then_some((name, source))
}

/// The lists of texts in a data source's result that may be ids, the likeliest first.
pub(super) fn columns<'a>(block: &Block, read: &'a Value) -> Vec<IndexSet<&'a str>> {
    let rank = |name: &str| {
        let singular = name.strip_suffix('s').unwrap_or(name);
        // `id` is likelier than `project_id`.
        let exact = ENDINGS.iter().position(|ending| singular == *ending);
        exact.or_else(|| {
            Some(ENDINGS.len() + ENDINGS.iter().position(|ending| singular.ends_with(&format!("_{ending}")))?)
        })
    };
    let mut columns = Vec::new();
    for (name, _) in
        block.attributes.iter().filter(|(_, attribute)| attribute.is_computed_only() && !attribute.sensitive)
    {
        let Some(rows) = read.attr(name).and_then(Value::elements) else { continue };
        let Some(fields) = rows.first().and_then(Value::entries) else {
            columns.push((rank(name).unwrap_or(usize::MAX), rows.iter().filter_map(Value::as_str).collect()));
            continue;
        };
        for (field, rank) in fields.keys().iter().filter_map(|field| Some((field, rank(field)?))) {
            columns.push((rank, rows.iter().filter_map(|row| row.attr(field)?.as_str()).collect::<IndexSet<_>>()));
        }
    }
    columns.sort_by_key(|(rank, _)| *rank);
    let texts = columns.into_iter().map(|(_, texts)| texts.into_iter().filter(|text| !text.is_empty()).collect());
    texts.filter(|texts: &IndexSet<_>| !texts.is_empty()).collect()
}

impl Lister<'_> {
    /// Each object with the id that it was imported by, and the first failure.
    pub(super) async fn list_by_data(
        &self,
        type_name: &str,
        config: &Value,
        permit: Permit,
    ) -> (Vec<(Listed, Option<String>)>, Option<String>) {
        let reader = &*self.connection.reader;
        let Some((name, source)) = data_source(reader.schema(), type_name) else { return Default::default() };
        let read = match self.first_answer(type_name, config, reader.read_data(&name, config, None)).await {
            Ok(Ok((read, _))) => read,
            Ok(Err(reports)) => {
                let is_failure = |text: &String| !NONE_FOUND.iter().any(|phrase| text.contains(phrase));
                return (Vec::new(), Some(said(&reports)).filter(is_failure));
            }
            Err(failure) => return (Vec::new(), Some(failure)),
        };
        drop(permit);
        let (listings, mut refusal) = (Listings::default(), None);
        for ids in columns(&source.block, &read) {
            let mut answers = Vec::new();
            for id in ids.iter().take(TRIES) {
                answers.push(self.import(type_name, id, &listings).await);
                match &answers[answers.len() - 1] {
                    Ok(Some(_)) => break,
                    Ok(None) => _ = refusal.get_or_insert_with(|| format!("It finds nothing by {id:?}.")),
                    Err(failure) => _ = refusal.get_or_insert(failure.clone()),
                }
            }
            if !matches!(answers.last(), Some(Ok(Some(_)))) {
                continue;
            }
            let (tried, width) = (answers.len(), self.site.inspector.run().width(type_name));
            let import = |position: usize| self.import(type_name, ids[tried + position], &listings);
            answers.extend(terrane_pace::each(ids.len() - tried, width, import).await);
            let failure = answers.iter().find_map(|answer| answer.as_ref().err().cloned());
            let objects =
                answers.into_iter().zip(ids).filter_map(|(answer, id)| Some((answer.ok()??, Some(id.to_owned()))));
            return (objects.collect(), failure);
        }
        let explain =
            |why| format!("The data source {name} has results, but the provider imports by none of them.\n{why}");
        (Vec::new(), refusal.map(explain))
    }

    async fn import(&self, type_name: &str, id: &str, listings: &Listings) -> Result<Option<Listed>, String> {
        let (reader, target) = (&*self.connection.reader, ImportTarget::Id(id.to_owned()));
        let _permit = self.site.permit(self.connection, "import", type_name).await;
        let object = match self.answer(lookup(reader, type_name, &target, None)).await?.0 {
            Lookup::Found(object) => object,
            Lookup::Missing => return Ok(None),
            Lookup::Failed(reports) => return Err(said(&reports)),
        };
        if self.site.rules.unmask(reader, type_name, None, listings, &target, &object).await.is_some() {
            return Ok(None);
        }
        let is_secret = |name: &str| {
            let attribute =
                reader.schema().resources.get(type_name).and_then(|schema| schema.block.attributes.get(name));
            attribute.is_some_and(|attribute| attribute.sensitive)
        };
        let name =
            object.value.attr("name").and_then(Value::as_str).filter(|name| !name.is_empty() && !is_secret("name"));
        Ok(Some(Listed {
            display_name: name.unwrap_or(id).to_owned(),
            identity: object.identity.unwrap_or_else(|| Value::null(Type::Dynamic)),
            resource: Some(object.value),
        }))
    }
}
