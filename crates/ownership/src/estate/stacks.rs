//! The objects of CloudFormation stacks.

use rustc_hash::FxHashMap;

use super::Owner;
use super::holdings::Names;
use crate::Fingerprint;

pub struct StackResource {
    pub stack: String,
    /// It says in which region and account the stack lies.
    pub stack_arn: String,
    pub logical_id: String,
    /// Such as `AWS::Logs::LogGroup`.
    pub type_name: String,
    pub physical_id: String,
}

/// By physical id.
#[derive(Default)]
pub(super) struct Stacks(FxHashMap<String, Vec<StackResource>>);

impl Stacks {
    pub fn insert(&mut self, resource: StackResource) {
        // The provider joins the parts of an id with a slash, as in an event rule's bus and name.
        let namesakes = self.0.entry(resource.physical_id.replace('|', "/")).or_default();
        if !namesakes.iter().any(|it| (&it.stack_arn, &it.logical_id) == (&resource.stack_arn, &resource.logical_id)) {
            namesakes.push(resource);
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &StackResource> {
        self.0.values().flatten()
    }

    /// Those whose kind and physical id are the object's, and that do not lie elsewhere.
    pub fn holding<'a>(&'a self, print: &Fingerprint, names: &Names) -> Vec<&'a StackResource> {
        let is_it = |resource: &&StackResource| {
            if names.arn() == Some(&resource.physical_id) {
                return resource.is_of_type(&print.facts.stack_type) || (print.is_unique() && !resource.is_custom());
            }
            let agrees =
                |ours: Option<&str>, field| ours.is_none_or(|ours| Some(ours) == arn_field(&resource.stack_arn, field));
            resource.is_of_type(&print.facts.stack_type)
                && agrees(names.region(), REGION)
                && agrees(names.arn().and_then(|arn| arn_field(arn, ACCOUNT)), ACCOUNT)
        };
        names.all().filter_map(|name| self.0.get(name)).flatten().filter(is_it).collect()
    }
}

const REGION: usize = 3;
const ACCOUNT: usize = 4;

fn arn_field(arn: &str, field: usize) -> Option<&str> {
    arn.split(':').nth(field).filter(|text| !text.is_empty())
}

impl StackResource {
    pub(super) fn owner(&self) -> Owner {
        Owner {
            state: format!("cloudformation:{}", self.stack),
            address: self.logical_id.clone(),
            is_certain: true,
            is_state: false,
        }
    }

    fn is_of_type(&self, stack_type: &str) -> bool {
        let letters = |name: &str| name.replace(|it: char| !it.is_ascii_alphanumeric(), "").to_lowercase();
        letters(&self.type_name) == letters(stack_type)
    }

    /// Its id is whatever its function chose, often that of an object which it only reads.
    fn is_custom(&self) -> bool {
        self.type_name.starts_with("Custom::") || self.type_name.ends_with("::CustomResource")
    }
}
