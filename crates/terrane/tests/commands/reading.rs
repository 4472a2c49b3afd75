use std::os::unix::fs::PermissionsExt;

use crate::{Folder, Run};

fn applied() -> Folder {
    let folder = Folder::new(
        r#"
resource "terraform_data" "a" { input = [80] }
module "inner" {
  source = "./inner"
  owner  = terraform_data.a.id
}
output "ports" { value = terraform_data.a.output }
output "key" {
  value     = "shut"
  sensitive = true
}
"#,
    );
    folder.write("inner/main.tf", "variable \"owner\" {}\nresource \"terraform_data\" \"b\" { input = var.owner }\n");
    folder.run("init", 0);
    folder.run("apply -auto-approve", 0);
    folder
}

#[test]
fn commands_that_change_nothing() {
    insta::assert_snapshot!(applied().transcript(&[
        ("validate", ""),
        ("output", ""),
        ("output key", ""),
        ("output -json ports", ""),
        ("output -raw ports", ""),
        ("output prots", ""),
        ("show", ""),
        ("graph", ""),
        ("graph -type=plan", ""),
        ("console", "1\n[\nterraform_data.a.output[0] + 1,\n]\n"),
        ("console", "type({ a = tolist([[true]]), b = {} })\n"),
        ("console", "1\nlocal.absent\n"),
    ]));
}

#[test]
fn show_reads_a_state_file_and_names_anything_else() {
    let folder = applied();
    assert_eq!(folder.run("show terraform.tfstate", 0).stdout, folder.run("show", 0).stdout);
    assert!(folder.run("show main.tf", 1).stderr.contains("a saved plan or a state"));
}

#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let run = Run::of(applied().command("output -json").stdout(full).spawn().unwrap());
    assert!(run.status == 1 && run.stderr.contains("incomplete"), "{run:?}");
}

#[test]
fn validate_reports_even_a_syntax_error_as_json() {
    let run = Folder::new("output {\n").run("validate -json", 1);
    let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((&report["valid"], &report["diagnostics"][0]["range"]["start"]["line"]), (&false.into(), &1.into()));
}

#[test]
fn fmt() {
    let folder = Folder::new("a=1\nbb=2\n");
    for (name, text) in
        [("below/more.tfvars", "a=1\n"), ("below/broken.tf", "a=[\n"), (".hidden/main.tf", "a=1\n"), ("notes.txt", "")]
    {
        folder.write(name, text);
    }
    let main = folder.root.path().join("main.tf");
    std::fs::set_permissions(&main, PermissionsExt::from_mode(0o640)).unwrap();
    let steps =
        [("fmt -check -diff", ""), ("fmt -", "a=1"), ("fmt notes.txt", ""), ("fmt -recursive", ""), ("fmt -check", "")];
    insta::assert_snapshot!(folder.transcript(&steps));
    assert_eq!(main.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn bash_completes_flags_with_one_dash() {
    let script = Folder::new("").run("completions bash", 0).stdout;
    let probe = "COMP_WORDS=(terrane apply -auto); COMP_CWORD=2; _terrane terrane -auto apply; echo $COMPREPLY";
    let output = std::process::Command::new("bash").arg("-c").arg(format!("{script}\n{probe}")).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "-auto-approve\n");
}
