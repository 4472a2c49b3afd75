//! Schemas from their form on the wire.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use bytes::Bytes;
use prost::Message;
use terrane_provider::{
    Attribute, Block, Capabilities, Catalog, Description, Function, IdentitySchema, Nested, Nesting, Parameter,
    ProviderSchema, Schema,
};
use terrane_value::Type;

use crate::protocol::Protocol;
use crate::wire;

type Decoded<T> = Result<T, String>;

/// Decodes every type once, so that [`lazily`] cannot fail when it comes to one.
pub(crate) fn verify(schemas: &wire::Schemas) -> Decoded<()> {
    let decoder = Decoder::of(schemas)?;
    let main = schemas.main.as_ref().ok_or("it is empty")?;
    let named = |entry: &wire::Entry, error| format!("{}: {error}", entry.name);
    let kinds = [&main.resources, &main.data_sources, &main.ephemeral_resources, &main.list_resources];
    for entry in kinds.into_iter().flatten() {
        decoder.entry(&entry.encoded, None).map_err(|error| named(entry, error))?;
    }
    schemas
        .identities
        .iter()
        .try_for_each(|entry| identity(&entry.encoded).map(drop).map_err(|error| named(entry, error)))
}

/// Takes schemas that have passed [`verify`].
pub(crate) fn lazily(schemas: wire::Schemas) -> Decoded<ProviderSchema> {
    let decoder = Decoder::of(&schemas)?;
    let main = schemas.main.ok_or("it is empty")?;
    let catalog = |entries: Vec<wire::Entry>, identities: Vec<wire::Entry>| {
        let mut identities: HashMap<_, _> = identities.into_iter().map(|entry| (entry.name, entry.encoded)).collect();
        let mut catalog = Catalog::default();
        for wire::Entry { name, encoded } in entries {
            let identity = identities.remove(&name);
            catalog.insert(name, move || decoder.entry(&encoded, identity.as_ref()).expect("it was verified"));
        }
        catalog
    };
    let capabilities = main.capabilities.unwrap_or_default();
    let provider_meta = main.provider_meta.filter(|schema| schema.block.is_some());
    Ok(ProviderSchema {
        provider: Arc::new(decoder.schema(main.provider.unwrap_or_default())?),
        provider_meta: provider_meta.map(|schema| decoder.schema(schema).map(Arc::new)).transpose()?,
        resources: catalog(main.resources, schemas.identities),
        data_sources: catalog(main.data_sources, Vec::new()),
        ephemeral_resources: catalog(main.ephemeral_resources, Vec::new()),
        list_resources: catalog(main.list_resources, Vec::new()),
        functions: main
            .functions
            .into_iter()
            .map(|(name, wire)| Ok((name, function(wire)?)))
            .collect::<Decoded<_>>()?,
        capabilities: Capabilities {
            plan_destroy: capabilities.plan_destroy,
            get_provider_schema_optional: capabilities.get_provider_schema_optional,
            move_resource_state: capabilities.move_resource_state,
        },
    })
}

#[derive(Clone, Copy)]
struct Decoder {
    protocol: Protocol,
    /// How many nested attributes we are inside. The protobuf library bounds the nesting of blocks.
    depth: usize,
}

impl Decoder {
    const DEEPEST: usize = 100;

    fn of(schemas: &wire::Schemas) -> Decoded<Self> {
        Ok(Self { protocol: Protocol::from_number(schemas.protocol).ok_or("its protocol is unknown")?, depth: 0 })
    }

    fn entry(self, encoded: &Bytes, encoded_identity: Option<&Bytes>) -> Decoded<Schema> {
        Ok(Schema { identity: encoded_identity.map(identity).transpose()?, ..self.schema(message(encoded)?)? })
    }

    fn schema(self, wire: wire::Schema) -> Decoded<Schema> {
        let block = self.block(wire.block.unwrap_or_default())?;
        Ok(Schema { version: version(wire.version)?, block, identity: None })
    }

    fn block(self, wire: wire::Block) -> Decoded<Block> {
        let blocks = wire.blocks.into_iter().map(|nested| {
            let nesting = nesting(nested.nesting())?;
            let block = self.block(nested.block.unwrap_or_default())?;
            let [min_items, max_items] = [nested.min_items, nested.max_items].map(|n| n.try_into().unwrap_or(0));
            Ok((nested.name, Nested { nesting, block, min_items, max_items }))
        });
        let mut block = Block::new(self.attributes(&wire.attributes)?, blocks.collect::<Decoded<_>>()?);
        if let Some(name) = block.blocks.keys().find(|name| block.attributes.contains_key(*name)) {
            return Err(format!("`{name}` is both an attribute and a block"));
        }
        block.description = description(wire.description, wire.description_kind);
        block.deprecated = wire.deprecated;
        block.deprecation_message = wire.deprecation_message;
        Ok(block)
    }

    fn attributes(self, encoded: &[Bytes]) -> Decoded<BTreeMap<String, Attribute>> {
        encoded.iter().map(|encoded| self.attribute(encoded)).collect()
    }

    fn attribute(self, encoded: &Bytes) -> Decoded<(String, Attribute)> {
        let common: wire::Attribute = message(encoded)?;
        let wire::Attribute6 { nested, write_only, deprecation_message } = match self.protocol {
            Protocol::Five => {
                let wire::Attribute5 { write_only, deprecation_message } = message(encoded)?;
                wire::Attribute6 { nested: None, write_only, deprecation_message }
            }
            Protocol::Six => message(encoded)?,
        };
        let typed = match nested {
            Some(_) if self.depth == Self::DEEPEST => return Err("its attributes nest too deeply".into()),
            Some(nested) => {
                let attributes = Self { depth: self.depth + 1, ..self }.attributes(&nested.attributes)?;
                Attribute::nesting(Nested::new(nesting(nested.nesting())?, Block::new(attributes, BTreeMap::new())))
            }
            None => Attribute::new(ty(&common.r#type)?),
        };
        let attribute = Attribute {
            required: common.required,
            optional: common.optional,
            computed: common.computed,
            sensitive: common.sensitive,
            write_only,
            deprecated: common.deprecated,
            deprecation_message,
            description: description(common.description, common.description_kind),
            ..typed
        };
        Ok((common.name, attribute))
    }
}

fn identity(encoded: &Bytes) -> Decoded<IdentitySchema> {
    let wire: wire::IdentitySchema = message(encoded)?;
    let attributes = wire.attributes.into_iter().map(|wire| {
        let description = Description { text: wire.description, markdown: false };
        let typed = Attribute::new(ty(&wire.r#type)?);
        Ok((wire.name, Attribute { required: wire.required, optional: wire.optional, description, ..typed }))
    });
    let block = Block::new(attributes.collect::<Decoded<_>>()?, BTreeMap::new());
    Ok(IdentitySchema { version: version(wire.version)?, block })
}

fn function(wire: wire::Function) -> Decoded<Function> {
    let parameter = |wire: wire::function::Parameter| {
        Ok(Parameter {
            ty: ty(&wire.r#type)?,
            name: wire.name,
            allow_null: wire.allow_null,
            allow_unknown: wire.allow_unknown,
            description: description(wire.description, wire.description_kind),
        })
    };
    Ok(Function {
        parameters: wire.parameters.into_iter().map(parameter).collect::<Decoded<_>>()?,
        variadic: wire.variadic.map(parameter).transpose()?,
        returns: ty(&wire.returns.unwrap_or_default().r#type)?,
        summary: wire.summary,
        description: description(wire.description, wire.description_kind),
        deprecation_message: wire.deprecation_message,
    })
}

fn message<M: Message + Default>(encoded: &Bytes) -> Decoded<M> {
    M::decode(encoded.clone()).map_err(|error| error.to_string())
}

fn ty(json: &[u8]) -> Decoded<Type> {
    Type::from_json(json).map_err(|error| format!("a type is not valid: {error}"))
}

fn version(number: i64) -> Decoded<u64> {
    number.try_into().map_err(|_| format!("its version is {number}"))
}

fn description(text: String, kind: i32) -> Description {
    Description { text, markdown: kind == wire::TextKind::Markdown as i32 }
}

fn nesting(wire: wire::Nesting) -> Decoded<Nesting> {
    Ok(match wire {
        wire::Nesting::Invalid => return Err("a block does not say how it nests".into()),
        wire::Nesting::Single => Nesting::Single,
        wire::Nesting::List => Nesting::List,
        wire::Nesting::Set => Nesting::Set,
        wire::Nesting::Map => Nesting::Map,
        wire::Nesting::Group => Nesting::Group,
    })
}

#[cfg(test)]
mod tests;
