//! What is deferred, and what later rounds may and may not do.

use terrane_plan::DeferralReason;
use terrane_provider::memory::BUCKET;
use terrane_value::Value;

use crate::decisions::bucket;
use crate::harness::Lab;

const LATE_COUNT: &str = r#"
    resource "terraform_data" "size" { input = 2 }
    resource "mem_network" "node" { count = terraform_data.size.output }
"#;

#[test]
fn dependants_of_a_deferred_block_are_listed_with_it() {
    let lab = Lab::new(&format!("{LATE_COUNT}{}", bucket("user", "user", "size = length(mem_network.node)")));
    let deferred: Vec<_> = lab.plan().deferred.into_iter().map(|it| (it.address, it.reason)).collect();
    let expected =
        [("mem_bucket.user", DeferralReason::Dependency), ("mem_network.node", DeferralReason::UnknownInstances)];
    assert_eq!(deferred, expected.map(|(address, reason)| (address.to_owned(), reason)));
    let ran = lab.apply().ok();
    assert_eq!((ran.rounds, ran.counts()), (2, [0, 4, 0, 0]));
}

#[test]
fn what_changes_in_every_plan_changes_once_in_an_apply() {
    let lab = Lab::new(&format!("{LATE_COUNT}{}", bucket("restless", "restless", "kind = uuid()")));
    assert_eq!(lab.apply().ok().rounds, 2);
    assert_eq!(lab.writes().iter().filter(|write| write.ends_with("restless")).count(), 1);
}

#[test]
fn a_trigger_of_an_earlier_round_still_replaces() {
    let text = |size: u8| {
        let watching =
            LATE_COUNT.replace("output }", "output\nlifecycle { replace_triggered_by = [terraform_data.size] }\n}");
        watching.replace("{ count", "{\ncount").replace("input = 2", &format!("input = {size}"))
    };
    let lab = Lab::new(&text(1));
    lab.apply().ok();
    assert_eq!(lab.configure(&text(2)).apply().ok().counts(), [0, 2, 1, 1]);
}

#[test]
fn what_a_deferred_block_still_uses_is_not_deleted_before_it() {
    let node =
        |count: &str, parent: &str| format!("resource \"mem_network\" \"node\" {{\ncount = {count}\n{parent}\n}}\n");
    let lab = Lab::new(&(bucket("base", "base", "") + &node("1", "parent = mem_bucket.base.id")));
    lab.apply().ok();
    lab.configure(&(node("terraform_data.size.output", "") + "resource \"terraform_data\" \"size\" { input = 0 }"));
    lab.cloud.clear_calls();
    lab.apply().ok();
    assert_eq!(lab.writes(), ["Delete net-2", "Delete base"]);
}

#[test]
fn an_unknown_that_no_resource_settles_defers_no_provider() {
    let lab =
        Lab::new(&("provider \"mem\" { region = substr(timestamp(), 0, 0) }\n".to_owned() + &bucket("a", "a", "")));
    assert!(lab.plan().deferred.is_empty());
}

#[test]
fn a_dependant_sees_what_an_adopted_object_kept() {
    let owned = bucket("a", "app", "size = 1\nlifecycle {\ntake_ownership = true\nignore_changes = [size]\n}");
    let lab = Lab::new(&(owned + &bucket("user", "user", "size = mem_bucket.a.size\ntier = mem_bucket.a.tier")));
    let plan = lab.plan();
    lab.cloud.add(BUCKET, [("name", "app".into()), ("size", Value::int(9)), ("tier", "gold".into())]);
    lab.apply_saved(plan, false).ok();
    let user = lab.cloud.get(BUCKET, "user").unwrap();
    assert_eq!((user.attr("size"), user.attr("tier")), (Some(&Value::int(9)), Some(&"gold".into())));
}
