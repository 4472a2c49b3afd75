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
        let namesakes = self.0.entry(resource.key()).or_default();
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

const SERVICE: usize = 2;
const REGION: usize = 3;
pub(super) const ACCOUNT: usize = 4;

pub(super) fn arn_field(arn: &str, field: usize) -> Option<&str> {
    arn.split(':').nth(field).filter(|text| !text.is_empty())
}

impl StackResource {
    pub(super) fn owner(&self) -> Owner {
        Owner::outside_states(format!("cloudformation:{}", self.stack), self.logical_id.clone())
    }

    /// A queue's URL has several forms, so its name serves. The provider joins the parts of other ids with a slash, as
    /// in an event rule's bus and name.
    fn key(&self) -> String {
        match self.physical_id.rsplit_once('/') {
            Some((_, name)) if self.type_name == "AWS::SQS::Queue" => name.to_owned(),
            _ => self.physical_id.replace('|', "/"),
        }
    }

    /// A stack knows one id for an object, which may be a name where the user has the ARN, or the reverse.
    pub(super) fn goes_by(&self, name: &str) -> bool {
        let is_arn_of = |arn: &str, name: &str| {
            let front = arn.trim_end_matches(":*").strip_suffix(name).filter(|_| arn.starts_with("arn:"));
            front.is_some_and(|front| front.ends_with([':', '/']))
        };
        let lies_here = [REGION, ACCOUNT]
            .iter()
            .all(|&field| arn_field(name, field).is_none_or(|it| Some(it) == arn_field(&self.stack_arn, field)));
        let service = self.type_name.split("::").nth(1).unwrap_or_default();
        let is_of_service = arn_field(name, SERVICE).is_some_and(|it| it.eq_ignore_ascii_case(service));
        [&self.physical_id, &self.key()]
            .iter()
            .any(|id| *id == name || is_arn_of(id, name) || (is_arn_of(name, id) && is_of_service && lies_here))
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
