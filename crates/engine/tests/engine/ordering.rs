//! The order in which objects are made and removed, and what a failure stops.

use terrane_plan::{Mode, Options};
use terrane_provider::memory::{CallKind, Fault};

use crate::decisions::bucket;
use crate::harness::Lab;

const CREATE_FIRST: &str = "lifecycle { create_before_destroy = true }";

/// The writes that take the cloud from one configuration to the next.
fn writes_between(first: &str, second: &str) -> Vec<String> {
    let lab = Lab::new(first);
    lab.apply().ok();
    lab.configure(second).cloud.clear_calls();
    lab.apply().ok();
    assert!(!lab.plan().has_changes());
    lab.writes()
}

fn chain(version: u8, middle: &str) -> String {
    bucket("a", &format!("a{version}"), "")
        + &bucket("b", &format!("b{version}"), &format!("parent = mem_bucket.a.arn\n{middle}"))
        + &bucket("c", &format!("c{version}"), "parent = mem_bucket.b.arn")
}

#[test]
fn a_replacement_deletes_from_the_top_and_creates_from_the_bottom() {
    let expected = ["Delete c1", "Delete b1", "Delete a1", "Create a2", "Create b2", "Create c2"];
    assert_eq!(writes_between(&chain(1, ""), &chain(2, "")), expected);
}

#[test]
fn create_before_destroy_spreads_to_dependencies() {
    let expected = ["Delete c1", "Create a2", "Create b2", "Create c2", "Delete b1", "Delete a1"];
    assert_eq!(writes_between(&chain(1, CREATE_FIRST), &chain(2, CREATE_FIRST)), expected);
}

#[test]
fn a_dropped_dependency_goes_after_its_user_only_under_create_before_destroy() {
    for (lifecycle, expected) in [("", ["Delete a", "Update b"]), (CREATE_FIRST, ["Update b", "Delete a"])] {
        let first = bucket("a", "a", lifecycle) + &bucket("b", "b", "tags = { on = mem_bucket.a.id }");
        assert_eq!(writes_between(&first, &bucket("b", "b", "")), expected);
    }
}

#[test]
fn a_dependency_that_turns_round_is_deleted_as_recalled_and_created_as_configured() {
    let first = bucket("a", "a1", "") + &bucket("b", "b1", "parent = mem_bucket.a.id");
    let second = bucket("a", "a2", "parent = mem_bucket.b.id") + &bucket("b", "b2", "");
    assert_eq!(writes_between(&first, &second), ["Delete b1", "Delete a1", "Create b2", "Create a2"]);
}

#[test]
fn a_provider_outlives_what_it_is_configured_from() {
    let text = r#"
        resource "mem_bucket" "cluster" { name = "away" }
        provider "mem" {
          alias  = "inside"
          region = mem_bucket.cluster.id
        }
        resource "mem_bucket" "app" {
          provider = mem.inside
          name     = "app"
        }"#;
    let lab = Lab::new(text);
    assert_eq!(lab.apply().ok().rounds, 2);
    lab.apply_with(Options { mode: Mode::Destroy, ..Options::default() }).ok();
    assert_eq!(lab.writes(), ["Create away", "Create app", "Delete app", "Delete away"]);
}

#[test]
fn a_failure_stops_its_dependants_and_nothing_else() {
    let lab = Lab::new(&(chain(1, "") + &bucket("apart", "apart", "")));
    lab.cloud.fail(CallKind::Create, "b1", Fault::ErrorAfter("half made".into()));
    let ran = lab.apply().fails(&["half made"]);
    assert_eq!(ran.diagnostics.len(), 1);
    assert_eq!(lab.ids().into_values().collect::<Vec<_>>(), ["a1", "apart", "b1"]);
    assert!(lab.state().current(&"mem_bucket.b".parse().unwrap()).unwrap().tainted);
}

#[test]
fn a_failed_create_leaves_the_old_object_in_place() {
    let lab = Lab::new(&bucket("a", "old", CREATE_FIRST));
    lab.apply().ok();
    lab.configure(&bucket("a", "new", CREATE_FIRST)).cloud.fail(CallKind::Create, "new", Fault::Error("no".into()));
    lab.apply().fails(&["no"]);
    assert_eq!((lab.ids()["mem_bucket.a"].as_str(), lab.writes().len()), ("old", 2));
}

#[test]
fn an_object_that_is_to_be_kept_is_forgotten_when_replaced() {
    let kept = |name| bucket("a", name, "lifecycle { destroy = false }");
    assert_eq!(writes_between(&kept("old"), &kept("new")), ["Create new"]);
}
