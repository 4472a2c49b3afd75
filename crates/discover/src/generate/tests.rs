use terrane_address::{InstanceKey, Resource, ResourceMode};
use terrane_provider::memory::{BUCKET, CallKind, Cloud, Fault, NETWORK};
use terrane_provider::{ImportTarget, Lookup, ProviderFactory, lookup};
use terrane_syntax::Diagnostics;
use terrane_value::{Type, Value};

use super::code::{Body, Term};
use super::repetition::merge;
use super::{Described, Origin, Request, Undescribed, file_text, formatted, generate};

fn name_tag(name: &str) -> (&'static str, Value) {
    ("tags", Value::map(Type::String, [("Name", Value::from(name))]))
}

/// Each object is a type, an id, and the key of the instance `each` that an import block names, if one does.
async fn code(
    cloud: &Cloud,
    wanted: &[(&str, &str, Option<InstanceKey>)],
    described: &[Described],
) -> Result<String, Diagnostics> {
    let provider = cloud.start().await.unwrap();
    provider.configure(&Value::empty_object()).await;
    let mut objects = Vec::new();
    for (type_name, id, key) in wanted.iter().cloned() {
        let Lookup::Found(object) = lookup(&*provider, type_name, &ImportTarget::Id(id.into()), None).await.0 else {
            panic!("no {id}")
        };
        let origin = key.map_or_else(
            || Origin::Listed(terrane_provider::ImportTarget::Identity(object.identity.clone().unwrap())),
            |key| Origin::Imported("each".into(), key),
        );
        let schema = provider.schema().resources.get(type_name).unwrap().clone();
        objects.push(Undescribed {
            type_name: type_name.into(),
            schema,
            provider: provider.clone(),
            provider_argument: None,
            object,
            origin,
            secrets: vec!["hush".to_owned()],
        });
    }
    let is_declared = &|type_name: &str, label: &str| {
        described.iter().any(|one| *one.resource.type_name == *type_name && *one.resource.name == *label)
    };
    let (parts, rules) = (Default::default(), &Default::default());
    let (generated, errors) =
        generate(Request { objects: &objects, described, parts, rules, is_declared, parallelism: 4, progress: &|| () })
            .await?;
    errors.into_result(())?;
    assert_eq!(cloud.writes(), []);
    Ok(file_text(&generated))
}

fn arn(cloud: &Cloud, type_name: &str, id: &str) -> String {
    cloud.get(type_name, id).unwrap().attr("arn").unwrap().as_str().unwrap().to_owned()
}

#[tokio::test]
async fn code_is_linked_escaped_and_free_of_secrets() {
    let cloud = Cloud::new();
    let network = cloud.add(NETWORK, [name_tag("Shop floor"), ("kind", "${a} %{b}\n".into())]);
    let policy = format!(r#"{{"Resource":["{}/*"],"a:b":1}}"#, arn(&cloud, NETWORK, &network));
    let parent = arn(&cloud, NETWORK, &network).into();
    cloud.add(
        BUCKET,
        [("name", "9-Logs".into()), ("parent", parent), ("kind", policy.into()), ("secret", "Hunter2".into())],
    );
    cloud.add(BUCKET, [("name", "spaced".into()), ("kind", r#"{ "a": 1 }"#.into()), ("size", Value::int(0))]);
    let wanted = [(BUCKET, "9-Logs", None), (BUCKET, "spaced", None), (NETWORK, &*network, None)];
    insta::assert_snapshot!(code(&cloud, &wanted, &[]).await.unwrap());
}

#[tokio::test]
async fn a_document_with_its_own_spacing_is_linked_too() {
    let cloud = Cloud::new();
    let network = cloud.add(NETWORK, [name_tag("shop")]);
    let policy = format!(r#"{{ "on": "{}/*", "as": "${{user}}" }}"#, arn(&cloud, NETWORK, &network));
    cloud.add(BUCKET, [("name", "logs".into()), ("kind", policy.into())]);
    let code = code(&cloud, &[(BUCKET, "logs", None), (NETWORK, &*network, None)], &[]).await.unwrap();
    assert!(code.contains(r#"= "{ \"on\": \"${mem_network.shop.arn}/*\", \"as\": \"$${user}\" }""#), "{code}");
}

#[tokio::test]
async fn an_argument_that_holds_a_sensitive_id_is_a_secret() {
    let cloud = Cloud::new();
    cloud.add(BUCKET, [("name", "a-hush".into())]);
    let text = code(&cloud, &[(BUCKET, "a-hush", Some(InstanceKey::None))], &[]).await.unwrap();
    assert!(!text.contains("hush") && text.contains("ignore_changes = [name]"), "{text}");
}

#[tokio::test]
async fn references_make_no_cycle() {
    let cloud = Cloud::new();
    let ids = ["a", "b", "c"].map(|name| cloud.add(NETWORK, [name_tag(name)]));
    for (id, parent) in ids.iter().zip([1, 0, 2]) {
        cloud.set(NETWORK, id, "parent", arn(&cloud, NETWORK, &ids[parent]).into());
    }
    let text = code(&cloud, &ids.each_ref().map(|id| (NETWORK, &**id, None)), &[]).await.unwrap();
    let parents: Vec<_> = text.lines().filter_map(|line| line.trim().strip_prefix("parent = ")).collect();
    assert_eq!(parents, ["mem_network.b.arn", "\"arn:home:net-1:1:ours\"", "\"arn:home:net-3:3:ours\""]);
}

#[tokio::test]
async fn labels_are_unique_whatever_the_order_and_managed_objects_are_referred_to() {
    let cloud = Cloud::new();
    let managed = cloud.add(NETWORK, []);
    let described = [Described {
        resource: Resource { mode: ResourceMode::Managed, type_name: NETWORK.into(), name: "web".into() },
        key: InstanceKey::Int(0),
        schema: cloud.schema().await.unwrap().resources.get(NETWORK).unwrap().clone(),
        value: cloud.get(NETWORK, &managed).unwrap(),
    }];
    let parent = Value::from(arn(&cloud, NETWORK, &managed));
    let ids = ["web", "App", "app", "数"].map(|name| cloud.add(NETWORK, [name_tag(name), ("parent", parent.clone())]));
    let mut wanted = ids.each_ref().map(|id| (NETWORK, &**id, None));
    let text = code(&cloud, &wanted, &described).await.unwrap();
    wanted.reverse();
    assert_eq!(code(&cloud, &wanted, &described).await.unwrap(), text);
    let labels: std::collections::BTreeSet<_> = text.lines().filter(|line| line.starts_with("resource")).collect();
    assert!(labels.len() == 4 && !text.contains("\"web\" {"), "{text}");
    assert_eq!(text.matches("parent = mem_network.web[0].arn").count(), 4);
}

#[tokio::test]
async fn instances_share_one_block() {
    let cloud = Cloud::new();
    cloud.add(BUCKET, [("name", "a".into()), ("kind", "k".into()), ("size", Value::int(7))]);
    cloud.add(BUCKET, [("name", "b".into()), ("kind", "k".into())]);
    let keyed = |keys: [InstanceKey; 2]| {
        ["a", "b"].into_iter().zip(keys).map(|(id, key)| (BUCKET, id, Some(key))).collect::<Vec<_>>()
    };
    let by_name = code(&cloud, &keyed(["a", "b c"].map(|key| InstanceKey::String(key.into()))), &[]).await.unwrap();
    let by_number = code(&cloud, &keyed([1, 0].map(InstanceKey::Int)), &[]).await.unwrap();
    insta::assert_snapshot!(by_name + &by_number);
    let gap = code(&cloud, &keyed([0, 2].map(InstanceKey::Int)), &[]).await.unwrap_err();
    assert!(gap[0].summary.starts_with("no `count` or `for_each`"));
}

#[test]
fn blocks_that_differ_in_number_become_dynamic() {
    let rule = |port: &str| {
        (
            "rule".to_owned(),
            Body { arguments: vec![("port".to_owned(), Term::Text(port.to_owned()))], ..Body::default() },
        )
    };
    let bodies = [vec![rule("1"), rule("2")], vec![]].map(|blocks| Body { blocks, ..Body::default() });
    let (body, objects) = merge(&[&bodies[0], &bodies[1]], "each.value");
    insta::assert_snapshot!(formatted(format!("each = {}\nmerged {body}\n", Term::List(objects))).unwrap());
}

#[tokio::test]
async fn what_the_provider_always_refuses_is_written_with_a_comment_after_few_calls() {
    let cloud = Cloud::new();
    cloud.add(BUCKET, [("name", "a".into()), ("size", Value::int(1)), ("secret", "Hunter2".into())]);
    cloud.hook(|call, _| (call.kind == CallKind::Plan).then(|| Fault::Error("no,\nHunter2 will not do".into())));
    let text = code(&cloud, &[(BUCKET, "a", None)], &[]).await.unwrap();
    assert!(text.contains("# TODO: the provider refuses this") && !text.contains("Hunter2"), "{text}");
    assert!(cloud.calls().len() < 20);
}
