use terrane_provider::memory::{BUCKET, CallKind, Fault};
use terrane_testing::Status;
use terrane_value::Value;

use crate::Project;

const CHAIN: &str = r#"
    resource "mem_bucket" "first" {
      name = "first"
      lifecycle { prevent_destroy = true }
    }
    resource "mem_bucket" "second" {
      name   = "second"
      parent = mem_bucket.first.id
    }
"#;

#[test]
fn states_are_destroyed_in_reverse_and_leave_no_file() {
    let project = Project::new(CHAIN);
    project.write("setup/main.tf", r#"resource "mem_bucket" "setup" { name = "setup" }"#);
    project.test("run \"setup\" {\nmodule { source = \"./setup\" }\n}\nrun \"main\" {}").gives("pass pass");
    assert_eq!(project.calls(CallKind::Delete), ["second", "first", "setup"]);
    assert_eq!(std::fs::read_dir(project.folder.path().join(".terraform")).unwrap().count(), 0);
}

#[test]
fn a_stop_skips_the_other_runs_and_not_the_cleanup() {
    let project = Project::new(CHAIN);
    let stop = project.stop.clone();
    project.cloud.hook(move |call, _| {
        (call.kind == CallKind::Create).then(|| stop.cancel());
        None
    });
    project.test("run \"stopped\" {}\nrun \"never\" {}").gives("error skip").says("interrupted");
    assert_eq!(project.calls(CallKind::Delete), ["first"]);
    assert_eq!(project.cloud.all_objects(), []);
}

#[test]
fn a_create_that_was_never_answered_is_found_and_destroyed() {
    let project = Project::new(CHAIN);
    project.cloud.fail(CallKind::Create, "second", Fault::DieAfter);
    assert!(project.test("run \"lost\" {}").gives("error").leftovers.is_empty());
    assert_eq!(project.calls(CallKind::Delete), ["second", "first"]);
}

#[test]
fn what_cannot_be_destroyed_is_named_and_its_state_kept() {
    let project = Project::new(CHAIN);
    project.cloud.fail(CallKind::Delete, "first", Fault::Error("denied".into()));
    let tested = project.test("run \"create\" {}");
    assert_eq!(tested.gives("pass").says("denied").file.status, Status::Error);
    let left = &tested.leftovers[0];
    assert_eq!(left.objects.iter().map(|(it, _)| it.to_string()).collect::<Vec<_>>(), ["mem_bucket.first"]);
    let state = std::fs::read_to_string(left.state.as_ref().unwrap()).unwrap();
    assert!(state.contains("\"first\"") && !state.contains("\"second\""), "{state}");
}

#[test]
fn a_namesake_is_not_adopted_and_so_not_destroyed() {
    let project =
        Project::new("resource \"mem_bucket\" \"a\" {\nname = \"prod\"\nlifecycle { take_ownership = true }\n}");
    project.cloud.add(BUCKET, [("name", Value::string("prod"))]);
    project.test("run \"create\" {}").gives("error");
    assert!(project.cloud.get(BUCKET, "prod").is_some());
}
