//! The program as people use it, on the built-in provider alone.

mod applying;
mod reading;
mod signals;
mod testing;
mod variables;

use std::io::Write;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

struct Folder {
    root: TempDir,
    environment: Vec<(&'static str, &'static str)>,
}

#[derive(Debug)]
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new(main: &str) -> Self {
        let folder = Self { root: TempDir::new().unwrap(), environment: Vec::new() };
        folder.write("main.tf", main);
        folder
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.root.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> Option<String> {
        std::fs::read_to_string(self.root.path().join(name)).ok()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_terrane"));
        command.args(shlex::split(line).unwrap()).current_dir(&self.root).env_clear();
        command.env("PATH", "/usr/bin:/bin").envs(self.environment.iter().copied());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn answering(&self, line: &str, input: &str) -> Run {
        let mut child = self.command(line).spawn().unwrap();
        if !input.is_empty() {
            child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        }
        Run::of(child)
    }

    #[track_caller]
    fn run(&self, line: &str, status: i32) -> Run {
        let run = self.answering(line, "");
        assert_eq!(run.status, status, "`{line}`:\n{}{}", run.stdout, run.stderr);
        run
    }

    /// A terminal session, with each id as ID and each duration as 0s.
    fn transcript(&self, steps: &[(&str, &str)]) -> String {
        let step = |(line, input): &(&str, &str)| {
            let Run { status, stdout, stderr } = self.answering(line, input);
            format!("$ terrane {line}\n{stdout}{stderr}[exit {status}]\n")
        };
        let text = steps.iter().map(step).collect::<Vec<_>>().join("\n");
        let text = regex::Regex::new("[0-9a-f]{8}-[0-9a-f-]{27}").unwrap().replace_all(&text, "ID");
        regex::Regex::new(r"after \d+s").unwrap().replace_all(&text, "after 0s").into_owned()
    }
}

impl Run {
    fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}
