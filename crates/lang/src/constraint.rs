//! Type constraints, such as `list(object({ name = string, port = optional(number, 80) }))`.

use std::collections::BTreeMap;

use terrane_syntax::{Call, Diagnostic, Diagnostics, Expr, ExprKind};
use terrane_value::{MAX_DEPTH, Name, ObjectType, Type, Value, ValueError, convert, unify};

use crate::evaluate_constant;

const KEYWORDS: [&str; 9] = ["string", "number", "bool", "any", "list", "set", "map", "tuple", "object"];

/// A type that may have optional attributes, and their defaults.
#[derive(Clone, Debug, PartialEq)]
pub struct TypeConstraint {
    pub ty: Type,
    /// The constraints of the element, or of each member. Empty if there is no default in any of them.
    members: Vec<TypeConstraint>,
    /// What stands in for an absent or null attribute of this type.
    default: Option<Value>,
}

impl From<Type> for TypeConstraint {
    fn from(ty: Type) -> Self {
        Self { ty, members: Vec::new(), default: None }
    }
}

/// `any`.
impl Default for TypeConstraint {
    fn default() -> Self {
        Type::Dynamic.into()
    }
}

impl TypeConstraint {
    /// Reads the `type` of a variable, in either syntax. There, `list` and `map` alone have elements of any type.
    pub fn parse(expr: &Expr) -> Result<Self, Diagnostics> {
        let expr = expr.to_native()?;
        match expr.as_keyword().as_deref() {
            Some("list") => Ok(Type::list(Type::Dynamic).into()),
            Some("map") => Ok(Type::map(Type::Dynamic).into()),
            _ => Self::read(&expr, 0),
        }
    }

    /// Fills in the defaults, and converts to the type.
    pub fn convert(&self, value: &Value) -> Result<Value, ValueError> {
        convert(&self.apply_defaults(value), &self.ty)
    }

    pub fn apply_defaults(&self, value: &Value) -> Value {
        if self.members.is_empty() || value.is_null() || !value.is_known() {
            return value.clone();
        }
        let member = |index: Option<usize>| self.members.get(if self.ty.is_collection() { 0 } else { index? });
        let apply = |index, child: &Value| member(index).map_or_else(|| child.clone(), |own| own.apply_defaults(child));
        let filled = if let Some(elements) = value.elements().filter(|_| self.ty.is_sequence()) {
            let mut items: Vec<_> = elements.iter().enumerate().map(|(index, item)| apply(Some(index), item)).collect();
            match value.ty() {
                Type::List(element) if make_uniform(&mut items) => Value::list((**element).clone(), items),
                Type::Set(element) if make_uniform(&mut items) => Value::set((**element).clone(), items),
                _ => Value::tuple(items),
            }
        } else if let Some(entries) = value.entries().filter(|_| self.ty.is_mapping()) {
            let position = |name: &str| self.ty.as_object()?.index_of(name);
            let mut filled = entries.iter().map(|(name, item)| (name.clone(), apply(position(name), item))).collect();
            self.fill_attributes(&mut filled);
            let (names, mut items): (Vec<_>, Vec<_>) = filled.into_iter().unzip();
            match value.ty() {
                Type::Map(element) if make_uniform(&mut items) => {
                    Value::map((**element).clone(), names.into_iter().zip(items))
                }
                _ => Value::object(names.into_iter().zip(items)),
            }
        } else {
            value.clone()
        };
        filled.mark(value.marks())
    }

    fn fill_attributes(&self, attributes: &mut BTreeMap<Name, Value>) {
        let names = self.ty.as_object().map_or(&[][..], ObjectType::names);
        for (name, member) in names.iter().zip(&self.members) {
            let Some(default) = &member.default else { continue };
            let value = match attributes.remove(name).filter(|given| !given.is_null()) {
                Some(given) if default.is_null() => given,
                Some(given) => given.refine_not_null(),
                None => member.apply_defaults(default),
            };
            attributes.insert(name.clone(), value);
        }
    }

    fn of(ty: Type, members: Vec<Self>) -> Self {
        let has_defaults = members.iter().any(|member| member.default.is_some() || !member.members.is_empty());
        Self { ty, members: if has_defaults { members } else { Vec::new() }, default: None }
    }

    /// Reads a type that is `depth` levels inside another.
    pub(crate) fn read(expr: &Expr, depth: usize) -> Result<Self, Diagnostics> {
        let ExprKind::Call(call) = expr.kind() else { return Ok(keyword(expr)?.into()) };
        if depth >= MAX_DEPTH {
            return Err(invalid(expr, format!("types may be nested {MAX_DEPTH} levels deep")).into());
        }
        let collection = match &*call.name {
            "list" => Type::list,
            "set" => Type::set,
            "map" => Type::map,
            "tuple" => return Self::read_tuple(only_argument(call, expr)?, depth),
            "object" => return Self::read_object(only_argument(call, expr)?, depth),
            "optional" => return Err(invalid(expr, "only an attribute of an object can be optional").into()),
            "string" | "number" | "bool" | "any" => return Err(invalid(expr, "this type takes no arguments").into()),
            name => return Err(invalid(expr, format!("there is no type `{name}`")).suggest(name, KEYWORDS).into()),
        };
        let element = Self::read(only_argument(call, expr)?, depth + 1)?;
        Ok(Self::of(collection(element.ty.clone()), vec![element]))
    }

    fn read_tuple(argument: &Expr, depth: usize) -> Result<Self, Diagnostics> {
        let items = argument.as_list().ok_or_else(|| invalid(argument, "write `tuple([TYPE, ...])`"))?;
        let members = items.iter().map(|item| Self::read(item, depth + 1)).collect::<Result<Vec<_>, _>>()?;
        Ok(Self::of(Type::tuple(members.iter().map(|member| member.ty.clone())), members))
    }

    fn read_object(argument: &Expr, depth: usize) -> Result<Self, Diagnostics> {
        let items = argument.as_map().ok_or_else(|| invalid(argument, "write `object({ NAME = TYPE, ... })`"))?;
        let (mut attributes, mut errors) = (BTreeMap::new(), Diagnostics::new());
        for item in items {
            let name = item.key.as_keyword().ok_or_else(|| invalid(&item.key, "write the name with no quotes"));
            let attribute = errors.collect(name).zip(errors.collect(Self::read_attribute(&item.value, depth + 1)));
            if attribute.is_some_and(|(name, attribute)| attributes.insert(name, attribute).is_some()) {
                errors.push(invalid(&item.key, "this attribute is declared twice"));
            }
        }
        let types = attributes.iter().map(|(name, (member, optional))| (name.clone(), member.ty.clone(), *optional));
        let ty = ObjectType::with_optional(types).into();
        errors.into_result(Self::of(ty, attributes.into_values().map(|(member, _)| member).collect()))
    }

    /// An attribute's constraint, and whether it is optional.
    fn read_attribute(expr: &Expr, depth: usize) -> Result<(Self, bool), Diagnostics> {
        let arguments = match expr.kind() {
            ExprKind::Call(call) if &*call.name == "optional" => &call.arguments[..],
            _ => return Ok((Self::read(expr, depth)?, false)),
        };
        let ([ty] | [ty, _]) = arguments else {
            return Err(invalid(expr, "write `optional(TYPE)` or `optional(TYPE, DEFAULT)`").into());
        };
        let mut member = Self::read(ty, depth)?;
        if let Some(default) = arguments.get(1) {
            member.default = Some(convert(&evaluate_constant(default)?, &member.ty).map_err(|error| {
                Diagnostic::error("this default does not fit its type").at(default.span()).label(error.to_string())
            })?);
        }
        Ok((member, true))
    }
}

fn invalid(expr: &Expr, label: impl Into<String>) -> Diagnostic {
    Diagnostic::error("this type is not valid").at(expr.span()).label(label)
}

fn only_argument<'a>(call: &'a Call, expr: &Expr) -> Result<&'a Expr, Diagnostic> {
    match &call.arguments[..] {
        [argument] => Ok(argument),
        _ => Err(invalid(expr, format!("`{}` takes one argument", call.name))),
    }
}

fn keyword(expr: &Expr) -> Result<Type, Diagnostic> {
    match expr.as_keyword().as_deref() {
        Some("string") => Ok(Type::String),
        Some("number") => Ok(Type::Number),
        Some("bool") => Ok(Type::Bool),
        Some("any") => Ok(Type::Dynamic),
        Some(name) if KEYWORDS.contains(&name) => Err(invalid(expr, format!("`{name}` needs an argument"))
            .help("write, for example, `list(string)`, `tuple([string, bool])` or `object({ name = string })`")),
        Some(name) => Err(invalid(expr, format!("there is no type `{name}`")).suggest(name, KEYWORDS)),
        None if expr.as_literal_string().is_some() => Err(invalid(expr, "a type is written with no quotes")),
        None => Err(invalid(expr, "expected a type, such as `string` or `list(number)`")),
    }
}

/// Converts the items to one type, if they have one.
fn make_uniform(items: &mut Vec<Value>) -> bool {
    let types: Vec<_> = items.iter().map(|item| item.ty().clone()).collect();
    let converted = unify(&types).and_then(|ty| items.iter().map(|item| convert(item, &ty).ok()).collect());
    let uniform = converted.filter(|converted: &Vec<_>| Value::common_type(converted).is_some());
    uniform.map(|uniform| *items = uniform).is_some() || items.is_empty()
}
