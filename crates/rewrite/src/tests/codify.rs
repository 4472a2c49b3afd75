use std::path::Path;

use terrane_provider::memory::{BUCKET, CallKind, NETWORK};
use terrane_value::{Type, Value};

use super::Root;
use crate::codify::{Codified, Obstacle, Request, codify};

async fn run(root: &Root) -> Codified {
    let request = Request {
        addresses: &[],
        folder: root.folder.path(),
        data_dir: Path::new(".terraform"),
        may_edit_outside: false,
    };
    let trials = root.trials().await;
    let codified = codify(&trials, &request).await.unwrap();
    trials.close().await;
    assert_eq!(root.cloud.writes(), []);
    codified
}

fn bucket(lines: &str) -> String {
    format!("resource \"mem_bucket\" \"a\" {{\n  name = \"a\"\n{lines}}}\n")
}

fn tags(entries: &[(&str, &str)]) -> Value {
    Value::map(Type::String, entries.iter().map(|(key, text)| (*key, Value::string(*text))))
}

/// `«old→new»` marks what is to change in the files. Each case runs with both kinds of line end.
async fn edits(marked: &str, attribute: &str, value: Value) {
    let side = |which: usize| {
        let parts = marked.split(['«', '»']).enumerate();
        parts.map(|(at, part)| if at % 2 == 0 { part } else { part.split('→').nth(which).unwrap() }).collect::<String>()
    };
    for ending in ["\n", "\r\n"].into_iter().take(if marked.contains("<<") { 1 } else { 2 }) {
        let [before, after] = [0, 1].map(|which| side(which).replace('\n', ending));
        let root = Root::applied(&before).await;
        root.cloud.set(BUCKET, "a", attribute, value.clone());
        let codified = run(&root).await;
        let edited = codified
            .drafts
            .0
            .values()
            .fold(before, |text, draft| text.replace(draft.original.as_ref().unwrap(), &draft.text));
        assert_eq!(edited, after, "left: {:?}", codified.left.iter().map(|left| &left.obstacle).collect::<Vec<_>>());
        root.save(&codified.drafts);
        assert_eq!(root.plan().await.tally(), Default::default(), "{after}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_number_is_edited_where_it_comes_from() {
    let module = "--- m/main.tf\nvariable \"size\" { default = 1 }\n".to_owned() + &bucket("  size = var.size\n");
    for marked in [
        bucket("  size = «1→2» # agreed\n"),
        "\u{feff}".to_owned() + bucket("\tsize = \"«1→2»\"\n").trim_end(),
        bucket("«→  size = 2\n»"),
        "locals { sizes = { a = [0, «1→2»] } }\n".to_owned() + &bucket("  size = local.sizes[\"a\"][1]\n"),
        "locals { sizes = { b = 5«→, a = 2» } }\n".to_owned() + &bucket("  size = lookup(local.sizes, \"a\", 1)\n"),
        "variable \"big\" { default = false }\n".to_owned() + &bucket("  size = var.big ? 9 : «1→2»\n"),
        "locals {\n  all = [{ name = \"a\", size = «1→2» }, { name = \"b\", size = 1 }]\n}\nresource \"mem_bucket\" \"all\" {\n  for_each = { for it in local.all : it.name => it }\n  name = each.key\n  size = each.value.size\n}\n".to_owned(),
        format!("module \"m\" {{\n  source = \"./m\"\n«→  size   = 2\n»}}\n{module}"),
        "--- main.tf.json\n{\"resource\": {\"mem_bucket\": {\"a\": {\"name\": \"a\", \"size\": «1→2»}}}}".to_owned(),
    ] {
        edits(&marked, "size", Value::int(2)).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn one_key_of_a_map_is_changed_added_or_removed() {
    for lines in [
        "  tags = { a = \"1\", b = \"«1→2»\" }\n",
        "  tags = { a = \"1\"«→, b = \"2\"» }\n",
        "  tags = {\n    a = \"1\" # why\n«    c = \"3\"\n→»    b = \"2\"\n  }\n",
        "  tags = {\n    a = \"1\",\n«→    b = \"2\",\n»  }\n",
        "  tags = {\n    a = \"1\"\n    «c = \"3\"\n    →»/* keep */ b = \"2\"\n  }\n",
        "  tags = merge({ a = \"1\", b = \"0\" }, { b = \"«1→2»\" })\n",
        "  tags = merge({ a = \"1\"«, c = \"0\"→» }, { b = \"2\"«, c = \"1\"→» })\n",
    ] {
        edits(&bucket(lines), "tags", tags(&[("a", "1"), ("b", "2")])).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn text_keeps_its_interpolations_and_stays_text() {
    let local = "locals { env = \"prod\" }\n";
    for (lines, text) in [
        ("  tier = \"${local.env}-«old→new»\"\n", "prod-new"),
        ("  tier = \"«old→$${x} \\\"q\\\"»\"\n", "${x} \"q\""),
        ("  tier = <<-END\n    in ${local.env}\n    «old→new»\n  END\n", "in prod\nnew\n"),
        ("  tier = jsonencode({ env = local.env, list = [\"a\"«→, \"b\"»] })\n", r#"{"env":"prod","list":["a","b"]}"#),
    ] {
        edits(&(local.to_owned() + &bucket(lines)), "tier", Value::string(text)).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn another_objects_id_becomes_a_reference() {
    // The order fixes the network's id.
    let bucket = bucket("  tier = \"old\"\n  depends_on = [mem_network.n]\n");
    let root = Root::applied(&(bucket + "resource \"mem_network\" \"n\" {}\n")).await;
    root.cloud.set(BUCKET, "a", "tier", root.cloud.get(NETWORK, "net-1").unwrap().attr("arn").unwrap().clone());
    assert!(run(&root).await.drafts.0["main.tf"].text.contains("  tier = mem_network.n.arn\n"));
}

#[tokio::test(flavor = "multi_thread")]
async fn what_cannot_be_edited_is_left_with_its_reason() {
    let other = "resource \"mem_bucket\" \"b\" {\n  name = \"b\"\n  size = local.size\n}\nlocals { size = 1 }\n";
    for (lines, obstacle) in [
        ("  size = local.size\n", Obstacle::Shared("mem_bucket.b".parse().unwrap())),
        ("  size = local.size * 1\n", Obstacle::Computed),
        ("  size = mem_bucket.b.size\n", Obstacle::OtherResource("mem_bucket.b.size".into())),
        ("  size = sensitive(1)\n", Obstacle::Sensitive),
    ] {
        let root = Root::applied(&(bucket(lines) + other)).await;
        root.cloud.set(BUCKET, "a", "size", Value::int(2));
        let codified = run(&root).await;
        assert!(codified.drafts.0.is_empty());
        assert_eq!(codified.left.into_iter().map(|left| left.obstacle).collect::<Vec<_>>(), [obstacle]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_object_is_read_once_and_only_the_edited_are_planned_again() {
    let block = |index| format!("resource \"mem_bucket\" \"b{index}\" {{\n  name = \"b{index}\"\n  size = 1\n}}\n");
    let root = Root::applied(&(0..100).map(block).collect::<String>()).await;
    (0..10).for_each(|index| root.cloud.set(BUCKET, &format!("b{index}"), "size", Value::int(2)));
    assert_eq!(run(&root).await.edits.len(), 10);
    assert_eq!(root.calls(CallKind::Read), 100);
    assert!(root.calls(CallKind::Plan) <= 120);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_secret_that_the_cloud_repeats_elsewhere_is_not_written() {
    let root =
        Root::applied(&(bucket("  tags = {}\n") + "resource \"mem_network\" \"n\" { secret = \"Hunter\\\"2\" }\n"))
            .await;
    root.cloud.set(BUCKET, "a", "tags", tags(&[("copy", "Hunter\"2")]));
    let codified = run(&root).await;
    assert!(codified.drafts.0.is_empty() && codified.left[0].found.is_none());
    assert_eq!(codified.left[0].obstacle, Obstacle::Sensitive);
}
