//! Checking a reference against a schema, so that a mistake shows even where nothing evaluates it.

use terrane_syntax::{Diagnostic, Diagnostics, Step, StepKind};
use terrane_value::Type;

use crate::Block;

/// Checks the steps that follow an instance, as `.tags["Name"]` does in `aws_vpc.main.tags["Name"]`.
/// A deprecated attribute gives a warning.
pub fn check_reference(block: &Block, steps: &[Step]) -> Diagnostics {
    let mut diagnostics = Diagnostics::new();
    if let Some((step, name)) = steps.first().and_then(|step| Some((step, step.as_attribute()?)))
        && let Some(attribute) = block.attributes.get(&**name).filter(|attribute| attribute.deprecated)
    {
        let warning = Diagnostic::warning(format!("the attribute `{name}` is deprecated")).at(&step.span);
        diagnostics.push(warning.detail(&attribute.deprecation_message).help("see the provider's documentation"));
    }
    diagnostics.collect(steps.iter().try_fold(block.ty(), follow));
    diagnostics
}

fn follow<'a>(ty: &'a Type, step: &Step) -> Result<&'a Type, Diagnostic> {
    let error = |summary: String| Diagnostic::error(summary).at(&step.span);
    let name = match &step.kind {
        StepKind::Attribute(name) => Some(&**name),
        StepKind::Index(key) => key.as_str(),
    };
    match (ty, &step.kind) {
        (Type::Dynamic, _) | (Type::Tuple(_), StepKind::Index(_)) => Ok(&Type::Dynamic),
        (Type::Map(element), _) | (Type::List(element), StepKind::Index(_)) => Ok(element),
        (Type::Object(object), _) => match name {
            Some(name) => object
                .get(name)
                .ok_or_else(|| error(format!("this object has no attribute `{name}`")).suggest(name, object.names())),
            None => Err(error("an object has no numbered elements".into()).help("name one of its attributes")),
        },
        (Type::Set(_), _) => Err(error("the elements of a set have no index or key".into())
            .help("go through them with a `for` expression or `[*]`, or take the only one with `one(...)`")),
        (Type::List(_) | Type::Tuple(_), StepKind::Attribute(name)) => {
            Err(error(format!("a list has no attribute `{name}`"))
                .help(format!("write `[0].{name}` for that of the first element, or `[*].{name}` for all")))
        }
        (Type::String | Type::Number | Type::Bool, _) => Err(error(format!("a {ty} has no attributes or elements"))),
    }
}
