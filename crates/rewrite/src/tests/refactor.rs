use std::collections::BTreeMap;

use terrane_provider::memory::{CallKind, Cloud};
use terrane_state::Handover;

use super::Root;
use crate::refactor::{Other, Refactored, Taken, from_other, within};

fn block(address: &str, lines: &str) -> String {
    format!("resource \"mem_{}\" {{\n  {}\n}}\n", address.replace('.', "\" \""), lines.replace("; ", "\n  "))
}

/// The `from` and `to` of each block that it writes.
async fn refactor(root: &Root, code: &str) -> (Vec<String>, Refactored) {
    root.configure(code);
    let trials = root.trials().await;
    let (refactored, drafts) = within(&trials, "moved.tf", None).await.unwrap();
    trials.close().await;
    assert_eq!(root.cloud.writes(), []);
    root.save(&drafts);
    let lines = drafts.0.values().flat_map(|draft| draft.text.lines());
    let ends: Vec<_> = lines.filter_map(|line| Some(line.split_once(" = ")?.1)).collect();
    (ends.chunks(2).map(|ends| ends.join(" > ")).collect(), refactored)
}

async fn moves(before: &str, after: &str) -> Vec<String> {
    let root = Root::applied(before).await;
    let (blocks, refactored) = refactor(&root, after).await;
    assert_eq!(root.plan().await.tally(), refactored.plan.tally());
    blocks
}

#[tokio::test(flavor = "multi_thread")]
async fn twins_are_paired_only_by_equal_keys_in_the_only_two_blocks() {
    let twins = |name: &str| block(&format!("network.{name}"), "count = 12");
    assert_eq!(moves(&twins("a"), &twins("b")).await, ["mem_network.a > mem_network.b"]);
    assert_eq!(moves(&twins("a"), &(twins("b") + &twins("c"))).await, [""; 0]);
    assert_eq!(moves(&(twins("a") + &twins("b")), &twins("c")).await, [""; 0]);
    assert_eq!(
        moves(&block("network.a", "count = 2"), &block("network.a", r#"for_each = toset(["x", "y"])"#)).await,
        [""; 0]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_paired_on_the_strength_of_a_guess_above_it() {
    let child = |name: &str, parent: &str| {
        block(&format!("note.{name}"), &format!("name = \"n\"; parent = mem_network.{parent}.id"))
    };
    let before = block("network.a", "") + &child("old", "a");
    assert_eq!(moves(&before, &(block("network.b", "") + &block("network.c", "") + &child("new", "b"))).await, [""; 0]);
    assert_eq!(moves(&before, &(block("network.b", "") + &child("new", "b"))).await.len(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_update_needs_a_name_or_an_argument_that_cannot_change() {
    let networks = |name: &str, size| {
        block(&format!("network.{name}"), &format!("count = 2; kind = \"k${{count.index}}\"; size = {size}"))
    };
    assert_eq!(moves(&networks("a", 1), &networks("b", 2)).await, ["mem_network.a > mem_network.b"]);
    let sized = |name: &str, tier| block(&format!("network.{name}"), &format!("size = 7; tier = \"{tier}\""));
    assert_eq!(moves(&sized("a", "x"), &sized("b", "y")).await, [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pair_that_would_be_replaced_is_listed_with_the_argument() {
    let root = Root::applied(&block("bucket.a", r#"name = "logs"; kind = "x""#)).await;
    let (blocks, refactored) = refactor(&root, &block("bucket.b", r#"name = "logs"; kind = "y""#)).await;
    let left = &refactored.left[0];
    assert_eq!((blocks.len(), &*left.reason), (0, "it would be replaced, because of kind"));
    assert_eq!(left.candidates, ["mem_bucket.b".parse().unwrap()]);
}

#[tokio::test(flavor = "multi_thread")]
async fn one_block_serves_for_all_that_move_alike() {
    let module = "--- m/main.tf\nvariable \"name\" {}\n".to_owned()
        + &block("bucket.a", "name = var.name")
        + &block("note.a", "name = var.name");
    let call = |name: &str, lines: &str| format!("module \"{name}\" {{\n  source = \"./m\"\n  {lines}\n}}\n{module}");
    let each = "for_each = toset([\"x\", \"y\"])\n  name = each.key";
    assert_eq!(moves(&call("old", each), &call("new", each)).await, ["module.old > module.new"]);
    let counted = call("it", "count = 2\n  name = [\"y\", \"x\"][count.index]");
    assert_eq!(
        moves(&counted, &call("it", each)).await,
        [r#"module.it[0] > module.it["y"]"#, r#"module.it[1] > module.it["x"]"#]
    );
    assert_eq!(moves(&call("it", "name = \"x\""), &call("it", each)).await, [r#"module.it > module.it["x"]"#]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_provider_is_asked_a_fixed_number_of_times_for_each_object() {
    for lines in [r#"name = "b${count.index}"; size = 1"#, "size = 1"] {
        let code = |name: &str| {
            block(
                &format!("{}.{name}", if lines.contains("name") { "bucket" } else { "network" }),
                &format!("count = 200; {lines}"),
            )
        };
        let root = Root::applied(&code("a")).await;
        assert_eq!(refactor(&root, &code("b")).await.0.len(), 1);
        assert_eq!(root.calls(CallKind::Read), 200);
        assert!(root.calls(CallKind::Plan) <= 3 * 200 + 1, "{}", root.calls(CallKind::Plan));
    }
}

async fn take(new: &Root, old: &Root, declared: Option<bool>, unfinished: Option<&Handover>) -> Taken {
    let state = &old.state().await;
    let declared: &BTreeMap<_, _> = &state.instances().keys().map(|address| (address.clone(), declared)).collect();
    from_other(&new.trials().await, Other { state, declared, unfinished }).await.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn an_object_of_another_state_must_be_dropped_there_and_be_read_here() {
    let code = block("bucket.a", r#"name = "logs"; secret = "s""#);
    let old = Root::applied(&code).await;
    let new = Root::new(old.cloud.clone(), &code);
    for declared in [Some(true), None] {
        assert!(take(&new, &old, declared, None).await.refactored.pairs.is_empty());
    }
    let address = "mem_bucket.a".parse().unwrap();
    assert_eq!(take(&new, &old, Some(false), None).await.state.current(&address), old.state().await.current(&address));

    let namesake = Cloud::new();
    namesake.add("mem_network", []);
    namesake.add("mem_bucket", [("name", terrane_value::Value::string("logs"))]);
    let Refactored { pairs, left, .. } = take(&Root::new(namesake, &code), &old, Some(false), None).await.refactored;
    assert_eq!((pairs.len(), &*left[0].reason), (0, "this root's provider does not read the same object"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_move_that_was_cut_short_finds_its_object_under_any_address() {
    let old = Root::applied(&block("bucket.a", r#"name = "logs""#)).await;
    let new = Root::new(old.cloud.clone(), &block("bucket.renamed", r#"name = "logs""#));
    let state = take(&new, &old, Some(false), None).await.state;
    new.disk.storage().open(None).await.unwrap().0.replace(state).await.unwrap();
    assert!(take(&new, &old, Some(false), None).await.refactored.pairs.is_empty());
    let moves = vec![("mem_bucket.a".parse().unwrap(), "mem_bucket.b".parse().unwrap())];
    let taken = take(&new, &old, Some(false), Some(&Handover { destination: String::new(), moves })).await;
    assert_eq!(taken.refactored.pairs[0].to.to_string(), "mem_bucket.renamed");
}

#[tokio::test(flavor = "multi_thread")]
async fn ignore_changes_does_not_make_two_names_one() {
    for (ignored, name, count) in [("[name]", "scratch", 0), ("all", "scratch", 0), ("all", "audit", 1)] {
        let new = block("bucket.b", &format!("name = \"{name}\"; lifecycle {{ ignore_changes = {ignored} }}"));
        assert_eq!(moves(&block("bucket.a", r#"name = "audit""#), &new).await.len(), count);
    }
}
