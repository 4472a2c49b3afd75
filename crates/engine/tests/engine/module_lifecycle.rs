//! `prevent_destroy` and `ignore_changes` of a module call, and `prevent_destroy` as an expression.

use terrane_provider::memory::BUCKET;
use terrane_value::Value;

use crate::harness::Lab;
use crate::transcript::{block, bucket, flags};

fn call(lines: &[&str]) -> String {
    block("module \"m\"", &[&["source = \"./m\""], lines].concat())
}

/// The module has `a`, and calls another that has `b`.
fn nested(configuration: &str) -> Lab {
    let lab = Lab::new(configuration);
    lab.write("m/main.tf", &(bucket("a", &["size = 1"]) + &block("module \"inner\"", &["source = \"./inner\""])));
    lab.write("m/inner/main.tf", &bucket("b", &["size = 1", "lifecycle { prevent_destroy = false }"])).apply().ok();
    lab
}

#[test]
fn a_call_protects_all_within_it_for_as_long_as_it_says_so() {
    let guard = "lifecycle { prevent_destroy = true }";
    let lab = nested(&(call(&[guard]) + &bucket("apart", &[])));
    let both = ["destroy module.m.mem_bucket.a", "destroy module.m.module.inner.mem_bucket.b"];
    lab.apply_with(flags("-destroy")).fails(&both);
    lab.apply_with(flags("-replace=module.m.mem_bucket.a")).fails(&both[..1]);
    lab.apply_with(flags("-destroy -exclude=module.m")).ok();
    lab.configure(&call(&[guard, "count = 0"])).apply().fails(&both);
    // A new version of the module drops its resources.
    lab.configure(&call(&[guard])).write("m/main.tf", "").apply().fails(&both);
    assert_eq!(lab.configure(&call(&[])).apply().ok().counts(), [0, 0, 0, 2]);
}

#[test]
fn an_expression_is_judged_for_each_module_instance_even_one_that_is_gone() {
    let named = |lines: &[&str]| block("resource \"mem_bucket\" \"a\"", &[&["name = var.key"], lines].concat());
    let guard = |name| format!("lifecycle {{ prevent_destroy = {name} == \"live\" }}");
    for (in_call, in_resource) in [(guard("each.key"), String::new()), (String::new(), guard("var.key"))] {
        let calls = |keys: &str| call(&[&format!("for_each = toset({keys})"), "key = each.key", &in_call]);
        let lab = Lab::new(&calls(r#"["live", "test"]"#));
        lab.write("m/main.tf", &(block("variable \"key\"", &[]) + &named(&[&in_resource]))).apply().ok();
        lab.apply_with(flags("-destroy")).fails(&["destroy module.m[\"live\"]"]);
        lab.configure(&calls(r#"["test"]"#)).apply().fails(&["destroy module.m[\"live\"]"]);
        assert_eq!(lab.configure(&calls(r#"["live"]"#)).apply().ok().counts(), [0, 0, 0, 1]);
    }
}

#[test]
fn what_cannot_be_worked_out_protects() {
    let lab = Lab::new(&call(&["count = 1"]));
    let guarded = bucket("b", &["lifecycle { prevent_destroy = mem_bucket.a.name == \"z\" }"]);
    lab.write("m/main.tf", &(bucket("a", &[]) + &guarded)).apply().ok();
    lab.configure(&call(&["count = 0"])).apply().fails(&["`prevent_destroy` is not known"]);
    assert_eq!(lab.configure(&call(&["count = 1"])).apply_with(flags("-destroy")).ok().counts(), [0, 0, 0, 2]);
}

#[test]
fn a_call_ignores_changes_to_what_it_names_and_no_more() {
    for (ignored, updates) in [
        ("[]", 2),
        ("[mem_bucket.a.tags]", 2),
        ("[mem_bucket.a.size]", 1),
        ("[mem_bucket.a]", 1),
        ("[mem_bucket.a.size, module.inner.mem_bucket.b.size]", 0),
        ("all", 0),
    ] {
        let lab = nested(&call(&[&format!("lifecycle {{ ignore_changes = {ignored} }}")]));
        ["a", "b"].iter().for_each(|name| lab.cloud.set(BUCKET, name, "size", Value::int(5)));
        assert_eq!(lab.apply().ok().counts(), [0, 0, updates, 0], "{ignored}");
    }
}

#[test]
fn an_entry_that_names_nothing_is_refused() {
    let mut lab = nested(&call(&[]));
    lab.may_be_faulty = true;
    for (entry, phrase) in [
        ("mem_bucket.b.size", "has no resource `mem_bucket.b`"),
        ("mem_bucket.a.sise", "did you mean `size`"),
        ("mem_bucket.a[0].size", "without keys"),
        ("module.inner", "invalid entry"),
        ("size", "invalid entry"),
    ] {
        lab.configure(&call(&[&format!("lifecycle {{ ignore_changes = [{entry}] }}")])).apply().fails(&[phrase]);
    }
}
