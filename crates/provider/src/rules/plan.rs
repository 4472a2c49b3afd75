//! A plan must keep to the configuration: the provider decides only what is computed and left unset.

use terrane_value::{Step, Value};

use super::{Findings, Violation, part};
use crate::{Attribute, Block, Member, Nested, Nesting};

pub fn check_plan(block: &Block, prior: &Value, config: &Value, planned: &Value) -> Vec<Violation> {
    let mut findings = Findings::default();
    findings.planned_object(block, prior, config, planned);
    findings.found
}

impl Findings {
    fn planned_object(&mut self, block: &Block, prior: &Value, config: &Value, planned: &Value) {
        if !self.both_are_there(config, planned) {
            return;
        }
        for (name, member) in block.members() {
            let (config, planned) = (part(config, name), part(planned, name));
            if is_alike(&config, &planned) && !block.has_write_only() {
                continue;
            }
            let prior = part(prior, name);
            self.under(Step::attr(name), |findings| match member {
                Member::Attribute(attribute) => findings.planned_attribute(attribute, &prior, &config, &planned),
                Member::Block(nested) => findings.planned_nested(nested, &prior, &config, &planned),
            });
        }
    }

    fn planned_attribute(&mut self, attribute: &Attribute, prior: &Value, config: &Value, planned: &Value) {
        if attribute.write_only {
            if !planned.is_null() {
                self.note("is write-only, yet has a planned value");
            }
            return;
        }
        // The prior value may stand for a configured one that means the same.
        let keeps_prior = planned == prior && !prior.is_null() && !config.is_null();
        if keeps_prior || attribute.computed && (config.is_null() || !attribute.optional) {
            return;
        }
        match &attribute.nested {
            Some(nested) => self.planned_nested(nested, prior, config, planned),
            None if is_alike(config, planned) => {}
            None if config.is_null() => self.note("has a planned value, but is neither configured nor computed"),
            None => self.note("is planned with another value than is configured"),
        }
    }

    fn planned_nested(&mut self, nested: &Nested, prior: &Value, config: &Value, planned: &Value) {
        if nested.is_single() {
            return self.planned_object(&nested.block, prior, config, planned);
        }
        if !self.both_are_there(config, planned) {
            return;
        }
        if nested.nesting == Nesting::Set {
            // Elements cannot be paired, and those with unknown parts may yet merge.
            let ((least, most), (planned_least, planned_most)) = (config.length_range(), planned.length_range());
            if most.is_some_and(|most| planned_least > most) || planned_most.is_some_and(|most| most < least) {
                self.note("is planned with another number of elements than is configured");
            }
            return;
        }
        if config.children().len() != planned.children().len() {
            return self.note("is planned with another number of elements than is configured");
        }
        let absent = Value::null(nested.block.ty().clone());
        for (index, configured) in config.children().iter().enumerate() {
            let step = [config.step(index)];
            let [prior, planned] = [prior, planned].map(|value| value.get_path(&step).unwrap_or(&absent));
            let [step] = step;
            self.under(step, |findings| findings.planned_object(&nested.block, prior, configured, planned));
        }
    }

    /// Whether both have parts to compare. They must be null together and unknown together.
    fn both_are_there(&mut self, config: &Value, planned: &Value) -> bool {
        match (config.is_null(), planned.is_null(), config.is_known(), planned.is_known()) {
            (false, false, true, true) => return true,
            (true, false, ..) => self.note("is planned, but not configured"),
            (false, true, ..) => self.note("is configured, but not planned"),
            (.., true, false) => self.note("is configured, but planned as unknown"),
            (.., false, true) => self.note("is planned as known, though its configuration is not"),
            _ => {}
        }
        false
    }
}

/// Equal but for the refinements of unknowns, which providers drop.
fn is_alike(config: &Value, planned: &Value) -> bool {
    if config == planned || config.is_null() && planned.is_null() {
        return true;
    }
    if !config.is_known() || !planned.is_known() {
        return config.is_known() == planned.is_known();
    }
    let (wanted, given) = (config.children(), planned.children());
    if config.is_wholly_known() || wanted.len() != given.len() {
        return false;
    }
    if config.ty().is_set() {
        return wanted.iter().all(|element| given.iter().any(|other| is_alike(element, other)));
    }
    config.entries().map(|entries| entries.keys()) == planned.entries().map(|entries| entries.keys())
        && wanted.iter().zip(given).all(|(wanted, given)| is_alike(wanted, given))
}
