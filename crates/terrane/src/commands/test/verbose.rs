//! The plan or the state of a run, for `-verbose`.

use std::io;

use serde_json::{Map, Value as Json, json};
use terrane_config::LANGUAGE_VERSION;
use terrane_render::{EventStream, Schemas};
use terrane_testing::Produced;

use crate::ui::Ui;

pub fn print(ui: &Ui, produced: &Produced, schemas: &Schemas) {
    ui.print(|printer| match produced {
        Produced::Plan(plan, _) => printer.plan(plan, schemas),
        Produced::State(state) => printer.state(state, schemas),
    });
    ui.line("");
}

/// The parts of `show -json` that Terraform puts in these events.
pub fn emit(stream: &mut EventStream, produced: &Produced, schemas: &Schemas) -> io::Result<()> {
    let (mut text, version) = (Vec::new(), LANGUAGE_VERSION.to_string());
    let (noun, parts): (_, &[&str]) = match produced {
        Produced::Plan(plan, config) => {
            terrane_render::json::plan(&mut text, plan, config, schemas, &version)?;
            ("plan", &["output_changes", "resource_changes", "resource_drift", "relevant_attributes"])
        }
        Produced::State(state) => {
            terrane_render::json::state(&mut text, Some(state), schemas, &version)?;
            ("state", &["root_module", "outputs"])
        }
    };
    let document: Json = serde_json::from_slice(&text)?;
    let holder = document.get("values").unwrap_or(&document);
    let mut fields: Map<_, _> =
        parts.iter().filter_map(|&part| Some((part.into(), holder.get(part)?.clone()))).collect();
    fields.insert(format!("{noun}_format_version"), document["format_version"].clone());
    let kind = format!("test_{noun}");
    stream.info(&kind, format!("-verbose flag enabled, printing {noun}"), json!({&kind: fields}))
}
