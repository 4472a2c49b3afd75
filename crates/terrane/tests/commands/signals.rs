use std::io::{BufRead, BufReader, Read};
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};

use crate::{Folder, Run};

/// `second` runs until the file `go` exists, and `third` waits for it.
const CHAIN: &str = r#"
resource "terraform_data" "first" {}
resource "terraform_data" "second" {
  input = terraform_data.first.id
  provisioner "local-exec" {
    command = "echo waiting-$((1+1)); until [ -e go ] || [ ! -e main.tf ]; do sleep 0.05; done"
  }
}
resource "terraform_data" "third" { input = terraform_data.second.id }
"#;

fn await_line(stream: Option<&mut impl Read>, text: &str) {
    assert!(BufReader::new(stream.unwrap()).lines().any(|line| line.unwrap().contains(text)));
}

fn start_until(folder: &Folder, line: &str, text: &str) -> Child {
    let mut child = folder.command(line).spawn().unwrap();
    await_line(child.stdout.as_mut(), text);
    child
}

#[test]
fn a_signal_starts_nothing_new_and_saves_the_rest() {
    for signal in [Signal::INT, Signal::TERM] {
        let folder = Folder::new(CHAIN);
        let mut child = start_until(&folder, "apply -auto-approve", "waiting-2");
        kill_process(Pid::from_child(&child), signal).unwrap();
        await_line(child.stderr.as_mut(), "Stopping");
        folder.write("go", "");
        assert_eq!(Run::of(child).status, 1);
        let state = folder.read("terraform.tfstate").unwrap();
        assert!(state.contains("\"first\"") && !state.contains("\"third\""), "{state}");
    }
}

#[test]
fn a_signal_ends_a_question_and_frees_the_lock() {
    let folder = Folder::new(CHAIN);
    let mut child = start_until(&folder, "apply", "Only 'yes'");
    let _open_input = child.stdin.take();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(Run::of(child).status, 1);
    assert_eq!(folder.read(".terraform.tfstate.lock.info"), None);
}

#[test]
fn a_second_signal_exits_even_while_nobody_reads_the_output() {
    let folder = Folder::new("output \"long\" { value = format(\"%1000000s\", \"\") }");
    let mut child = start_until(&folder, "plan", "Changes to Outputs");
    // Signals that arrive together count as one.
    let status = (0..600).find_map(|_| {
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(50));
        child.try_wait().unwrap()
    });
    assert_eq!(status.and_then(|status| status.code()), Some(1));
}

#[test]
fn a_closed_pipe_does_not_stop_an_apply() {
    let folder = Folder::new(CHAIN);
    let mut child = start_until(&folder, "apply -auto-approve", "waiting-2");
    drop((child.stdout.take(), child.stderr.take()));
    folder.write("go", "");
    assert!(child.wait().unwrap().success());
    assert!(folder.read("terraform.tfstate").unwrap().contains("\"third\""));
}

#[test]
fn an_interrupted_test_still_cleans_up() {
    let folder = Folder::new(&CHAIN.replace("echo waiting-$((1+1))", "touch waiting"));
    let farewell = "provisioner \"local-exec\" {\nwhen = destroy\ncommand = \"touch destroyed\"\n}";
    folder.write("first_override.tf", &format!("resource \"terraform_data\" \"first\" {{\n{farewell}\n}}"));
    folder.write("main.tftest.hcl", "run \"stopped\" {}\nrun \"never\" {}");
    let mut child = folder.command("test").spawn().unwrap();
    while folder.read("waiting").is_none() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    await_line(child.stderr.as_mut(), "Stopping");
    folder.write("go", "");
    let run = Run::of(child);
    assert!(run.status == 1 && run.stdout.contains("0 passed, 1 failed, 1 skipped"), "{run:?}");
    assert!(folder.read("destroyed").is_some());
}
