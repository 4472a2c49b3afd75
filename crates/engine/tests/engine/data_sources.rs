//! When a data source is read, and what the state keeps of it.

use insta::assert_snapshot;
use terrane_plan::Action;
use terrane_plan::order::{Part, order_of};
use terrane_provider::memory::{BUCKET, CallKind};
use terrane_value::Value;

use crate::harness::Lab;
use crate::transcript::{applied, block, bucket, flags, output};

fn data(name: &str, more: &str) -> String {
    block("data \"mem_bucket\" \"it\"", &[&format!("name = {name}"), more])
}

fn reads(lab: &Lab) -> usize {
    lab.cloud.calls().iter().filter(|call| call.kind == CallKind::ReadData).count()
}

#[test]
fn what_the_plan_has_read_is_not_read_again_by_its_apply() {
    let lab = Lab::new(&(data("\"theirs\"", "") + &bucket("a", &["size = data.mem_bucket.it.size"])));
    lab.cloud.add(BUCKET, [("name", "theirs".into()), ("size", Value::int(3))]);
    assert_snapshot!(lab.transcript().apply("").state_list().text());
    assert_eq!(reads(&lab), 1);
}

#[test]
fn an_unknown_argument_puts_the_read_off() {
    let size = output("size", "data.mem_bucket.it.size");
    let lab = Lab::new(&(bucket("a", &["size = 3"]) + &data("mem_bucket.a.id", "") + &size));
    assert_snapshot!(lab.transcript().apply("").output().text());
}

#[test]
fn so_does_a_dependency_that_is_about_to_change() {
    let rest = data("\"a\"", "depends_on = [mem_bucket.a]") + &output("size", "data.mem_bucket.it.size");
    let lab = applied(&(bucket("a", &["size = 3"]) + &rest));
    lab.configure(&(bucket("a", &["size = 4"]) + &rest));
    assert_snapshot!(lab.transcript().apply("").output().plan("").text());
}

#[test]
fn so_does_a_module_that_only_loses_a_block_or_an_instance_and_the_read_comes_after_the_delete() {
    let call = |name: &str, count: usize| {
        block(&format!("module \"{name}\""), &["source = \"./unit\"", &format!("count = {count}")])
    };
    let network = |name: &str| block(&format!("resource \"mem_network\" \"{name}\""), &[]);
    for (awaited, count, has_second, waits) in [("a", 1, true, true), ("b", 2, false, true), ("b", 1, true, false)] {
        let root =
            |count| call("a", count) + &call("b", 1) + &data("\"theirs\"", &format!("depends_on = [module.{awaited}]"));
        let lab = Lab::new(&root(2));
        lab.cloud.add(BUCKET, [("name", "theirs".into())]);
        lab.write("unit/main.tf", &network("first")).write("unit/second.tf", &network("second")).apply().ok();
        lab.configure(&root(count))
            .write("unit/second.tf", &if has_second { network("second") } else { String::new() });
        let before = reads(&lab);
        let plan = lab.plan();
        assert_eq!(reads(&lab) == before, waits, "{awaited} {count}");
        let order = order_of(&plan, &str::to_owned).unwrap();
        let is_read =
            |&next: &usize| order.operations.get(next).is_some_and(|it| plan.changes[it.change].action == Action::Read);
        let leads_to_read = |node: usize| {
            let mut pending = vec![node];
            std::iter::from_fn(|| pending.pop().inspect(|&node| pending.extend(&order.successors[node])))
                .any(|it| is_read(&it))
        };
        for (node, operation) in order.operations.iter().enumerate().filter(|(_, it)| it.part == Part::Removal) {
            let address = plan.changes[operation.change].address.to_string();
            assert!(leads_to_read(node) || !address.starts_with(&format!("module.{awaited}")), "{address}");
        }
    }
}

#[test]
fn it_is_read_although_objects_are_not_refreshed() {
    let lab = Lab::new(&(data("\"theirs\"", "") + &output("size", "data.mem_bucket.it.size")));
    lab.cloud.add(BUCKET, [("name", "theirs".into()), ("size", Value::int(3))]);
    lab.apply().ok();
    lab.cloud.set(BUCKET, "theirs", "size", Value::int(4));
    assert_snapshot!(lab.transcript().plan("-refresh=false").text());
}

#[test]
fn a_failed_read_stops_the_plan_unless_it_is_in_a_check() {
    let lab = Lab::new(&data("\"absent\"", ""));
    assert_snapshot!("a_failed_read", lab.transcript().plan("").text());
    let assertion = block("assert", &["condition = data.mem_bucket.it.size > 0", "error_message = \"Empty.\""]);
    lab.configure(&block("check \"there\"", &[&data("\"absent\"", ""), &assertion]));
    assert_snapshot!("a_failed_read_in_a_check", lab.transcript().apply("").text());
}

#[test]
fn it_leaves_the_state_with_its_block_or_a_destroy_and_its_object_stays() {
    for (configuration, options) in [(String::new(), ""), (data("\"theirs\"", ""), "-destroy")] {
        let lab = Lab::new(&data("\"theirs\"", ""));
        lab.cloud.add(BUCKET, [("name", "theirs".into())]);
        lab.apply().ok();
        assert_eq!(lab.state().instances().len(), 1);
        lab.configure(&configuration).apply_with(flags(options)).ok();
        assert!(lab.state().instances().is_empty() && lab.writes().is_empty());
    }
}
