use terrane_provider::memory::CallKind;

use crate::Project;

const MODULE: &str = r#"
    variable "name" { default = "app" }
    variable "size" {
      default = 1
      validation {
        condition     = var.size > 0
        error_message = "Too small."
      }
    }
    variable "least" {
      default = 1
      validation {
        condition     = var.least <= var.size
        error_message = "Above the size."
      }
    }
    variable "password" {
      default   = "hunter2-hunter2"
      sensitive = true
    }
    data "mem_place" "here" {}
    resource "mem_bucket" "a" {
      name = var.name
      size = var.size
      lifecycle {
        postcondition {
          condition     = self.arn == "" ? true : self.size != 13
          error_message = "Unlucky."
        }
      }
    }
    check "small" {
      assert var.size < 100
    }
    output "name" { value = mem_bucket.a.name }
    output "arn" { value = mem_bucket.a.arn }
"#;

#[test]
fn a_configured_provider_serves_every_plan_until_something_is_written() {
    let project = Project::new(MODULE);
    let plans =
        |prefix: &str| -> String { (0..5).map(|it| format!("run \"{prefix}{it}\" {{ command = plan }}\n")).collect() };
    project.test(&plans("a")).gives("pass pass pass pass pass");
    assert_eq!(project.calls(CallKind::Configure).len(), 1);
    project.cloud.clear_calls();
    project.test(&format!("{}run \"apply\" {{}}\n{}", plans("a"), plans("b")));
    assert_eq!(project.calls(CallKind::Configure).len(), 2);
}

#[test]
fn expected_failures_pass_and_others_end_the_file() {
    let tested = Project::new(MODULE).test(
        r#"
        run "variable_and_not_those_that_read_it" {
          command         = plan
          expect_failures = [var.size]
          variables { size = 0 }
          assert var.size == 0
        }
        run "postcondition" {
          expect_failures = [mem_bucket.a]
          variables { size = 13 }
        }
        run "check" {
          expect_failures = [check.small]
          variables { size = 100 }
        }
        run "not_met" { expect_failures = [check.small] }
        run "not_expected" {
          variables { size = 100 }
        }
        run "never" {}
        "#,
    );
    tested.gives("pass pass pass fail error skip").says("check.small was expected to fail");
}

#[test]
fn a_provider_block_reads_the_file_and_earlier_runs() {
    let project = Project::new(MODULE);
    project.write("setup/main.tf", r#"output "region" { value = "far" }"#);
    let tested = project.test(
        r#"
        variables { account = "a-${run.setup.region}" }
        provider "mem" {
          alias   = "other"
          region  = run.setup.region
          account = var.account
        }
        run "setup" {
          module { source = "./setup" }
        }
        run "passed" {
          providers = { mem = mem.other }
          assert data.mem_place.here.region == "far" && data.mem_place.here.account == var.account
        }
        "#,
    );
    tested.gives("pass pass");
    assert_eq!(project.cloud.all_objects(), []);
}

#[test]
fn parallel_runs_overlap_unless_one_reads_the_other() {
    let project = Project::new(MODULE);
    let tested = project.test(
        r#"
        test { parallel = true }
        run "a" {
          state_key = "a"
          variables { name = "a" }
        }
        run "reader" {
          state_key = "reader"
          variables { name = "${run.a.name}-reader" }
        }
        run "free" {
          state_key = "free"
          variables { name = "free" }
        }
        "#,
    );
    let [a, reader, free] = &tested.gives("pass pass pass").file.runs[..] else { unreachable!() };
    assert!(free.started < reader.started && a.started < reader.started);
    assert!(project.calls(CallKind::Create).contains(&"a-reader".to_owned()));
}

#[test]
fn a_failed_assertion_shows_its_values_and_no_secret() {
    let tested = Project::new(MODULE).test(
        r#"
        run "a" {
          command = plan
          assert [var.name, var.password] == tolist([upper(var.password)])
        }
        "#,
    );
    let messages = tested.gives("fail").says("var.name is \"app\"").says("the right side is tolist([").messages();
    assert!(!messages.to_lowercase().contains("hunter2"), "{messages}");
}

#[test]
fn what_a_test_file_cannot_read_is_an_error_of_the_run() {
    let mistakes = [
        ("name = run.b.name", "has not run yet"),
        ("name = run.nope.name", "has no run `nope`"),
        ("name = run.planned.arn", "its run only plans"),
        ("name = var.size", "has no variable `size`"),
        ("name = local.a", "`local` has no meaning here"),
        ("name = var.ping", "depends on itself"),
    ];
    for (assignment, message) in mistakes {
        let file = "variables {\nping = var.pong\npong = var.ping\n}\nrun \"planned\" { command = plan }";
        let text = format!("{file}\nrun \"a\" {{\nvariables {{ {assignment} }}\n}}\nrun \"b\" {{}}");
        Project::new(MODULE).test(&text).gives("pass error skip").says(message);
    }
}
