//! `lifecycle { enabled }`, and the other places where OpenTofu's meaning keeps an object.

use terrane_plan::Reason;
use terrane_value::Value;

use crate::harness::Lab;
use crate::transcript::{applied, block, bucket, flags, moved, output};

fn enabled(condition: &str) -> String {
    format!("lifecycle {{ enabled = {condition} }}")
}

fn call(lines: &[&str]) -> String {
    block("module \"m\"", &[&["source = \"./m\""], lines].concat())
}

fn with_module(configuration: &str) -> Lab {
    let lab = Lab::new(configuration);
    lab.write("m/main.tf", &(bucket("a", &[]) + &bucket("b", &[]) + &output("id", "mem_bucket.a.id"))).apply().ok();
    lab
}

#[test]
fn a_resource_takes_over_from_count_and_is_null_when_off() {
    let lab = applied(&bucket("a", &["count = 1"]));
    let configure = |on| lab.configure(&(bucket("a", &[&enabled(on)]) + &output("o", "try(mem_bucket.a.id, \"off\")")));
    assert_eq!(configure("true").apply().ok().counts(), [0; 4]);
    assert_eq!(lab.state().outputs["o"].value, Value::string("a"));
    assert_eq!(configure("false").plan().changes[0].reason, Some(Reason::DeleteBecauseEnabledFalse));
    assert_eq!(lab.apply().ok().counts(), [0, 0, 0, 1]);
    assert_eq!(lab.state().outputs["o"].value, Value::string("off"));
    lab.apply_with(flags("-refresh-only")).ok();
    lab.configure(&(bucket("a", &[&enabled("false")]) + &output("o", "mem_bucket.a.id"))).apply().fails(&["null"]);
}

#[test]
fn a_module_does_the_same() {
    let lab = with_module(&call(&["count = 1"]));
    let configure = |on| lab.configure(&(call(&[&enabled(on)]) + &output("o", "try(module.m.id, module.m == null)")));
    assert_eq!(configure("true").apply().ok().counts(), [0; 4]);
    assert_eq!(configure("false").apply().ok().counts(), [0, 0, 0, 2]);
    assert_eq!(lab.state().outputs["o"].value, Value::bool(true));
}

#[test]
fn one_resource_may_follow_another_that_holds_a_secret() {
    let first =
        |on| bucket("a", &["secret = \"hunter22\"", &enabled(on)]) + &bucket("b", &[&enabled("mem_bucket.a != null")]);
    let lab = applied(&first("true"));
    assert_eq!(lab.ids().len(), 2);
    assert_eq!(lab.configure(&first("false")).apply().ok().counts(), [0, 0, 0, 2]);
}

#[test]
fn a_condition_that_is_not_known_yet_waits_and_one_that_is_no_boolean_is_refused() {
    let lab = Lab::new(&(bucket("a", &[]) + &bucket("b", &[&enabled("length(mem_bucket.a.arn) > 3")])));
    assert_eq!((lab.apply().ok().rounds, lab.ids().len()), (2, 2));
    for (condition, phrase) in [("null", "is null"), ("1", "is a number"), ("terraform.applying", "ephemeral")] {
        Lab::new(&bucket("a", &[&enabled(condition)])).apply().fails(&[phrase]);
    }
}

/// Each way in which a root shows whose it is: a file, and its text.
const SIGNS: [(&str, &str); 3] = [
    ("versions.tofu", ""),
    ("language.tf", "language {}"),
    (".terraform.lock.hcl", "provider \"registry.opentofu.org/hashicorp/mem\" {}"),
];

#[test]
fn a_count_added_to_a_module_keeps_its_objects_only_in_opentofus_root() {
    assert_eq!(with_module(&call(&[])).configure(&call(&["count = 1"])).plan().tally().destroyed, 2);
    for (name, text) in SIGNS {
        let lab = with_module(&call(&[]));
        assert_eq!(lab.write(name, text).configure(&call(&["count = 1"])).apply().ok().counts(), [0; 4]);
        assert!(lab.ids().contains_key("module.m[0].mem_bucket.a"));
        assert_eq!(lab.configure(&call(&[])).apply().ok().counts(), [0; 4]);
    }
}

#[test]
fn a_block_that_moves_something_out_of_the_module_comes_first() {
    let lab = with_module(&call(&[]));
    lab.write("m/main.tf", &bucket("a", &[])).write("versions.tofu", "");
    lab.configure(&(call(&["count = 1"]) + &bucket("b", &[]) + &moved("module.m.mem_bucket.b", "mem_bucket.b")));
    assert_eq!(lab.apply().ok().counts(), [0; 4]);
    assert_eq!(lab.ids().into_keys().collect::<Vec<_>>(), ["mem_bucket.b", "module.m[0].mem_bucket.a"]);
}

#[test]
fn a_removed_block_that_is_silent_forgets_only_in_opentofus_root() {
    let removed = block("removed", &["from = mem_bucket.a"]);
    assert_eq!(applied(&bucket("a", &[])).configure(&removed).plan().tally().destroyed, 1);
    for (name, text) in SIGNS {
        let lab = applied(&bucket("a", &[]));
        let tally = lab.write(name, text).configure(&removed).apply().ok().tally;
        assert_eq!((tally.destroyed, tally.forgotten), (0, 1), "{name}");
    }
    // Only the state is left to tell.
    let lab = applied(
        &("terraform {\nrequired_providers {\nmem = { source = \"registry.opentofu.org/hashicorp/mem\" }\n}\n}\n"
            .to_owned()
            + &bucket("a", &[])),
    );
    assert_eq!(lab.configure(&removed).plan().tally().forgotten, 1);
}
