//! Provider blocks with `for_each`. The same name in two regions is two objects.

use terrane_provider::memory::BUCKET;
use terrane_state::State;

use crate::harness::Lab;
use crate::transcript::{applied, block, bucket, flags};

fn providers(keys: &str) -> String {
    block("provider \"mem\"", &["alias = \"in\"", &format!("for_each = toset({keys})"), "region = each.key"])
}

fn logs(keys: &str, provider: &str) -> String {
    bucket("logs", &[&format!("for_each = toset({keys})"), &format!("provider = {provider}")])
}

fn regions(lab: &Lab) -> Vec<&'static str> {
    ["east", "home", "west"]
        .into_iter()
        .filter(|region| lab.cloud.region(region).get(BUCKET, "logs").is_some())
        .collect()
}

const BOTH: &str = r#"["east", "west"]"#;
const EAST: &str = r#"["east"]"#;

fn in_both() -> Lab {
    applied(&(providers(BOTH) + &logs(BOTH, "mem.in[each.key]")))
}

#[test]
fn each_object_is_made_and_destroyed_through_its_own_instance() {
    let lab = in_both();
    assert_eq!(regions(&lab), ["east", "west"]);
    assert!(!lab.plan().has_changes());
    lab.configure(&(providers(BOTH) + &logs(EAST, "mem.in[each.key]"))).apply().ok();
    assert_eq!(regions(&lab), ["east"]);
    lab.configure(&providers(BOTH)).apply().ok();
    assert_eq!(regions(&lab), [""; 0]);
}

#[test]
fn the_state_names_the_instance_beside_each_object() {
    let stored = in_both().state().encode();
    let text = String::from_utf8_lossy(&stored);
    assert_eq!(text.matches("\"provider\":").count(), 2);
    assert!(text.contains(r#"mem\"].in[\"east\"]""#) && text.contains(r#"mem\"].in[\"west\"]""#), "{text}");
    assert_eq!(State::decode(&stored).unwrap().encode(), stored);
}

#[test]
fn an_instance_that_still_has_objects_cannot_be_taken_out() {
    let lab = in_both();
    lab.configure(&(providers(EAST) + &logs(EAST, "mem.in[each.key]")));
    for options in ["", "-destroy", "-refresh-only"] {
        lab.apply_with(flags(options)).fails(&[r#"in["west"] is gone"#]);
    }
    assert_eq!(regions(&lab), ["east", "west"]);
}

#[test]
fn a_dropped_object_is_never_looked_for_through_the_new_provider_of_its_block() {
    let lab = in_both();
    lab.cloud.add(BUCKET, [("name", "logs".into())]);
    let east = block("provider \"mem\"", &["alias = \"east\"", "region = \"east\""]);
    lab.configure(&(providers(BOTH) + &east + &logs(EAST, "mem.east")));
    // Its sibling goes first, and must not take it along to the new provider.
    lab.apply_with(flags("-target=mem_bucket.logs[\"east\"]")).ok();
    assert_eq!(lab.apply().ok().counts(), [0, 0, 0, 1]);
    assert_eq!(regions(&lab), ["east", "home"]);
}

#[test]
fn a_call_chooses_the_instance_for_all_within_it() {
    let call = |keys: &str| {
        let lines =
            ["source = \"./m\"", &format!("for_each = toset({keys})"), "providers = { mem = mem.in[each.key] }"];
        providers(BOTH) + &block("module \"m\"", &lines)
    };
    let lab = Lab::new(&call(BOTH));
    lab.write("m/main.tf", &block("module \"inner\"", &["source = \"./inner\""]));
    lab.write("m/inner/main.tf", &bucket("logs", &[])).apply().ok();
    assert_eq!(regions(&lab), ["east", "west"]);
    lab.configure(&call(EAST)).apply().ok();
    assert_eq!(regions(&lab), ["east"]);
    lab.apply_with(flags("-destroy")).ok();
    assert_eq!(regions(&lab), [""; 0]);
}

#[test]
fn adoption_takes_the_namesake_of_each_region_and_no_other() {
    let configuration = providers(BOTH) + &logs(BOTH, "mem.in[each.key]");
    for (options, counts) in [("-take-ownership", [1, 1, 0, 0]), ("-take-ownership -import-only", [1, 0, 0, 0])] {
        let lab = Lab::new(&configuration);
        for region in ["home", "west"] {
            lab.cloud.region(region).add(BUCKET, [("name", "logs".into())]);
        }
        assert_eq!(lab.apply_with(flags(options)).ok().counts(), counts);
        assert!(lab.ids().contains_key("mem_bucket.logs[\"west\"]"));
    }
    let lab = Lab::new(&configuration);
    lab.cloud.region("west").add(BUCKET, [("name", "logs".into())]);
    assert!(lab.import("mem_bucket.logs[\"east\"]", "logs").failed());
    lab.import("mem_bucket.logs[\"west\"]", "logs").ok();
}

#[test]
fn a_key_that_is_not_known_yet_waits_for_the_next_round() {
    let key = block("resource \"terraform_data\" \"key\"", &["input = \"west\""]);
    let lab = Lab::new(&(providers(BOTH) + &key + &bucket("logs", &["provider = mem.in[terraform_data.key.output]"])));
    assert_eq!(lab.apply().ok().rounds, 2);
    assert_eq!(regions(&lab), ["west"]);
}

#[test]
fn a_reference_must_choose_an_instance_that_exists() {
    for (provider, phrase) in [
        ("mem.in[\"north\"]", "no instance \"north\""),
        ("mem.in[null]", "no key of a provider instance"),
        ("mem.in[sensitive(\"east\")]", "no key of a provider instance"),
        ("mem.in[each.key]", "`each` has no meaning here"),
        ("mem.in", "needs a key"),
    ] {
        let mut lab = Lab::new(&(providers(BOTH) + &bucket("logs", &[&format!("provider = {provider}")])));
        lab.may_be_faulty = true;
        lab.apply().fails(&[phrase]);
        assert!(lab.writes().is_empty());
    }
}
