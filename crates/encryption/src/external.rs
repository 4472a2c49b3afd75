//! Key providers and methods that are programs. Each prints a header line, reads JSON, and prints JSON.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use terrane_backend::DataKey;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::blocking::wait_for;
use crate::key_provider::Key;

const KEY_PROVIDER: &str = "OpenTofu-External-Key-Provider";
const METHOD: &str = "OpenTofu-External-Encryption-Method";
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Program {
    /// Not empty.
    words: Vec<String>,
    folder: PathBuf,
}

impl Program {
    pub fn new(words: Vec<String>, folder: &Path) -> Self {
        Self { words, folder: folder.to_owned() }
    }

    pub fn new_key(&self) -> Result<DataKey, String> {
        let answer = self.ask(KEY_PROVIDER, &Value::Null)?;
        let metadata = json!({ "external_data": answer["meta"]["external_data"] });
        Ok(DataKey { key: bytes_at(&answer["keys"], "encryption_key")?, metadata })
    }

    pub fn earlier_key(&self, metadata: &Value) -> Result<Key, String> {
        bytes_at(&self.ask(KEY_PROVIDER, metadata)?["keys"], "decryption_key")
    }

    /// Encrypts or decrypts, whichever the program does.
    pub fn transform(&self, key: &[u8], payload: &[u8]) -> Result<Vec<u8>, String> {
        let mut question = json!({ "payload": BASE64_STANDARD.encode(payload) });
        if !key.is_empty() {
            question["key"] = BASE64_STANDARD.encode(key).into();
        }
        bytes_at(&self.ask(METHOD, &question)?, "payload")
    }

    /// No error quotes what it printed to stdout, where the keys are.
    fn ask(&self, magic: &str, question: &Value) -> Result<Value, String> {
        let name = &self.words[0];
        let output = wait_for(|| async {
            let output = tokio::time::timeout(PATIENCE, self.run(question.to_string())).await;
            let output = output.map_err(|_| format!("{name} did not end within a minute"))?;
            output.map_err(|error| format!("cannot run {name}: {error}"))
        })?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(format!("{name} ended with {}\n{complaint}", output.status).trim_end().to_owned());
        }
        let mut printed = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
        let header = json!({ "magic": magic, "version": 1 });
        let is_header = |line: Value| ["magic", "version"].iter().all(|field| line[field] == header[field]);
        if !printed.next().is_some_and(|line| line.is_ok_and(is_header)) {
            return Err(format!("{name} did not begin with the line {header}"));
        }
        printed.next().and_then(Result::ok).ok_or_else(|| format!("{name} printed no JSON after its header"))
    }

    async fn run(&self, input: String) -> std::io::Result<std::process::Output> {
        let name = &self.words[0];
        let mut child = Command::new(if name.contains('/') { self.folder.join(name) } else { name.into() })
            .args(&self.words[1..])
            .current_dir(&self.folder)
            // After Ctrl-C the state has yet to be saved, so the signal must not reach the program.
            .process_group(0)
            .kill_on_drop(true)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let mut stdin = child.stdin.take().expect("it is piped");
        // A program need not read its input.
        let feed = async move { stdin.write_all(input.as_bytes()).await.ok() };
        tokio::join!(feed, child.wait_with_output()).1
    }
}

fn bytes_at(object: &Value, field: &str) -> Result<Vec<u8>, String> {
    let bytes = object[field].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
    bytes.filter(|bytes| !bytes.is_empty()).ok_or_else(|| format!("the program's answer has no `{field}` in base 64"))
}
