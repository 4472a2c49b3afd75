use super::rewrite::rewrite;
use super::{Usage, grammar, parse};

fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap()
}

/// The words that clap is given, without the program's name.
fn rewritten(line: &str, environment: &[(&str, &str)]) -> String {
    let lookup = |name: &str| environment.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
    rewrite(&grammar(), words(line).into(), lookup).unwrap()[1..].join(" ")
}

fn usage(line: &str) -> Usage {
    parse(words(line).into_iter().map(Into::into), |_| None).err().unwrap()
}

#[test]
fn the_grammar_is_consistent() {
    grammar().debug_assert();
}

#[test]
fn each_spelling_of_a_flag_comes_to_the_same() {
    for line in [
        "apply -var a=-b -auto-approve -lock=false",
        "apply --var=a=-b --auto-approve=true --lock=0",
        "apply -json -var=a=-b -auto-approve=T -json=false -lock=FALSE",
    ] {
        assert_eq!(rewritten(line, &[]), "apply --var=a=-b --auto-approve --lock=false");
    }
}

#[test]
fn a_boolean_never_takes_the_next_word() {
    assert_eq!(rewritten("apply -input saved.plan", &[]), "apply --input=true -- saved.plan");
}

#[test]
fn an_id_may_start_with_a_dash() {
    assert_eq!(rewritten("import a.b -5,-9,9 -dry-run", &[]), "import --dry-run -- a.b -5,-9,9");
    assert_eq!(rewritten("import -- a.b -lock", &[]), "import -- a.b -lock");
}

#[test]
fn flags_from_the_environment_come_after_the_command_and_before_typed_ones() {
    let environment =
        [("TF_CLI_ARGS", "-no-color"), ("TF_CLI_ARGS_state_list", "-state 'a b'"), ("TF_CLI_ARGS_plan", "-x")];
    assert_eq!(
        rewritten("-chdir=x state list -state=c", &environment),
        "--chdir=x state list --state=a b --no-color --state=c"
    );
}

#[test]
fn the_version_is_also_a_flag() {
    assert_eq!(["-v", "-version", "--version"].map(|flag| rewritten(flag, &[])), ["version"; 3]);
}

#[test]
fn mistakes() {
    let lines = [
        "plna",
        "state lst",
        "stacks",
        "plan -auto-approve",
        "apply -auto-aprove",
        "plan -chdir=x",
        "plan -out",
        "plan -lock=maybe",
        "plan -parallelism=0",
        "plan -target=a",
        "plan folder",
        "import a.b",
        "output -raw -json a",
    ];
    let texts = lines.map(|line| match usage(line) {
        Usage::Mistake(text) => format!("$ terrane {line}\n{}\n", text.trim_end()),
        Usage::Help(_) => panic!("`{line}` is no request for help"),
    });
    insta::assert_snapshot!(texts.join("\n"));
}

#[test]
fn help() {
    let texts = ["-help", "plan -h", "help import"].map(|line| match usage(line) {
        Usage::Help(text) => format!("$ terrane {line}\n{text}"),
        Usage::Mistake(text) => panic!("{text}"),
    });
    insta::assert_snapshot!(texts.join("\n"));
}
