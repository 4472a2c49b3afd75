//! `-exclude` keeps a run from some objects, and `*` names many at once.

use crate::harness::Lab;
use crate::transcript::{applied, block, bucket, flags, moved, output};

fn names(lab: &Lab) -> String {
    let mut names: Vec<_> = lab.ids().into_values().collect();
    names.sort();
    names.join(" ")
}

/// `top` needs `mid`, which needs `base`.
fn chain() -> String {
    let on = |name: &str, needed: &str| bucket(name, &[&format!("parent = mem_bucket.{needed}.arn")]);
    let outputs = output("top", "mem_bucket.top.id") + &output("apart", "mem_bucket.apart.id");
    bucket("base", &[]) + &on("mid", "base") + &on("top", "mid") + &bucket("apart", &[]) + &outputs
}

/// In each of two module instances, two buckets that need a first, whose ARN even decides how many they are.
fn modules() -> Lab {
    let call = block("module \"m\"", &["source = \"./m\"", "for_each = toset([\"x\", \"y\"])", "key = each.key"]);
    let lab = Lab::new(&(call + &bucket("apart", &[])));
    let first = block("resource \"mem_bucket\" \"a\"", &["name = var.key"]);
    let lines = ["count = min(2, length(mem_bucket.a.arn))", "name = \"${var.key}${count.index}\""];
    lab.write(
        "m/main.tf",
        &(block("variable \"key\"", &[]) + &first + &block("resource \"mem_bucket\" \"b\"", &lines)),
    );
    lab
}

#[test]
fn a_change_leaves_out_the_dependants_and_their_outputs() {
    let lab = Lab::new(&chain());
    lab.apply_with(flags("-exclude=mem_bucket.mid")).ok();
    assert_eq!(names(&lab), "apart base");
    assert_eq!(lab.state().outputs.into_keys().collect::<Vec<_>>(), ["apart"]);
}

#[test]
fn a_destroy_spares_what_the_excluded_object_needs() {
    for configuration in [chain(), String::new()] {
        let lab = applied(&chain());
        lab.configure(&configuration).apply_with(flags("-destroy -exclude=mem_bucket.mid")).ok();
        assert_eq!(names(&lab), "base mid");
    }
}

#[test]
fn an_excluded_object_is_not_read_nor_destroyed_when_its_block_goes() {
    let lab = applied(&(bucket("a", &[]) + &bucket("b", &[])));
    lab.configure("").cloud.clear_calls();
    lab.apply_with(flags("-exclude=mem_bucket.a")).ok();
    assert_eq!(names(&lab), "a");
    assert!(lab.cloud.calls().iter().all(|call| call.id != "a"));
}

#[test]
fn instances_of_a_module_are_told_apart() {
    for (options, made) in [
        ("-exclude=module.m", "apart"),
        ("-exclude=module.m[\"x\"]", "apart y y0 y1"),
        ("-exclude=module.m[\"x\"].mem_bucket.a", "apart y y0 y1"),
        ("-exclude=module.m[\"x\"].mem_bucket.b[1]", "apart x x0 y y0 y1"),
        ("-exclude=module.m.mem_bucket.b", "apart x y"),
        ("-exclude=module.m[*].mem_bucket.b[0]", "apart x x1 y y1"),
        ("-exclude=module.*[y*] -exclude=*.ap*", "x x0 x1"),
        ("-target=module.m[*].mem_bucket.a", "x y"),
        ("-target=module.*.*.b[1]", "x x1 y y1"),
    ] {
        let lab = modules();
        lab.apply_with(flags(options)).ok();
        assert_eq!(names(&lab), made, "{options}");
    }
    let lab = modules();
    lab.apply().ok();
    lab.apply_with(flags("-destroy -exclude=module.m[\"x\"].mem_bucket.b[1]")).ok();
    assert_eq!(names(&lab), "x x1");
}

#[test]
fn a_pattern_that_matches_nothing_stops_the_run() {
    let lab = modules();
    lab.apply().ok();
    for options in [
        "-target=mem_bucket.z*",
        "-target=module.m[z*]",
        "-destroy -exclude=module.m[z*]",
        "-exclude=*.b",
        r#"-destroy -exclude=module.m["a*"]"#,
    ] {
        lab.apply_with(flags(options)).fails(&[options.trim_start_matches("-destroy "), "matches nothing"]);
    }
    assert_eq!(lab.ids().len(), 7);
}

#[test]
fn half_a_move_cannot_be_excluded() {
    let lab = applied(&bucket("old", &[]));
    lab.configure(&(bucket("new", &[]) + &moved("mem_bucket.old", "mem_bucket.new")));
    lab.apply_with(flags("-exclude=mem_bucket.old")).fails(&["-exclude leaves out objects that have moved"]);
}
