//! A provider is asked all that it must be, and nothing twice.

use terrane_plan::Options;
use terrane_provider::memory::{BUCKET, CallKind, Fault};

use crate::harness::Lab;

const A_BUCKET: &str = r#"resource "mem_bucket" "a" { name = "a" }"#;

fn asked(lab: &Lab, kind: CallKind) -> Vec<String> {
    lab.cloud.calls().into_iter().filter(|call| call.kind == kind).map(|call| call.id).collect()
}

#[test]
fn settings_that_are_known_from_the_start_are_validated_once() {
    let lab = Lab::new(&format!("provider \"mem\" {{ region = \"north\" }}\n{A_BUCKET}"));
    lab.plan();
    assert_eq!(asked(&lab, CallKind::ValidateSettings), ["north"]);
}

#[test]
fn settings_are_validated_again_once_their_variables_are_known() {
    let settings = "variable \"region\" { default = \"nowhere\" }\nprovider \"mem\" { region = var.region }";
    let lab = Lab::new(&format!("{settings}\n{A_BUCKET}"));
    lab.cloud.hook(|call, _| {
        (call.kind == CallKind::ValidateSettings && call.id == "nowhere").then(|| Fault::Error("no such region".into()))
    });
    lab.plan_with(Options::default()).1.fails(&["no such region"]);
    assert_eq!(asked(&lab, CallKind::ValidateSettings), ["", "nowhere"]);
    assert!(asked(&lab, CallKind::Configure).is_empty());
}

#[test]
fn an_object_with_a_name_is_looked_up_once_though_its_type_had_a_create() {
    let lab = Lab::new(
        r#"
        resource "mem_network" "first" {}
        resource "mem_bucket" "made" {
          name = "made${substr(mem_network.first.id, 0, 0)}"
          lifecycle { take_ownership = true }
        }
        resource "mem_bucket" "found" {
          name = replace(mem_bucket.made.name, "made", "found")
          lifecycle { take_ownership = true }
        }"#,
    );
    lab.cloud.add(BUCKET, [("name", "found".into())]);
    assert_eq!(lab.apply().ok().counts(), [1, 2, 0, 0]);
    // The third is the probe for phantoms, which a type gets once.
    assert!(matches!(&asked(&lab, CallKind::Import)[..], [first, second, _] if first == "made" && second == "found"));
}

#[test]
fn the_private_data_of_a_plan_comes_back_when_it_is_planned_again() {
    let lab = Lab::new("resource \"mem_bucket\" \"a\" {\nname = \"a\"\nkind = \"lottery\"\n}");
    let plan = lab.plan();
    let drawn = plan.changes[0].after.attr("tier").cloned();
    assert_ne!(lab.plan().changes[0].after.attr("tier"), drawn.as_ref());
    lab.apply_saved(plan, false).ok();
    assert_eq!(lab.cloud.get(BUCKET, "a").unwrap().attr("tier"), drawn.as_ref());
}
