//! What becomes of a create that was never answered.

use terrane_provider::memory::{BUCKET, CallKind, Fault};
use terrane_value::Value;

use crate::harness::Lab;
use crate::transcript::{block, bucket, flags, moved};

fn interrupted(lab: Lab, fault: Fault) -> Lab {
    lab.cloud.fail(CallKind::Create, "a", fault);
    assert!(lab.apply().failed());
    lab.cloud.clear_hooks();
    lab
}

fn made(configuration: &str) -> Lab {
    interrupted(Lab::with_accounts(configuration), Fault::DieAfter)
}

fn not_made(configuration: &str) -> Lab {
    interrupted(Lab::with_accounts(configuration), Fault::Die)
}

#[test]
fn its_object_is_adopted_and_its_provisioners_are_said_not_to_have_run() {
    let lab = made(&bucket("a", &["provisioner \"local-exec\" { command = \"exit 1\" }"]));
    insta::assert_snapshot!(lab.transcript().apply("").plan("").text());
}

#[test]
fn it_follows_its_address() {
    let renamed = bucket("a", &[]).replace("\"a\" {", "\"b\" {") + &moved("mem_bucket.a", "mem_bucket.b");
    for (configuration, address) in [(renamed, "mem_bucket.b"), (bucket("a", &["count = 1"]), "mem_bucket.a[0]")] {
        let lab = made(&bucket("a", &[]));
        assert_eq!(lab.configure(&configuration).apply().ok().counts(), [1, 0, 0, 0]);
        assert_eq!(lab.ids()[address], "a");
        assert_eq!(lab.plan_with(flags("")).1.text(), "");
    }
}

#[test]
fn destroy_removes_its_object_whether_or_not_it_is_still_configured() {
    for configuration in [bucket("a", &[]), block("provider \"mem\"", &[])] {
        let lab = made(&bucket("a", &[]));
        assert_eq!(lab.configure(&configuration).apply_with(flags("-destroy")).ok().counts(), [0, 0, 0, 1]);
        assert!(lab.cloud.objects(BUCKET).is_empty());
    }
}

#[test]
fn a_namesake_in_another_place_is_left_with_or_without_a_rule_for_places() {
    let settings = |line: &str| block("provider \"mem\"", &[line]) + &bucket("a", &[]);
    for lab in [Lab::with_accounts(&settings("")), Lab::new(&settings(""))] {
        lab.cloud.region("away").add(BUCKET, [("name", "a".into())]);
        let lab = interrupted(lab, Fault::DieAfter);
        lab.configure(&settings("region = \"away\"")).apply().fails(&["not where the provider is now", "namesake"]);
        assert!(lab.ids().is_empty());
        assert_eq!(lab.configure(&settings("")).apply().ok().counts(), [1, 0, 0, 0]);
    }
}

#[test]
fn a_destroy_in_another_place_keeps_the_record() {
    let settings = |line: &str| block("provider \"mem\"", &[line]) + &bucket("a", &[]);
    let lab = made(&settings(""));
    assert_eq!(lab.configure(&settings("region = \"away\"")).apply_with(flags("-destroy")).ok().counts(), [0; 4]);
    assert_eq!(lab.configure(&settings("")).apply_with(flags("-destroy")).ok().counts(), [0, 0, 0, 1]);
}

#[test]
fn new_credentials_for_the_same_place_change_nothing() {
    let settings = |token: &str| block("provider \"mem\"", &[&format!("token = \"{token}\"")]) + &bucket("a", &[]);
    assert_eq!(made(&settings("old")).configure(&settings("new")).apply().ok().counts(), [1, 0, 0, 0]);
}

#[test]
fn a_namesake_that_has_what_we_did_not_ask_for_is_left() {
    let lab = not_made(&bucket("a", &["size = 1", "lifecycle { ignore_changes = all }"]));
    lab.cloud.add(BUCKET, [("name", "a".into()), ("tags", Value::object([("Team", "billing".into())]))]);
    insta::assert_snapshot!(lab.transcript().apply("").apply("-destroy").text());
    assert_eq!(lab.writes(), [""; 0]);
}

#[test]
fn an_object_that_is_half_made_is_adopted_and_finished() {
    let lab = not_made(&bucket("a", &["size = 1", "tier = \"fast\"", "tags = { App = \"shop\" }"]));
    lab.cloud.add(BUCKET, [("name", "a".into())]);
    assert_eq!(lab.apply().ok().counts(), [1, 0, 1, 0]);
}

#[test]
fn a_replacement_that_was_made_first_is_adopted() {
    let named = |name: &str| {
        block(
            "resource \"mem_bucket\" \"it\"",
            &[&format!("name = \"{name}\""), "lifecycle { create_before_destroy = true }"],
        )
    };
    let lab = Lab::with_accounts(&named("old"));
    lab.apply().ok();
    lab.configure(&named("a"));
    let lab = interrupted(lab, Fault::DieAfter);
    assert_eq!(lab.apply().ok().counts(), [1, 0, 0, 1]);
    assert_eq!(lab.cloud.objects(BUCKET).into_keys().collect::<Vec<_>>(), ["a"]);
}

#[test]
fn a_lookup_that_fails_blocks_no_plan_and_keeps_the_record() {
    let lab = made(&bucket("a", &[]));
    lab.cloud.fail(CallKind::Import, "a", Fault::Error("denied".into()));
    lab.apply_with(flags("-destroy")).ok().says(&["looking for it failed"]);
    lab.cloud.clear_hooks();
    assert_eq!(lab.apply().ok().counts(), [1, 0, 0, 0]);
}

#[test]
fn one_that_made_nothing_does_not_vouch_for_a_later_namesake() {
    let lab = interrupted(not_made(&bucket("a", &[])), Fault::Error("refused".into()));
    lab.cloud.add(BUCKET, [("name", "a".into())]);
    assert_eq!(lab.apply().fails(&["already exists"]).counts(), [0; 4]);
}

#[test]
fn a_record_of_format_1_is_warned_of_and_adopts_nothing() {
    let lab = Lab::new(&bucket("a", &[]));
    let create = r#"{"id": 1, "address": "mem_bucket.a", "look": {"missing": {"id": "a"}}}"#;
    let file = format!(r#"{{"terrane_interrupted": 1, "lineage": "", "creates": [{create}]}}"#);
    lab.disk.put("terraform.tfstate.interrupted", file.into());
    lab.cloud.add(BUCKET, [("name", "a".into())]);
    lab.apply().fails(&["did not note where", "take_ownership"]);
    assert_eq!(lab.apply_with(flags("-take-ownership")).ok().counts(), [1, 0, 0, 0]);
    assert_eq!(lab.plan_with(flags("")).1.text(), "");
}

#[test]
fn it_is_looked_for_through_the_instance_of_the_provider_that_was_asked() {
    let lines = ["alias = \"in\"", "for_each = toset([\"east\", \"west\"])", "region = each.key"];
    let through = |key| block("provider \"mem\"", &lines) + &bucket("a", &[&format!("provider = mem.in[\"{key}\"]")]);
    for (options, counts) in [("", [1, 0, 0, 0]), ("-destroy", [0, 0, 0, 1])] {
        let lab = made(&through("east"));
        lab.cloud.region("west").add(BUCKET, [("name", "a".into())]);
        lab.configure(&through("west")).apply().fails(&["not where the provider is now"]);
        assert_eq!(lab.configure(&through("east")).apply_with(flags(options)).ok().counts(), counts);
        assert!(lab.cloud.region("west").get(BUCKET, "a").is_some());
    }
}
