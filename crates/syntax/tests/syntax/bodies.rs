use terrane_syntax::{Body, BodySchema, Content};

use crate::{json, native, rendered, sound_body, tree};

const SCHEMA: BodySchema = BodySchema {
    required: &["name"],
    optional: &["size"],
    blocks: &[("rule", &[]), ("dynamic", &["type"]), ("resource", &["type", "name"])],
};

fn outline(content: &Content) -> Vec<String> {
    let attributes =
        content.attributes.iter().map(|attribute| format!("{} = {}", attribute.name, tree(&attribute.expr)));
    let blocks = content
        .blocks
        .iter()
        .map(|block| format!("{} {:?} with {}", block.kind, block.labels, block.body.attributes().0.len()));
    attributes.chain(blocks).collect()
}

fn sound_outline(body: &Body) -> Vec<String> {
    let (content, diagnostics) = body.content(&SCHEMA);
    assert_eq!(rendered(&diagnostics), "");
    outline(&content)
}

#[test]
fn both_syntaxes_and_every_way_of_saving_a_file_give_the_same_content() {
    let text =
        "name = \"a-${b}\" # c\nrule {}\nrule { x = 1 }\nresource t \"m\" {\n}\nresource \"t\" n {\n  x = 1\n}\n";
    let as_json = r#"[{"//": "c", "name": "a-${b}"}, {"rule": [{}, {"x": 1}], "resource": {"t": [{"m": {"//": 1}}, {"n": {"x": 1}}]}}]"#;
    let expected = [
        r#"name = (concat "a-" b)"#,
        "rule [] with 0",
        "rule [] with 1",
        r#"resource ["t", "m"] with 0"#,
        r#"resource ["t", "n"] with 1"#,
    ];
    for file in [
        native(text),
        native(&text.replace('\n', "\r\n")),
        native(&format!("\u{feff}{}", text.trim_end().replace(' ', "\t"))),
        json(as_json),
        json(&format!("\u{feff}{as_json}\r\n")),
    ] {
        assert_eq!(sound_outline(&sound_body(&file)), expected);
    }
}

#[test]
fn what_a_schema_lacks_is_refused_with_a_way_out() {
    let text = "nmae = 1\nrule = 2\nsize {}\nresource \"t\" {}\nrule \"extra\" {}\n";
    let as_json = r#"{"name": 1, "name": 2, "siez": 1, "resource": {"t": {}}, "rule": 3}"#;
    let texts = [native(text), json(as_json)].map(|file| rendered(&sound_body(&file).content(&SCHEMA).1));
    insta::assert_snapshot!(texts.join("\n\n"));
}

#[test]
fn partial_content_leaves_the_rest() {
    let schema = BodySchema { optional: &["count"], ..BodySchema::default() };
    for file in [native("count = 1\nname = 2\n"), json(r#"{"count": 1, "name": 2}"#)] {
        let (content, rest, _) = sound_body(&file).partial_content(&schema);
        assert_eq!((outline(&content), sound_outline(&rest)), (vec!["count = 1".into()], vec!["name = 2".into()]));
    }
}

#[test]
fn an_override_replaces_arguments_by_name_and_blocks_by_type() {
    let base = sound_body(&native("name = 1\nsize = 1\nrule {}\ndynamic \"rule\" {}\ndynamic \"other\" {}\n"));
    let merged = base.overridden_by(&sound_body(&json(r#"{"size": 2, "rule": {"x": 1}}"#)));
    assert_eq!(sound_outline(&merged), ["name = 1", "size = 2", r#"dynamic ["other"] with 0"#, "rule [] with 1"]);
}

#[test]
fn a_json_string_is_what_its_reader_asks_for() {
    let text = r#"{"a": "x.y[\"k\"]", "b": "list(string)", "c": ["${no"], "d": "\ud83d\ude00\n${var.here}"}"#;
    let (attributes, _) = sound_body(&json(text)).attributes();
    let [a, b, c, d] = [0, 1, 2, 3].map(|index| &attributes[index].expr);
    assert_eq!(a.as_traversal().unwrap().span().text(), r#"x.y[\"k\"]"#);
    assert_eq!(tree(&b.to_native().unwrap()), "(list string)");
    assert_eq!(tree(&c.without_json_templates()), r#"(tuple "${no")"#);
    assert_eq!(d.traversals()[0].span().text(), "var.here");
}
