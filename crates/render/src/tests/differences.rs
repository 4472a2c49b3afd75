use insta::assert_snapshot;
use terrane_plan::{Action, Change, Plan};
use terrane_value::Step;

use super::{change, printed, schemas};

/// The block of a change, without the plan around it.
fn block(change: Change) -> String {
    let text = printed(|printer| printer.plan(&Plan { changes: vec![change], ..Plan::default() }, &schemas()));
    text[text.find("  # ").unwrap()..text.find("\nPlan:").unwrap()].to_owned()
}

fn update(before: &str, after: &str) -> String {
    block(change("test_thing.a", Action::Update, before, after))
}

const EVERYTHING: &str = r#"{
    id = "i", text = "one\ntwo\n", size = 1.5, any = { a = null, "b c" = [true] }, list = ["a"], set = [], map = { k = "" },
    password = "hunter2", spec = { port = 1 }, specs = [{ port = 2, key = "hunter2" }], single = {},
    ordered = [{ port = 3 }, { port = 4 }], unordered = [{ note = "n" }], labelled = { x = { port = 5 } },
}"#;

#[test]
fn a_new_object() {
    assert_snapshot!(block(change("test_vault.a", Action::Create, "null", EVERYTHING)));
}

#[test]
fn a_destroyed_object() {
    assert_snapshot!(block(change("test_thing.a", Action::Delete, EVERYTHING, "null")));
}

#[test]
fn values_that_become_unknown() {
    let names = ["id", "text", "any", "list", "map", "tags", "password", "spec", "single", "ordered", "labelled"];
    let unknowns = names.map(|name| format!("{name} = unknown")).join(", ");
    assert_snapshot!(update(EVERYTHING, &format!("merge({EVERYTHING}, {{ {unknowns} }})")));
}

#[test]
fn collections_show_their_changes_and_count_the_rest() {
    assert_snapshot!(update(
        r#"{ id = "i", size = 1, list = split("", "abcdefg"), set = ["a", "b", "c"], map = { a = 1, b = 2, c = 3 },
            tags = { a = 1, b = 2 }, any = [{ a = 1, b = 2 }, "s"] }"#,
        r#"{ id = "i", size = 1, list = split("", "abcXYefg"), set = ["a", "b", "d"], map = { a = 2, b = 2, d = 3 },
            tags = { a = 1, b = 3 }, any = [{ a = 1, b = 3 }, "s", 0] }"#,
    ));
}

#[test]
fn nested_blocks_pair_by_position_content_or_label() {
    assert_snapshot!(update(
        r#"{ size = 1, ordered = [{ port = 1 }, { port = 2 }], unordered = [{ port = 1, note = "" }, { port = 2 }],
            labelled = { a = { port = 1 }, b = { port = 2 } }, specs = [{ port = 0 }, { port = 1, note = "n" }] }"#,
        r#"{ size = 1, ordered = [{ port = 1 }, { port = 3 }, {}], unordered = [{ port = 1 }, { port = 3 }],
            labelled = { b = { port = 3 } }, specs = [{ port = 0 }, { port = 1 }], single = { port = 1 } }"#,
    ));
}

#[test]
fn strings_differ_by_line_or_as_documents() {
    assert_snapshot!(update(
        r#"{ any = { lines = "a\nb\nc", ending = "a\nb\n", json = jsonencode({ a = 1, b = [1, 2], c = true }),
            spaced = "{\"a\": 1}", became = "plain", broken = "{a", kind = "s", escape = "a\n" } }"#,
        r#"{ any = { lines = "a\nB\nc\nd", ending = "a\r\nb\r\n", json = jsonencode({ a = null, b = [2], c = true }),
            spaced = "{\"a\":1}", became = "{}", broken = "{b", kind = ["s"], escape = "a\n\u001b[2J" } }"#,
    ));
}

#[test]
fn what_forces_a_replacement_is_marked() {
    let before = r#"{ id = "i", size = 1, text = "a\nb", list = ["a"], password = "a", ordered = [{ port = 1 }],
        unordered = [{ port = 1 }], any = sensitive({ a = 1 }) }"#;
    let after = r#"{ id = unknown, size = 2, text = "a\nc", list = ["b"], password = "b", ordered = [{ port = 2 }],
        unordered = [{ port = 2 }], any = sensitive({ a = 2 }) }"#;
    let mut replace_paths: Vec<_> =
        ["size", "text", "list", "password", "unordered"].map(|name| vec![Step::attr(name)].into()).into();
    replace_paths.push(vec![Step::attr("ordered"), Step::Index(0), Step::attr("port")].into());
    replace_paths.push(vec![Step::attr("any"), Step::attr("a")].into());
    assert_snapshot!(block(Change {
        replace_paths,
        ..change("test_thing.a", Action::DeleteThenCreate, before, after)
    }));
}

#[test]
fn secrets_are_hidden_wherever_they_stand() {
    let text = update(
        r#"{ text = "hunter2", size = sensitive(1), password = "hunter2", list = ["hunter2", "a"], set = [sensitive("hunter2")],
            any = [sensitive("hunter2")], map = { k = sensitive("hunter2") }, unordered = [{ note = sensitive("hunter2") }],
            ordered = [sensitive({ note = "hunter2" })], specs = [{ key = "hunter2" }], tags = { k = sensitive("hunter2") } }"#,
        r#"{ text = sensitive("hunter2"), size = 2, password = "hunter3", list = ["b", sensitive("hunter2"), "a"],
            any = unknown, map = {}, unordered = [{ note = "hunter3" }], single = sensitive({ note = "hunter2" }),
            specs = [{ key = "hunter3" }], tags = { k = sensitive("hunter2") } }"#,
    );
    assert!(!text.contains("hunter"), "{text}");
    assert_snapshot!(text);
}

#[test]
fn an_empty_string_and_a_null_differ_only_if_nothing_else_does() {
    assert!(!update(r#"{ text = "", size = 1 }"#, "{ size = 2 }").contains("text"));
    assert!(update(r#"{ id = sensitive(""), size = 1 }"#, "{ size = 2 }").contains("id   = (sensitive value)"));
    assert!(update(r#"{ text = "", size = 1 }"#, "{ size = 1 }").contains(r#"- text = "" -> null"#));
}
