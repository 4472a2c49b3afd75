//! The shape of one block of configuration, and of the object that it describes.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use terrane_value::{ObjectType, Type, Value};

/// The arguments and nested blocks that a body may hold. Do not change one after asking for its type.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub attributes: BTreeMap<String, Attribute>,
    pub blocks: BTreeMap<String, Nested>,
    pub description: Description,
    pub deprecated: bool,
    pub deprecation_message: String,
    implied: OnceLock<Implied>,
}

/// What would otherwise take a walk of the whole block each time.
#[derive(Clone, Debug)]
struct Implied {
    ty: Type,
    constraint: Type,
    has_sensitive: bool,
    has_write_only: bool,
}

/// What a name in a block stands for.
#[derive(Clone, Copy, Debug)]
pub enum Member<'a> {
    Attribute(&'a Attribute),
    Block(&'a Nested),
}

#[derive(Clone, Debug)]
pub struct Attribute {
    /// The type of the attribute's value. With `nested`, the type that it implies.
    pub ty: Type,
    /// Present when the parts of the value have flags of their own. Its block holds attributes only.
    pub nested: Option<Nested>,
    pub required: bool,
    pub optional: bool,
    pub computed: bool,
    pub sensitive: bool,
    pub write_only: bool,
    pub deprecated: bool,
    pub deprecation_message: String,
    pub description: Description,
}

/// Objects inside an object: nested blocks, or the value of a nested attribute.
#[derive(Clone, Debug)]
pub struct Nested {
    pub nesting: Nesting,
    pub block: Block,
    pub min_items: usize,
    /// Zero means no limit.
    pub max_items: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    /// One object, or null.
    Single,
    /// One object that is never null: when the block is absent, all its attributes are.
    Group,
    List,
    Set,
    Map,
}

#[derive(Clone, Debug, Default)]
pub struct Description {
    pub text: String,
    pub markdown: bool,
}

impl Block {
    pub fn new(attributes: BTreeMap<String, Attribute>, blocks: BTreeMap<String, Nested>) -> Self {
        Self { attributes, blocks, ..Self::default() }
    }

    pub fn with_attribute(mut self, name: &str, attribute: Attribute) -> Self {
        self.attributes.insert(name.to_owned(), attribute);
        Self { implied: OnceLock::new(), ..self }
    }

    pub fn with_block(mut self, name: &str, nested: Nested) -> Self {
        self.blocks.insert(name.to_owned(), nested);
        Self { implied: OnceLock::new(), ..self }
    }

    fn implied(&self) -> &Implied {
        self.implied.get_or_init(|| {
            let attributes = self.attributes.iter().map(|(name, attribute)| (name.as_str(), attribute.ty.clone()));
            let blocks = self.blocks.iter().map(|(name, nested)| (name.as_str(), nested.block_type()));
            let constraints = self.attributes.iter().map(|(name, a)| (name.as_str(), a.constraint(), !a.required));
            let nested = self.attributes.values().filter_map(|a| a.nested.as_ref()).chain(self.blocks.values());
            let anywhere = |flag: fn(&Attribute) -> bool, below: fn(&Block) -> bool| {
                self.attributes.values().any(flag) || nested.clone().any(|nested| below(&nested.block))
            };
            Implied {
                ty: Type::object(attributes.chain(blocks)),
                constraint: ObjectType::with_optional(constraints).into(),
                has_sensitive: anywhere(|attribute| attribute.sensitive, Block::has_sensitive),
                has_write_only: anywhere(|attribute| attribute.write_only, Block::has_write_only),
            }
        })
    }

    /// The object type of the block's values.
    pub fn ty(&self) -> &Type {
        &self.implied().ty
    }

    /// What to convert an object expression to: the attributes, of which only the required ones need be given.
    pub fn constraint(&self) -> &Type {
        &self.implied().constraint
    }

    /// Whether an attribute at any depth is sensitive.
    pub fn has_sensitive(&self) -> bool {
        self.implied().has_sensitive
    }

    /// Whether an attribute at any depth is write-only.
    pub fn has_write_only(&self) -> bool {
        self.implied().has_write_only
    }

    /// The value of a block with nothing in it.
    pub fn empty_value(&self) -> Value {
        self.build(|_, member| match member {
            Member::Attribute(attribute) => Value::null(attribute.ty.clone()),
            Member::Block(nested) => nested.empty_value(),
        })
    }

    /// Makes an object of this shape from a value for each member.
    pub fn build<'a>(&'a self, mut make: impl FnMut(&'a str, Member<'a>) -> Value) -> Value {
        let ty = self.ty().as_object().expect("a block implies an object type");
        Value::object_of(ty, self.members().map(|(name, member)| make(name, member)))
    }

    pub fn member(&self, name: &str) -> Option<Member<'_>> {
        self.attributes.get(name).map(Member::Attribute).or_else(|| self.blocks.get(name).map(Member::Block))
    }

    /// Attributes and blocks together, by name.
    pub fn members(&self) -> impl Iterator<Item = (&str, Member<'_>)> {
        let (mut attributes, mut blocks) = (self.attributes.iter().peekable(), self.blocks.iter().peekable());
        std::iter::from_fn(move || {
            match attributes.next_if(|(name, _)| blocks.peek().is_none_or(|(block, _)| name < block)) {
                Some((name, attribute)) => Some((name.as_str(), Member::Attribute(attribute))),
                None => blocks.next().map(|(name, nested)| (name.as_str(), Member::Block(nested))),
            }
        })
    }

    /// The nested block or nested attribute of this name.
    pub fn nested(&self, name: &str) -> Option<&Nested> {
        self.blocks.get(name).or_else(|| self.attributes.get(name)?.nested.as_ref())
    }

    /// The names of the attributes, then those of the blocks.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.attributes.keys().chain(self.blocks.keys()).map(String::as_str)
    }
}

impl Attribute {
    /// An attribute with no flag set.
    pub fn new(ty: Type) -> Self {
        Self {
            ty,
            nested: None,
            required: false,
            optional: false,
            computed: false,
            sensitive: false,
            write_only: false,
            deprecated: false,
            deprecation_message: String::new(),
            description: Description::default(),
        }
    }

    /// A nested attribute with no flag set.
    pub fn nesting(nested: Nested) -> Self {
        let ty = nested.collection_of(nested.block.ty());
        Self { nested: Some(nested), ..Self::new(ty) }
    }

    pub fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    pub fn computed(self) -> Self {
        Self { computed: true, ..self }
    }

    pub fn sensitive(self) -> Self {
        Self { sensitive: true, ..self }
    }

    pub fn write_only(self) -> Self {
        Self { write_only: true, ..self }
    }

    /// What to convert an expression to.
    pub fn constraint(&self) -> Type {
        self.nested.as_ref().map_or_else(|| self.ty.clone(), |nested| nested.collection_of(nested.block.constraint()))
    }

    /// Whether only the provider gives this attribute a value.
    pub fn is_computed_only(&self) -> bool {
        self.computed && !self.optional && !self.required
    }
}

impl Nested {
    pub fn new(nesting: Nesting, block: Block) -> Self {
        Self { nesting, block, min_items: 0, max_items: 0 }
    }

    /// Whether the value is one object rather than a collection of them.
    pub fn is_single(&self) -> bool {
        matches!(self.nesting, Nesting::Single | Nesting::Group)
    }

    /// Replaces each object of a value. What is null or unknown stays.
    pub(crate) fn map_objects(&self, value: &Value, mut replace: impl FnMut(&Value) -> Value) -> Value {
        let mut present = |object: &Value| if object.entries().is_some() { replace(object) } else { object.clone() };
        if self.is_single() { present(value) } else { value.map_children(|_, object| present(object)) }
    }

    fn collection_of(&self, object: &Type) -> Type {
        let object = object.clone();
        match self.nesting {
            Nesting::Single | Nesting::Group => object,
            Nesting::List => Type::list(object),
            Nesting::Set => Type::set(object),
            Nesting::Map => Type::map(object),
        }
    }

    /// Blocks with a dynamic attribute may differ in type, so they make a tuple or an object instead.
    pub(crate) fn is_heterogeneous(&self) -> bool {
        matches!(self.nesting, Nesting::List | Nesting::Map) && self.block.ty().has_dynamic()
    }

    pub(crate) fn block_type(&self) -> Type {
        if self.is_heterogeneous() { Type::Dynamic } else { self.collection_of(self.block.ty()) }
    }

    /// The value that stands for no blocks of this kind.
    pub fn empty_value(&self) -> Value {
        let object = self.block.ty().clone();
        match self.nesting {
            Nesting::Single => Value::null(object),
            Nesting::Group => self.block.empty_value(),
            Nesting::List if self.is_heterogeneous() => Value::tuple([]),
            Nesting::Map if self.is_heterogeneous() => Value::empty_object(),
            Nesting::List => Value::list(object, []),
            Nesting::Set => Value::set(object, []),
            Nesting::Map => Value::map::<&str>(object, []),
        }
    }
}
