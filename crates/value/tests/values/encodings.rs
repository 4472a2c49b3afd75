use proptest::prelude::*;
use terrane_value::{MAX_DEPTH, Refinements, Type, Value, ValueError, convert, json, msgpack};

use crate::strategies::{plain_values, seeded, values};
use crate::{literal, number, ty};

#[test]
fn json_wraps_a_value_where_the_type_is_dynamic() {
    let schema = ty(r#"["object",{"input":"dynamic","none":"dynamic","text":"string"}]"#);
    let value = literal(r#"{"input":[1.50],"none":null,"text":"<a>"}"#);
    let text = r#"{"input":{"value":[1.5],"type":["tuple",["number"]]},"none":null,"text":"\u003ca\u003e"}"#;
    assert_eq!(json::encode(&value, &schema).unwrap(), text);
    assert_eq!(json::decode(text, &schema).unwrap(), value);
}

#[test]
fn json_that_does_not_fit_names_the_place() {
    let schema = ty(r#"["object",{"rule":["list",["object",{"port":"number"}]]}]"#);
    let error = |text| json::decode(text, &schema).unwrap_err().to_string();
    assert_eq!(error(r#"{"rule":[{"port":[]}]}"#), "at rule[0].port: number is required");
    assert_eq!(error(r#"{"rules":[]}"#), r#"attribute "rules" is not expected"#);
    assert!(json::decode("{}", &schema).unwrap().attr("rule").unwrap().is_null());
    assert!(json::encode_plain(&Value::tuple([Value::dynamic()])).is_err());
}

#[test]
fn msgpack_has_the_bytes_of_the_protocol() {
    let bytes = |value: Value, ty: Type| msgpack::encode(&value, &ty).unwrap();
    assert_eq!(bytes(Value::unknown(Type::String), Type::String), b"\xd4\0\0");
    let prefixed = Refinements { not_null: true, prefix: Some("a".into()), ..Refinements::default() };
    assert_eq!(bytes(Value::refined(Type::String, prefixed), Type::String), b"\xc7\x06\x0c\x82\x01\xc2\x02\xa1a");
    assert_eq!(bytes(true.into(), Type::Dynamic), b"\x92\xc4\x06\"bool\"\xc3");
    assert_eq!(bytes(number("0.5").into(), Type::Number), b"\xcb\x3f\xe0\0\0\0\0\0\0");
    assert_eq!(bytes(number("0.1").into(), Type::Number), b"\xa30.1");
    assert_eq!(bytes(number("1e19").into(), Type::Number), b"\xb410000000000000000000");
}

#[test]
fn decoded_objects_share_the_names_of_their_type() {
    let schema = ty(r#"["object",{"a":"string","b":"dynamic"}]"#);
    let decoded = msgpack::decode(b"\x82\xa1b\x92\xc4\x06\"bool\"\xc3\xa1a\xa1x", &schema).unwrap();
    assert_eq!(decoded, literal(r#"{"a":"x","b":true}"#));
    assert!(std::ptr::eq(decoded.entries().unwrap().keys(), schema.as_object().unwrap().names()));
}

#[test]
fn the_deepest_value_passes_through_every_form_and_a_deeper_one_is_refused() {
    let deepest = (0..MAX_DEPTH).fold(Value::int(1), |inner, _| Value::object([("a", inner)]));
    let text = json::encode(&deepest, &Type::Dynamic).unwrap();
    assert_eq!(json::decode(&text, &Type::Dynamic).unwrap(), deepest);
    let bytes = msgpack::encode(&deepest, &Type::Dynamic).unwrap();
    assert_eq!(msgpack::decode(&bytes, &Type::Dynamic).unwrap(), deepest);
    assert!(convert(&deepest, &(0..MAX_DEPTH).fold(Type::String, |inner, _| Type::map(inner))).is_ok());

    let too_deep = ValueError::too_deep().message;
    assert_eq!(json::decode_implied(&("[".repeat(5000) + &"]".repeat(5000))).unwrap_err().message, too_deep);
    let wrappers = b"\x92\xc4\x09\"dynamic\"".repeat(5000);
    assert_eq!(msgpack::decode(&wrappers, &Type::Dynamic).unwrap_err().message, too_deep);
}

#[test]
fn a_claimed_length_takes_no_memory() {
    assert!(msgpack::decode(b"\xdd\xff\xff\xff\xff\xc0", &Type::list(Type::Bool)).is_err());
    assert!(msgpack::decode(b"\xdf\xff\xff\xff\xff", &Type::map(Type::Bool)).is_err());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn json_reads_back(value in plain_values()) {
        for ty in [value.ty(), &Type::Dynamic] {
            prop_assert_eq!(&json::decode(&json::encode(&value, ty).unwrap(), ty).unwrap(), &value);
        }
    }

    #[test]
    fn msgpack_reads_back_but_for_marks(value in values()) {
        for ty in [value.ty(), &Type::Dynamic] {
            prop_assert_eq!(msgpack::decode(&msgpack::encode(&value, ty).unwrap(), ty).unwrap(), value.unmarked());
        }
    }

    #[test]
    fn the_stored_form_loses_nothing(value in values()) {
        let whole = (value.ty().clone(), value);
        prop_assert_eq!(&serde_json::from_str::<(Type, Value)>(&serde_json::to_string(&whole).unwrap()).unwrap(), &whole);
        prop_assert_eq!(&rmp_serde::from_slice::<(Type, Value)>(&rmp_serde::to_vec(&whole).unwrap()).unwrap(), &whole);
    }

    #[test]
    fn damaged_msgpack_is_an_error_or_a_value_of_the_type(value in values(), place: prop::sample::Index, byte: u8) {
        let mut bytes = msgpack::encode(&value, value.ty()).unwrap();
        let place = place.index(bytes.len());
        prop_assert!(msgpack::decode(&bytes[..place], value.ty()).is_err());
        bytes[place] = byte;
        if let Ok(decoded) = msgpack::decode(&bytes, value.ty()) {
            prop_assert!(decoded.ty().conforms_to(value.ty()));
        }
    }
}
