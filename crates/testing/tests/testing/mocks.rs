use terrane_provider::memory::CallKind;

use crate::Project;

const MODULE: &str = r#"
    variable "size" { default = 1 }
    data "mem_place" "here" {}
    resource "mem_bucket" "a" {
      count = 2
      name  = "a-${count.index}"
      size  = var.size
    }
    module "child" {
      source = "./child"
      count  = 2
    }
"#;

fn project() -> Project {
    let project = Project::new(MODULE);
    project.write("child/main.tf", "resource \"mem_network\" \"a\" {}\noutput \"id\" { value = mem_network.a.id }");
    project
}

#[test]
fn a_mock_has_its_provider_validate_each_configuration_once_and_do_nothing_else() {
    let calls = |runs: usize| {
        let project = project();
        let text: String = (0..runs).map(|index| format!("run \"r{index}\" {{}}\n")).collect();
        project.test(&format!("mock_provider \"mem\" {{}}\n{text}")).gives(&vec!["pass"; runs].join(" "));
        assert!(project.cloud.calls().iter().all(|call| call.kind == CallKind::Validate));
        project.cloud.calls().len()
    };
    // Instances that ask at the same moment may each get their own answer.
    assert!((1..2 * calls(1)).contains(&calls(12)));
}

#[test]
fn the_narrowest_override_wins_and_then_the_nearest() {
    let tested = project().test(
        r#"
        mock_provider "mem" {
          mock_resource "mem_bucket" { defaults = { arn = "default", tier = "default" } }
          mock_data "mem_place" { defaults = { region = "mocked" } }
        }
        override_resource {
          target = mem_bucket.a[1]
          values = { arn = "instance" }
        }
        run "file" {
          assert mem_bucket.a[*].arn == ["default", "instance"] && length(mem_bucket.a[1].tier) == 8
          assert data.mem_place.here.region == "mocked" && module.child[0].id != module.child[1].id
        }
        run "own" {
          state_key = "own"
          override_resource {
            target = mem_bucket.a
            values = { arn = "all" }
          }
          override_module {
            target  = module.child[1]
            outputs = { id = "given" }
          }
          assert mem_bucket.a[*].arn == ["all", "instance"] && module.child[1].id == "given"
        }
        "#,
    );
    tested.gives("pass pass");
}

#[test]
fn values_made_up_during_a_plan_are_those_of_its_apply_and_outlast_an_update() {
    let project = project();
    project.write("mocks/mem.tfmock.hcl", r#"mock_resource "mem_bucket" { defaults = { tier = "cold" } }"#);
    project.write("outputs.tf", r#"output "arn" { value = mem_bucket.a[0].arn }"#);
    let tested = project.test(
        r#"
        mock_provider "mem" {
          source          = "./mocks"
          override_during = plan
        }
        run "plan" {
          command = plan
          assert mem_bucket.a[0].tier == "cold" && length(output.arn) == 8
        }
        run "create" {}
        run "update" {
          variables { size = 2 }
          assert output.arn == run.create.arn && mem_bucket.a[0].size == 2
        }
        run "type_not_mentioned" {
          command   = plan
          state_key = "new"
          assert module.child[0].id != ""
        }
        "#,
    );
    tested.gives("pass pass pass error").says("this condition is unknown");
}

#[test]
fn what_is_overridden_is_not_made_beside_what_is() {
    let project = project();
    let text =
        "override_module { target = module.child }\noverride_resource { target = mem_bucket.a[0] }\nrun \"a\" {}";
    project.test(text).gives("pass");
    assert_eq!([project.calls(CallKind::Create), project.calls(CallKind::Delete)], [["a-1"], ["a-1"]]);
}

#[test]
fn mistakes_in_mocks_are_named() {
    let tested = project().test(
        r#"
        mock_provider "mem" {
          mock_resource "mem_bucket" { defaults = { arn = ["a"], teir = "cold" } }
        }
        run "a" {}
        "#,
    );
    tested.gives("error").says("sets `arn`").says("did you mean `tier`");
}

#[test]
fn a_misspelt_mock_leaves_nothing_to_the_real_provider() {
    let project = project();
    project.test("mock_provider \"mme\" {}\nrun \"a\" {}").gives("skip").says("uses a provider `mme`");
    assert_eq!(project.cloud.calls(), []);
}
