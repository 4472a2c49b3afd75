use crate::Folder;

const MODULE: &str = r#"
variable "size" { default = 1 }
resource "terraform_data" "a" { input = [var.size] }
"#;

const TESTS: &str = r#"
run "planned" {
  command = plan
}
run "wrong" {
  assert {
    condition     = terraform_data.a.output == [2]
    error_message = "The size is not <2>."
  }
}
run "broken" {
  variables {
    size = run.planned.size
  }
}
run "never" {}
"#;

#[test]
fn what_a_test_prints() {
    let folder = Folder::new(MODULE);
    folder.write("tests/main.tftest.hcl", TESTS);
    let steps = ["test -verbose -junit-xml=out/report.xml", "test -filter=main.tftest.hcl -var sise=2", "providers"];
    let transcript = folder.transcript(&steps.map(|step| (step, "")));
    let timing = regex::Regex::new(r#" time="[\d.]+" timestamp="[^"]+""#).unwrap();
    insta::assert_snapshot!(transcript + &timing.replace_all(&folder.read("out/report.xml").unwrap(), " TIMING"));
}

#[test]
fn mistakes_in_test_files() {
    let folder = Folder::new(MODULE);
    folder.write(
        "main.tftest.hcl",
        r#"
mock_provider "terraform" { source = "./nowhere" }
override_data { target = terraform_data.a }
override_resource { target = terraform_data.b }
run "a" { comand = plan }
run "a" {}
run "b" {
  expect_failures = [local.a]
  module { source = "./nowhere" }
}
"#,
    );
    let transcript = folder.transcript(&[("validate", ""), ("validate -no-tests", "")]);
    insta::assert_snapshot!(transcript.replace(folder.root.path().canonicalize().unwrap().to_str().unwrap(), "ROOT"));
}

#[test]
fn the_real_state_is_neither_read_nor_written() {
    let folder = Folder::new(MODULE);
    folder.write("terraform.tfstate", "not a state");
    folder.write("main.tftest.hcl", "run \"a\" {}");
    folder.run("test", 0);
    assert_eq!(folder.read("terraform.tfstate").unwrap(), "not a state");
}

#[test]
fn a_tofutest_file_takes_the_place_of_its_namesake_and_mocks_during_the_plan() {
    let folder = Folder::new(MODULE);
    folder.write("main.tftest.json", "not read");
    let run = r#"{"command": "plan", "assert": {"condition": "${terraform_data.a.id != \"\"}", "error_message": ""}}"#;
    folder
        .write("main.tofutest.json", &format!(r#"{{"mock_provider": {{"terraform": {{}}}}, "run": {{"a": {run}}}}}"#));
    assert!(folder.run("test", 0).stdout.contains("1 passed"));
}

#[test]
fn a_state_that_is_left_is_encrypted_like_the_roots() {
    let folder = Folder::new(
        r#"
terraform {
  encryption {
    key_provider "pbkdf2" "a" {
      passphrase = "correct horse battery staple"
      iterations = 200000
    }
    method "aes_gcm" "a" { keys = key_provider.pbkdf2.a }
    state { method = method.aes_gcm.a }
  }
}
resource "terraform_data" "stubborn" {
  provisioner "local-exec" {
    when    = destroy
    command = "false"
  }
}
"#,
    );
    folder.write("main.tftest.hcl", "run \"a\" {}");
    let stderr = folder.run("test", 1).stderr;
    let state = folder.read(stderr.split_whitespace().find(|word| word.ends_with(".tfstate")).unwrap()).unwrap();
    assert!(state.contains("encrypted_data") && !state.contains("stubborn"), "{state}");
}
