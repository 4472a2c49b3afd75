use terrane_address::AbsProviderConfig;
use terrane_provider::{Attribute, Block, IdentitySchema, Schema};
use terrane_value::{Type, Value};

use super::owned::{Known, Sighting};
use super::parents::{list_config, parent_type};

fn required(names: &[&str]) -> Block {
    names
        .iter()
        .fold(Block::default(), |block, name| block.with_attribute(name, Attribute::new(Type::String).required()))
}

fn object(attributes: &[(&str, &str)]) -> Value {
    Value::object(attributes.iter().map(|(name, text)| (*name, Value::from(*text))))
}

#[test]
fn a_parent_is_the_nearest_type_that_an_argument_is_called_after() {
    let types = [
        "aws_ec2_transit_gateway_route_table",
        "aws_route_table",
        "aws_iam_role",
        "aws_instance",
        "aws_db_instance",
        "aws_redshift_namespace",
    ];
    let parent = |child, arguments: &[&str]| parent_type(child, &required(arguments), types.into_iter(), |_, _| false);
    assert_eq!(parent("aws_route", &["route_table_id"]), Some("aws_route_table"));
    assert_eq!(parent("aws_iam_role_policy", &["role_name"]), Some("aws_iam_role"));
    assert_eq!(parent("aws_volume_attachment", &["instance_id"]), Some("aws_instance"));
    assert_eq!(parent("aws_appautoscaling_policy", &["service_namespace"]), None);
    assert_eq!(parent("aws_route", &["route_table_id", "other"]), None);
}

#[test]
fn a_parent_fills_the_arguments_of_a_list() {
    let parent = object(&[("id", "i"), ("arn", "a"), ("name", "n"), ("event_bus_name", "b")]);
    let list = required(&["rule", "event_bus_name", "topic_arn", "table_id"]);
    let filled = object(&[("rule", "n"), ("event_bus_name", "b"), ("topic_arn", "a"), ("table_id", "i")]);
    assert_eq!(list_config(&list, &parent), Some(filled));
    assert_eq!(list_config(&required(&["queue_url"]), &parent), None);
}

#[test]
fn a_stored_object_is_known_with_or_without_its_identity_and_only_through_its_provider() {
    let schema = Schema {
        identity: Some(IdentitySchema { version: 0, block: required(&["name"]) }),
        ..Schema::new(required(&["name"]))
    };
    let providers: [AbsProviderConfig; 2] =
        [r#"provider["a.io/b/c"]"#, r#"provider["a.io/b/c"].far"#].map(|text| text.parse().unwrap());
    let (one, other) = (object(&[("name", "one")]), object(&[("name", "other")]));
    for has_identity in [true, false] {
        let seen = |value, provider, has_identity: bool| Sighting {
            type_name: "t",
            schema: &schema,
            provider,
            identity: has_identity.then_some(value),
            value: Some(value),
            same_as: None,
        };
        let mut known = Known::default();
        known.insert(&seen(&one, &providers[0], has_identity), false);
        assert!(!known.insert(&seen(&one, &providers[0], true), true));
        assert!(known.insert(&seen(&one, &providers[1], true), true));
        assert!(known.insert(&seen(&other, &providers[0], true), true));
        assert!(!known.insert(&seen(&other, &providers[0], true), true), "it is listed once");
    }
}
