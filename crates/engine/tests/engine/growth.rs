//! Four times the instances may take about four times the work.

use std::sync::atomic::Ordering;

use terrane_plan::Options;
use terrane_provider::memory::{BUCKET, CallKind, NETWORK};
use terrane_value::Value;

use crate::harness::Lab;

const SMALL: usize = 25;

/// Evaluations, edges, calls to the provider and bytes written, over a first apply and one that changes everything.
fn costs(size: usize, prepare: impl Fn(&Lab, usize, &str) -> Options) -> [usize; 4] {
    let (lab, mut work) = (Lab::new(""), [0, 0]);
    for version in ["first", "second"] {
        let (options, engine) = (prepare(&lab, size, version), lab.engine());
        lab.apply_on(&engine, options).ok();
        work[0] += engine.work().evaluations.load(Ordering::Relaxed);
        work[1] += engine.work().edges.load(Ordering::Relaxed);
    }
    assert!(lab.ids().len() >= size);
    [work[0], work[1], lab.cloud.calls().len(), lab.disk.bytes_written() as usize]
}

#[track_caller]
fn assert_linear(prepare: impl Fn(&Lab, usize, &str) -> Options) {
    let (small, large) = (costs(SMALL, &prepare), costs(4 * SMALL, &prepare));
    let is_linear = small.iter().zip(large).all(|(small, large)| large * 10 <= small * 45);
    assert!(is_linear, "evaluations, edges, calls and bytes grew from {small:?} to {large:?}");
}

fn counted(label: &str, size: usize, arguments: &str) -> String {
    format!(
        "resource \"mem_bucket\" \"{label}\" {{\ncount = {size}\nname = \"{label}-${{count.index}}\"\n{arguments}\n}}\n"
    )
}

#[test]
fn pairs_and_splats() {
    for parent in ["mem_bucket.a[count.index].arn", "element(mem_bucket.a[*].arn, count.index)"] {
        assert_linear(|lab, size, version| {
            lab.configure(
                &(counted("a", size, &format!("kind = \"{version}\""))
                    + &counted("b", size, &format!("parent = {parent}"))),
            );
            Options::default()
        });
    }
}

#[test]
fn module_instances() {
    assert_linear(|lab, size, version| {
        let unit = r#"
            variable "kind" {}
            resource "mem_network" "a" { kind = var.kind }
            resource "mem_network" "b" { parent = mem_network.a.id }
            output "id" { value = mem_network.b.id }"#;
        let call = format!("module \"unit\" {{\nsource = \"./unit\"\ncount = {size}\nkind = \"{version}\"\n}}\n");
        lab.write("unit/main.tf", unit)
            .configure(&(call + &counted("c", size, "parent = module.unit[count.index].id")));
        Options::default()
    });
}

#[test]
fn module_instances_that_are_each_given_the_whole_map() {
    assert_linear(|lab, size, version| {
        let unit = r#"
            variable "all" { type = map(object({ kind = string })) }
            variable "key" {}
            resource "mem_network" "a" { kind = var.all[var.key].kind }"#;
        let all = format!("locals {{\nall = {{ for key in range({size}) : key => {{ kind = \"{version}\" }} }}\n}}\n");
        let call = "module \"unit\" {\nsource = \"./unit\"\nfor_each = local.all\nall = local.all\nkey = each.key\n}";
        lab.write("unit/main.tf", unit).configure(&(all + call));
        Options::default()
    });
}

#[test]
fn claims() {
    assert_linear(|lab, size, version| {
        (0..size)
            .step_by(2)
            .for_each(|index| _ = lab.cloud.add(BUCKET, [("name", Value::string(format!("{version}-{index}")))]));
        lab.configure(&counted(version, size, "lifecycle { take_ownership = true }"));
        Options::default()
    });
}

fn import_blocks(lab: &Lab, size: usize, version: &str, target: impl Fn(usize) -> String) -> String {
    let block = |index| {
        let id = lab.cloud.add(BUCKET, [("name", Value::string(format!("{version}-{index}")))]);
        format!("import {{\nto = {}\nid = \"{id}\"\n}}\n", target(index))
    };
    (0..size).map(block).collect()
}

#[test]
fn an_import_block_for_each_instance_of_a_resource() {
    assert_linear(|lab, size, version| {
        let imports = import_blocks(lab, size, version, |index| format!("mem_bucket.{version}[{index}]"));
        lab.configure(&(counted(version, size, "") + &imports));
        Options::default()
    });
}

#[test]
fn an_import_block_for_each_instance_of_a_module() {
    assert_linear(|lab, size, version| {
        let imports = import_blocks(lab, size, version, |index| format!("module.{version}[{index}].mem_bucket.it"));
        let arguments = format!("source = \"./unit\"\ncount = {size}\nname = \"{version}-${{count.index}}\"");
        lab.write("unit/main.tf", "variable \"name\" {}\nresource \"mem_bucket\" \"it\" { name = var.name }")
            .configure(&format!("module \"{version}\" {{\n{arguments}\n}}\n{imports}"));
        Options::default()
    });
}

#[test]
fn every_mistake_is_reported_and_only_the_first_are_compared_with_every_name() {
    let each = |text: fn(usize) -> String| (10..60).map(text).collect::<String>();
    let buckets = each(|index| format!("resource \"mem_bucket\" \"logs{index}\" {{ name = \"{index}\" }}\n"));
    for (declarations, mistakes) in [
        (buckets.clone(), each(|index| format!("output \"o{index}\" {{ value = mem_bucket.log{index} }}\n"))),
        (buckets, each(|index| format!("import {{\nto = mem_bucket.log{index}\nid = \"x\"\n}}\n"))),
        (counted("a", 5, ""), each(|index| format!("import {{\nto = mem_bucket.a[{index}]\nid = \"x\"\n}}\n"))),
    ] {
        let (_, ran) = Lab::new(&(declarations + &mistakes)).plan_with(Options::default());
        let helps: Vec<_> = ran.diagnostics.iter().filter_map(|error| error.help.as_ref()).collect();
        let suggested = helps.iter().filter(|help| help.starts_with("did you mean")).count();
        assert_eq!((helps.len(), suggested), (50, 20), "{}", ran.text());
    }
}

#[test]
fn claims_share_one_listing() {
    let lab = Lab::new("resource \"mem_network\" \"a\" {\ncount = 40\ntags = { number = count.index }\n}");
    for number in 0..40 {
        lab.cloud.add(NETWORK, [("tags", Value::object([("number", Value::int(number))]))]);
    }
    assert_eq!(lab.apply_with(Options { take_ownership: true, ..Options::default() }).ok().counts(), [40, 0, 0, 0]);
    assert_eq!(lab.cloud.calls().iter().filter(|call| call.kind == CallKind::List).count(), 1);
}
