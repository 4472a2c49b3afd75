use crate::Folder;

#[test]
fn later_sources_win() {
    let names = ["a", "b", "c", "d", "e", "f"];
    let declarations = names.map(|name| format!("variable \"{name}\" {{}}\n")).concat();
    let mut folder =
        Folder::new(&format!("{declarations}output \"all\" {{ value = join(\"\", [var.{}]) }}", names.join(", var.")));
    let from = |source: usize| names[source..].iter().map(|name| format!("{name} = {source}\n")).collect::<String>();
    folder.environment = vec![("TF_VAR_a", "0"), ("TF_VAR_b", "0"), ("TF_VAR_undeclared", "0")];
    folder.write("terraform.tfvars", &from(1));
    folder.write("z.auto.tfvars", &from(2));
    folder.write("named.tfvars", &from(4));
    folder.run("apply -auto-approve -var d=3 -var e=3 -var-file named.tfvars -var f=5", 0);
    assert_eq!(folder.run("output -raw all", 0).stdout, "012345");
}

#[test]
fn missing_values_are_asked_for_in_order_unless_input_is_off() {
    let mut folder = Folder::new(
        "variable \"b\" { type = list(number) }\nvariable \"a\" { description = \"The first.\" }\noutput \"o\" { value = \"${var.a}${var.b[0]}\" }",
    );
    assert!(!folder.run("plan -input=false", 1).stdout.contains("Enter a value"));
    let asked = folder.answering("apply -auto-approve", "[x]\n[1]\n");
    assert!(asked.stdout.starts_with("var.a\n  The first.\n") && asked.stdout.ends_with("o = \"[x]1\"\n"), "{asked:?}");
    folder.environment = vec![("TF_INPUT", "0")];
    assert!(!folder.run("plan", 1).stdout.contains("Enter a value"));
}

#[test]
fn a_value_that_has_no_effect_is_pointed_out() {
    let mut folder = Folder::new("variable \"a\" {}");
    assert!(folder.run("validate -var b=1", 1).stderr.contains("`b`"));
    folder.run("plan -var a=1 -out=saved", 0);
    folder.environment = vec![("TF_VAR_a", "2")];
    assert!(folder.run("apply saved", 0).stderr.contains("TF_VAR_a has no effect"));
}

#[test]
fn the_console_takes_a_missing_value_for_unknown() {
    assert_eq!(Folder::new("variable \"a\" {}").answering("console", "var.a\n").stdout, "(known after apply)\n");
}

#[test]
fn mistaken_values() {
    let folder = Folder::new("variable \"names\" {\n  type = list(string)\n  default = []\n}\n");
    folder.write("other.tfvars", "nmaes = []\n");
    let lines = [
        "plan -var names",
        "plan -var name=1",
        "plan -var names=[a]",
        "plan -var-file=absent",
        "plan -var-file=other.tfvars",
    ];
    insta::assert_snapshot!(folder.transcript(&lines.map(|line| (line, ""))));
}

#[test]
fn no_error_or_log_quotes_a_secret() {
    let mut folder = Folder::new("variable \"keys\" {\n  type = list(number)\n  sensitive = true\n}\n");
    folder.environment = vec![("TF_LOG", "trace")];
    folder.write("broken.tfvars", "keys = [\"hunter2\" 1]\n");
    folder.write("mistyped.tfvars", "keys = [\"hunter2\"]\n");
    folder.write("misspelled.tfvars", "kyes = [\"hunter2\"]\n");
    let flags = [
        "-var hunter2",
        "-var keys=[hunter2]",
        "-var 'keys=[\"hunter2\"]'",
        "-var-file=broken.tfvars",
        "-var-file=mistyped.tfvars",
        "-var-file=misspelled.tfvars",
    ];
    for line in flags.iter().flat_map(|flag| [format!("plan {flag}"), format!("plan -json {flag}")]) {
        let run = folder.run(&line, 1);
        assert!(run.stderr.contains("terrane started") && !format!("{run:?}").contains("hunter2"), "{line}: {run:?}");
    }
}

#[test]
fn an_ephemeral_variable_is_given_again_for_a_saved_plan() {
    let folder = Folder::new("variable \"token\" { ephemeral = true }\nresource \"terraform_data\" \"a\" {}\n");
    folder.run("plan -var token=first -out=saved", 0);
    assert!(folder.run("apply saved", 1).stderr.contains("`token` must be given again"));
    folder.run("apply -var token=second saved", 0);
}
