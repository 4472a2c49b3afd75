use super::*;

fn attribute(name: &str, ty: &'static str, rest: impl Message) -> Bytes {
    let common = wire::Attribute { name: name.into(), r#type: ty.into(), optional: true, ..Default::default() };
    [common.encode_to_vec(), rest.encode_to_vec()].concat().into()
}

fn with_thing(protocol: u32, attribute: Bytes) -> wire::Schemas {
    let schema =
        wire::Schema { version: 2, block: Some(wire::Block { attributes: vec![attribute], ..Default::default() }) };
    let entry = |encoded: Vec<u8>| vec![wire::Entry { name: "thing".into(), encoded: encoded.into() }];
    let main = wire::SchemaResponse { resources: entry(schema.encode_to_vec()), ..Default::default() };
    let identity = wire::IdentitySchema { version: 1, attributes: Vec::new() };
    wire::Schemas { protocol, main: Some(main), identities: entry(identity.encode_to_vec()) }
}

fn thing(schemas: wire::Schemas) -> Arc<Schema> {
    verify(&schemas).unwrap();
    lazily(schemas).unwrap().resources.get("thing").unwrap().clone()
}

#[test]
fn field_ten_is_write_only_in_protocol_five() {
    let rest = wire::Attribute5 { write_only: true, deprecation_message: "old".into() };
    let schema = thing(with_thing(5, attribute("a", r#""string""#, rest)));
    let a = &schema.block.attributes["a"];
    assert_eq!((a.write_only, &*a.deprecation_message, &a.ty), (true, "old", &Type::String));
    assert_eq!((schema.version, schema.identity.as_ref().map(|identity| identity.version)), (2, Some(1)));
}

#[test]
fn field_ten_is_a_nested_type_in_protocol_six() {
    let inner = attribute("b", r#""bool""#, wire::Attribute6 { write_only: true, ..Default::default() });
    let nested = Some(wire::NestedType { attributes: vec![inner], nesting: wire::Nesting::Map.into() });
    let schema = thing(with_thing(6, attribute("a", "", wire::Attribute6 { nested, ..Default::default() })));
    assert_eq!(schema.ty(), &Type::object([("a", Type::map(Type::object([("b", Type::Bool)])))]));
    assert!(schema.block.has_write_only() && !schema.block.attributes["a"].write_only);
}

#[test]
fn a_type_that_cannot_be_decoded_is_named_before_it_is_needed() {
    let error = verify(&with_thing(5, attribute("a", r#""strnig""#, wire::Empty {}))).unwrap_err();
    assert!(error.starts_with("thing: "), "{error}");
}
