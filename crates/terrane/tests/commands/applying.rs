use crate::Folder;

const WORD: &str = r#"
variable "word" { default = "plain" }
resource "terraform_data" "a" { input = var.word }
output "word" { value = terraform_data.a.output }
"#;

const LATE_COUNT: &str = r#"
resource "terraform_data" "size" { input = 1 }
resource "terraform_data" "node" { count = terraform_data.size.output }
"#;

#[test]
fn the_life_of_an_object() {
    insta::assert_snapshot!(Folder::new(WORD).transcript(&[
        ("plan -detailed-exitcode", ""),
        ("apply", "yes\n"),
        ("plan -detailed-exitcode", ""),
        ("refresh", ""),
        ("plan -var word=new -out 'my plan'", ""),
        ("apply 'my plan'", ""),
        ("apply 'my plan'", ""),
        ("destroy", "yes\n"),
    ]));
}

#[test]
fn only_yes_approves() {
    let folder = Folder::new(WORD);
    for answer in ["", "y\n", "no\n", "YES\n", "\nyes\n"] {
        assert_eq!(folder.answering("apply", answer).status, 1, "{answer:?}");
    }
    folder.run("apply -json", 1);
    assert_eq!(folder.run("output -json", 0).stdout.trim(), "{}");
    assert_eq!(folder.answering("apply", "yes\r\n").status, 0);
}

#[test]
fn each_round_is_approved_and_all_are_counted() {
    let declined = Folder::new(LATE_COUNT);
    assert!(declined.answering("apply", "yes\nno\n").stderr.contains("earlier rounds"));
    assert_eq!(declined.run("state list", 0).stdout, "terraform_data.size\n");

    let approved = Folder::new(LATE_COUNT).answering("apply", "yes\nyes\n");
    assert!(approved.stdout.contains("Resources: 2 added"), "{approved:?}");
}

#[test]
fn a_saved_plan_covers_one_round() {
    let folder = Folder::new(LATE_COUNT);
    folder.run("plan -out=saved", 0);
    assert!(folder.run("apply saved", 2).stdout.contains("terraform_data.node"));
}

#[test]
fn a_saved_plan_refuses_what_would_change_it() {
    let folder = Folder::new(WORD);
    folder.run("plan -var word=a -out=saved", 0);
    let refused =
        ["apply -var word=b saved", "apply -target=terraform_data.a saved", "apply -destroy saved", "destroy saved"];
    insta::assert_snapshot!(folder.transcript(&refused.map(|line| (line, ""))));
    folder.run("workspace new blue", 0);
    assert!(folder.run("apply saved", 1).stderr.contains("workspace `default`"));
    folder.run("workspace select default", 0);
    folder.write("terraform.tfvars", "word = \"ignored\"");
    folder.run("apply -var word=a saved", 0);
    assert_eq!(folder.run("output -raw word", 0).stdout, "a");
}

#[test]
fn a_failed_plan_takes_the_place_of_an_older_file() {
    let folder = Folder::new(WORD);
    folder.run("plan -out=saved", 0);
    folder.write("more.tf", "output \"wrong\" { value = tonumber(var.word) }");
    folder.run("plan -out=saved", 1);
    assert!(folder.run("apply saved", 1).stderr.contains("planning failed"));
}

#[test]
fn an_empty_folder_destroys_only_when_told_to() {
    let folder = Folder::new(WORD);
    folder.run("apply -auto-approve", 0);
    std::fs::remove_file(folder.root.path().join("main.tf")).unwrap();
    assert!(folder.run("apply -auto-approve", 1).stderr.contains("no configuration files"));
    assert!(folder.run("destroy -auto-approve", 0).stdout.contains("1 destroyed"));
}

#[test]
fn json_mode_prints_nothing_but_events() {
    let folder = Folder::new(LATE_COUNT);
    for (line, status) in [("plan -json -out=saved", 0), ("apply -json -auto-approve", 0), ("apply -json saved", 1)] {
        let run = folder.run(line, status);
        assert_eq!(run.stderr, "");
        for event in run.stdout.lines() {
            assert!(serde_json::from_str::<serde_json::Value>(event).unwrap()["type"].is_string());
        }
    }
}

#[test]
fn one_mistake_in_many_instances_is_reported_once() {
    let folder = Folder::new("resource \"terraform_data\" \"a\" {\n  count = 50\n  input = [][count.index]\n}\n");
    assert_eq!(folder.run("plan", 1).stderr.matches("Error:").count(), 1);
}

#[test]
fn import_asks_only_for_the_variables_it_needs_and_prunes_finished_blocks() {
    let folder = Folder::new(
        "variable \"n\" { type = number }\nvariable \"unused\" {}\nresource \"terraform_data\" \"a\" { count = var.n }\n",
    );
    folder.write("done.tf", "import {\n  to = terraform_data.a[0]\n  id = \"x\"\n}\n");
    insta::assert_snapshot!(folder.transcript(&[
        ("import -var n=1 -dry-run terraform_data.a[0] x", ""),
        ("import -var n=1 -prune", ""),
        ("import terraform_data.a[0] x", "1\n"),
        ("import -var n=1 -prune -dry-run", ""),
        ("import -var n=1 -prune", ""),
    ]));
    assert_eq!(folder.read("done.tf"), None);
}
