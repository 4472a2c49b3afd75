//! What a trace consults: the scopes of a plan, the files that may be edited, and the objects that may be referred to.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use terrane_address::{AbsResourceInstance, InstanceKey, ModuleInstance, ResourceMode};
use terrane_config::{Config, Repetition};
use terrane_discover::generate::{Links, Owner};
use terrane_engine::Scopes;
use terrane_lang::Scope;
use terrane_plan::{Change, Plan};
use terrane_syntax::{Name, Span};
use terrane_value::{Step, Value};

use super::tracer::{Binding, Dialect, Origin, Place};
use super::{Obstacle, Request};

pub(super) struct Sources<'a> {
    pub request: &'a Request<'a>,
    pub secrets: &'a terrane_provider::Secrets,
    pub config: &'a Config,
    pub plan: &'a Plan,
    pub scopes: &'a Scopes,
    /// The root variables that were given a value, each with its place if that is in a file.
    pub given: &'a HashMap<Name, Option<Span>>,
    pub links: OnceCell<(Vec<&'a Change>, Links<'a>)>,
}

impl<'a> Sources<'a> {
    pub fn module(&self, module: &ModuleInstance) -> Option<Place> {
        Some(Place {
            module: module.clone(),
            scope: self.scopes.modules.get(module)?.clone(),
            bindings: Vec::new(),
            dialect: Dialect::Code,
        })
    }

    /// Inside one instance of a resource block or a module call, whose scope has its `each` or `count`.
    pub fn instance(
        &self,
        module: &ModuleInstance,
        scope: &Scope,
        repetition: &Repetition,
        key: &InstanceKey,
    ) -> Option<Place> {
        let outer = Rc::new(self.module(module)?);
        let mut place = Place { scope: scope.clone(), ..(*outer).clone() };
        if let (Repetition::ForEach(collection), InstanceKey::String(key)) = (repetition, key) {
            let is_set = outer.value(collection)?.ty().is_set();
            let step = if is_set { Step::Element(Value::string(key.clone())) } else { Step::Key(key.clone()) };
            let origin = Origin::Element { collection: collection.clone(), place: outer, step };
            place.bindings.push(("each".into(), Binding { origin, is_pair: true }));
        }
        Some(place)
    }

    pub fn obstacle_to_editing(&self, span: &Span) -> Option<Obstacle> {
        let Request { folder, data_dir, may_edit_outside, .. } = self.request;
        let path = folder.join(span.file().name());
        let lies_in = |folder: &Path| {
            path.canonicalize()
                .ok()
                .zip(folder.canonicalize().ok())
                .is_some_and(|(path, folder)| path.starts_with(folder))
        };
        // A module that is installed from a folder is a link to it.
        let installed = folder.join(data_dir).join("modules");
        if path.starts_with(&installed) || lies_in(&installed) {
            return Some(Obstacle::Installed);
        }
        (!may_edit_outside && !lies_in(folder)).then_some(Obstacle::Outside)
    }

    /// The reference that stands, in this place, for the start of a text; and the length of that start.
    pub fn reference(
        &self,
        from: &AbsResourceInstance,
        place: &Place,
        argument: Option<&str>,
        text: &str,
    ) -> Option<(String, usize)> {
        let (changes, links) = self.links.get_or_init(|| self.link_all());
        let link = links.find(changes.binary_search_by_key(&from, |change| &change.address).ok()?, argument, text)?;
        let target = changes[link.owner];
        // The id of an object that is to be replaced is unknown.
        if target.action.replaces() {
            return None;
        }
        let AbsResourceInstance { module, resource, key } = &target.address;
        if *module == place.module {
            return Some((format!("{resource}{key}.{}", link.attribute), link.length));
        }
        let step = module.steps().get(place.module.steps().len()).filter(|_| module.starts_with(&place.module))?;
        let outputs = self.scopes.outputs.get(&place.module.child(step.name.clone(), step.key.clone()))?;
        let (name, _) =
            outputs.iter().find(|(_, value)| value.as_str() == Some(&text[..link.length]) && !value.is_marked())?;
        Some((format!("module.{}{}.{name}", step.name, step.key), link.length))
    }

    fn link_all(&self) -> (Vec<&'a Change>, Links<'a>) {
        let (plan, scopes) = (self.plan, self.scopes);
        let existing = plan.changes.iter().filter(|change| {
            change.address.resource.mode == ResourceMode::Managed
                && change.keeps_an_object()
                && !change.before.is_null()
        });
        let owner = |change: &'a Change| {
            let block = &scopes.schemas.get(&change.address.config())?.block;
            Some((change, Owner { type_name: &change.address.resource.type_name, block, value: &change.before }))
        };
        let (changes, owners) = existing.filter_map(owner).unzip();
        (changes, Links::new(owners))
    }
}
