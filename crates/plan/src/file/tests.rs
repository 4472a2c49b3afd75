use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use terrane_address::Dependencies;
use terrane_state::{CheckKind, CheckResult, CheckStatus, Edit, RawJson, StoredObject};
use terrane_value::{Marks, Refinements, Step, Type, Value};

use terrane_state::Unencrypted;

use super::*;
use crate::*;

fn change(address: &str, action: Action, before: Value, after: Value) -> Change {
    let provider = r#"provider["registry.terraform.io/hashicorp/aws"].west"#.parse().unwrap();
    Change { action, after, ..Change::none(address.parse().unwrap(), provider, before) }
}

fn object(id: Value) -> Value {
    let ports = Value::set(Type::Number, [Value::int(443), Value::number("0.1".parse().unwrap())]);
    let anything = Value::tuple([Value::null(Type::Dynamic), Value::map(Type::Bool, [("é", Value::bool(true))])]);
    let password = Value::string("hunter2").mark(Marks::SENSITIVE);
    Value::object([("id", id), ("ports", ports), ("anything", anything), ("password", password)])
}

/// A plan with something in every field.
fn sample() -> (Plan, Origin) {
    let refinements = Refinements { not_null: true, prefix: Some("vpc-".into()), ..Refinements::default() };
    let (old, new) = (object("vpc-1".into()), object(Value::refined(Type::String, refinements)));
    let none = Value::null(old.ty().clone());
    let identity = Value::object([("id", Value::string("vpc-1"))]);
    let replaced = Change {
        previous_address: Some("aws_vpc.old".parse().unwrap()),
        reason: Some(Reason::ReplaceBecauseCannotUpdate),
        before_identity: Some(identity.clone()),
        after_identity: Some(identity.clone()),
        replace_paths: vec![vec![Step::attr("ports"), Step::Element(Value::int(443))].into()],
        importing: Some(Importing::Identity(identity)),
        dependencies: ["module.a.aws_vpc.b".parse().unwrap()].into_iter().collect(),
        create_before_destroy: true,
        ..change(r#"module.a["x"].aws_vpc.c[0]"#, Action::CreateThenDelete, old.clone(), new.clone())
    };
    let late = Change {
        importing: Some(Importing::Unknown),
        late_claim: Some(LateClaim { may_create: true }),
        ..change(r#"aws_vpc.a["k"]"#, Action::Create, none.clone(), new.clone())
    };
    let deposed = Change {
        deposed: serde_json::from_str(r#""0badcafe""#).unwrap(),
        private: vec![0, 255],
        ..change("aws_vpc.b", Action::Delete, old.clone(), none)
    };
    let preview = Preview { differences: vec!["id".into()], replaced_by: vec!["id".into()], after: Some(new.clone()) };
    let mut plan = Plan {
        options: Options {
            mode: Mode::Destroy,
            take_ownership: true,
            targets: vec!["module.a".parse().unwrap()].into(),
            replace: vec![late.address.clone()],
            ..Options::default()
        },
        timestamp: "2026-01-02T03:04:05Z".into(),
        variables: [("size".into(), Value::int(3))].into(),
        ephemeral_variables: vec!["token".into()],
        drift: vec![change("aws_vpc.b", Action::NoOp, old.clone(), old.clone())],
        outputs: vec![OutputChange {
            name: "network".into(),
            action: Action::Update,
            before: old.unmarked(),
            after: Value::dynamic(),
            before_sensitive: true,
            after_sensitive: false,
        }],
        adoptions: vec![Adoption {
            address: late.address.clone(),
            outcome: AdoptionOutcome::Found,
            preview: Some(preview),
            left: Some(LeftBecause::Ambiguous(vec!["vpc-1".into(), "vpc-2".into()])),
        }],
        deferred: vec![Deferred {
            address: "a.b".into(),
            block: "a.b".parse().unwrap(),
            reason: DeferralReason::Dependency,
            cause: "c.d".into(),
        }],
        checks: vec![CheckResult {
            object_kind: CheckKind::Check,
            config_addr: "check.up".into(),
            status: CheckStatus::Unknown,
            objects: None,
        }],
        relevant_attributes: vec![RelevantAttribute {
            resource: late.address.abs_resource(),
            instance: Some(late.address.clone()),
            path: vec![Step::attr("id")].into(),
        }],
        ..Plan::default()
    };
    let stored = Arc::new(StoredObject::new(1, RawJson::new(r#"{"id":"vpc-1"}"#.into()).unwrap()));
    let (address, provider) = (deposed.address.clone(), deposed.provider.clone());
    plan.prior_state.apply(Edit::Put { address, provider, deposed: None, object: stored });
    (plan.prior_state.lineage, plan.prior_state.serial) = ("a-lineage".into(), 7);
    plan.changes = vec![late, deposed, replaced];
    let origin = Origin {
        providers: [("hashicorp/aws".parse().unwrap(), "6.46.0 h1:abc".into())].into(),
        backend: serde_json::json!({"type": "s3", "config": {"max_retries": 5}}),
        workspace: "blue".into(),
        naming_rules: None,
        estate: None,
        configuration: serde_json::from_value(serde_json::json!({
            "folders": {
                ".": [{"name": "main.tf", "text": "module \"a\" { source = \"./a\" }"}],
                "a": [{"name": "a/main.tf", "text": "resource \"aws_vpc\" \"c\" {}"}],
            },
            "import_files": [],
            "calls": {"module.a": {"dir": "a", "source": "./a"}},
        }))
        .unwrap(),
    };
    (plan, origin)
}

fn sample_bytes() -> Vec<u8> {
    let (plan, origin) = sample();
    encode(&plan, &origin).unwrap()
}

fn assert_is_sample((plan, origin): &(Plan, Origin)) {
    let (expected, expected_origin) = sample();
    let described = |plan: &Plan| format!("{:?}", Plan { prior_state: Default::default(), ..plan.clone() });
    assert_eq!(described(plan), described(&expected));
    assert_eq!(plan.prior_state.encode(), expected.prior_state.encode());
    // Debug output hides what is sensitive.
    let values = |plan: &Plan| -> Vec<_> { plan.changes.iter().map(|c| [c.before.clone(), c.after.clone()]).collect() };
    assert_eq!(values(plan), values(&expected));
    assert_eq!(origin, &expected_origin);
}

fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

#[test]
fn a_plan_comes_back_whole_from_a_private_file() {
    let (folder, (plan, origin)) = (tempfile::tempdir().unwrap(), sample());
    let path = folder.path().join("saved.plan");
    std::fs::write(&path, "an older file, which anyone may read").unwrap();
    save(&path, &plan, &origin, &Unencrypted).unwrap();
    assert_is_sample(&load(&path, &Unencrypted).unwrap());
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

/// Never write this file anew: users keep plans between the stages of a pipeline, and upgrade in between.
#[test]
fn a_plan_of_format_1_still_opens() {
    let loaded = load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/file/format-1.plan"), &Unencrypted).unwrap();
    assert_is_sample(&loaded);
    let (config, diagnostics) = loaded.1.configuration.load();
    assert!(diagnostics.is_empty() && config.resource(&"module.a.aws_vpc.c".parse().unwrap()).is_some());
}

/// Nor this one.
#[test]
fn a_plan_of_format_2_still_opens() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/file/format-2.plan");
    let (plan, mut origin) = load(&path, &Unencrypted).unwrap();
    assert_eq!(origin.naming_rules.take(), Some([("our.naming.hcl".to_owned(), "rule {}".to_owned())].into()));
    assert_is_sample(&(plan, origin));
}

/// Nor this one.
#[test]
fn a_plan_of_format_3_still_opens() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/file/format-3.plan");
    let (mut plan, mut origin) = load(&path, &Unencrypted).unwrap();
    assert_eq!(origin.estate.take().as_deref(), Some("ours.estate.hcl"));
    assert_eq!(std::mem::take(&mut plan.sole_owners), [plan.changes[0].address.clone()]);
    assert_is_sample(&(plan, origin));
}

/// Each depends on all before it, among blocks that differ in every part by which addresses are ordered.
fn chain(length: u32) -> Plan {
    let kinds = ["aws_vpc.a", "data.aws_vpc.a", "ephemeral.t.a", "module.b.t.a", "module.a.module.z.t.a", "Z.a"];
    let block = |n: u32| format!("{}{n}", kinds[n as usize % kinds.len()]).parse().unwrap();
    let all: Dependencies = (0..length).map(block).collect();
    let link = |n: u32| Change {
        dependencies: all.choose(Arc::new((0..n).collect())).unwrap(),
        ..change(&format!("aws_vpc.c{n}"), Action::NoOp, Value::empty_object(), Value::empty_object())
    };
    let mut changes: Vec<_> = (0..length).map(link).collect();
    changes.insert(3, Change { dependencies: [block(999)].into_iter().collect(), ..link(0) });
    Plan { changes, ..Plan::default() }
}

/// Nor this one. Its dependencies are positions, so it also guards the order of addresses.
#[test]
fn a_plan_of_format_4_still_opens() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/file/format-4.plan");
    let (plan, _) = load(&path, &Unencrypted).unwrap();
    assert_eq!(format!("{:?}", plan.changes), format!("{:?}", chain(12).changes));
    let positions = plan.changes[12].dependencies.iter().map(|block| block.resource.name[1..].to_owned());
    assert_eq!(positions.collect::<Vec<_>>().join(" "), "1 7 2 8 11 5 0 6 3 9 10");
}

#[test]
fn the_links_of_a_chain_cost_the_same_each() {
    let of_length = |length| {
        let mut bytes = Vec::new();
        records::write(&mut bytes, &chain(length), &Origin::default()).unwrap();
        bytes
    };
    let (short, long) = (of_length(100), of_length(1000));
    assert!(long.len() <= short.len() * 11, "{} bytes, then {}", short.len(), long.len());
    let (plan, _) = records::read(&*long).unwrap();
    assert!(plan.changes.iter().map(|it| &it.dependencies).eq(chain(1000).changes.iter().map(|it| &it.dependencies)));
}

#[test]
fn a_plan_holds_its_naming_rules_and_knows_when_there_were_none() {
    for rules in [BTreeMap::new(), [("our.naming.hcl".to_owned(), "rule {}".to_owned())].into()] {
        let origin = Origin { naming_rules: Some(rules), ..Origin::default() };
        assert_eq!(decode(&encode(&Plan::default(), &origin).unwrap()).unwrap().1, origin);
    }
}

#[test]
fn a_plan_that_was_never_saved_has_no_lineage_after_loading() {
    let (plan, _) = decode(&encode(&Plan::default(), &Origin::default()).unwrap()).unwrap();
    assert_eq!((plan.prior_state.lineage.as_str(), plan.prior_state.serial), ("", 0));
}

#[test]
fn saving_through_a_link_keeps_the_link() {
    let (folder, (plan, origin)) = (tempfile::tempdir().unwrap(), sample());
    let (link, target) = (folder.path().join("link"), folder.path().join("target"));
    std::fs::write(&target, "").unwrap();
    std::os::unix::fs::symlink(&target, &link).unwrap();
    save(&link, &plan, &origin, &Unencrypted).unwrap();
    assert!(link.is_symlink());
    assert_is_sample(&load(&target, &Unencrypted).unwrap());
}

#[test]
fn a_missing_folder_is_named() {
    let (folder, (plan, origin)) = (tempfile::tempdir().unwrap(), sample());
    let error = save(&folder.path().join("absent/saved.plan"), &plan, &origin, &Unencrypted).unwrap_err();
    assert!(error.to_string().contains("absent/saved.plan cannot be written"), "{error}");
}

#[test]
fn other_files_are_told_apart() {
    let mut later = sample_bytes();
    later[MAGIC.len()] = 99;
    later.truncate(later.len() - 4);
    assert!(matches!(decode(&with_checksum(later)), Err(Fault::OtherVersion(99))));
    assert!(matches!(decode(&b"PK\x03\x04 and the rest of a zip"[..]), Err(Fault::OfAPeer)));
    assert!(matches!(decode(&br#"{"version": 4}"#[..]), Err(Fault::NotAPlan)));
    assert!(matches!(read(io::empty(), &Unencrypted), Err(Fault::NotAPlan)));
    assert!(matches!(read(io::repeat(0), &Unencrypted), Err(Fault::NotAPlan)));
}

#[test]
fn every_cut_and_every_changed_byte_is_refused() {
    let bytes = sample_bytes();
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        assert!(decode(&bytes[..at]).is_err() && decode(&changed).is_err(), "at byte {at}");
    }
}

#[test]
fn instances_share_their_types_and_cost_the_same_each() {
    let of_size = |count: usize| {
        let dependencies: Dependencies = (0..count).map(|n| format!("aws_vpc.d{n}").parse().unwrap()).collect();
        let instance = |n| {
            let value = object(format!("vpc-{n}").into());
            let kept = change(&format!("aws_vpc.a[{n}]"), Action::NoOp, value.clone(), value);
            Change { dependencies: dependencies.clone(), ..kept }
        };
        let (plan, mut bytes) = (Plan { changes: (0..count).map(instance).collect(), ..Plan::default() }, Vec::new());
        records::write(&mut bytes, &plan, &Origin::default()).unwrap();
        bytes
    };
    let (small, large) = (of_size(50), of_size(200));
    assert!(large.len() <= small.len() * 4, "{} bytes, then {}", small.len(), large.len());
    let (plan, _) = records::read(&*large).unwrap();
    let (first, last) = (&plan.changes[0], &plan.changes[199]);
    assert!(Arc::ptr_eq(first.dependencies.chosen(), last.dependencies.chosen()) && last.before.is_same(&last.after));
    assert!(std::ptr::eq(first.after.entries().unwrap().keys(), last.after.entries().unwrap().keys()));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// Damage that the checksum does not catch gives an error or some plan that can be saved again, never a panic.
    #[test]
    fn damaged_records_do_not_panic(edits in prop::collection::vec((any::<Index>(), any::<u8>()), 1..4)) {
        let ((plan, origin), mut bytes) = (sample(), Vec::new());
        records::write(&mut bytes, &plan, &origin).unwrap();
        for (at, byte) in edits {
            *at.get_mut(&mut bytes) = byte;
        }
        if let Ok((plan, origin)) = records::read(&*bytes) {
            prop_assert!(encode(&plan, &origin).is_ok());
        }
    }
}
