//! `local-exec`.

use terrane_lang::quote;
use terrane_value::Value;
use tokio::process::Command;

use super::output::Output;
use super::text;

/// The error is what to tell the user.
pub async fn execute(output: &Output<'_>, arguments: &Value) -> Result<(), String> {
    let given = |name: &str| arguments.attr(name).filter(|value| !value.is_null());
    let script = text(arguments, "command").ok_or("The command is empty.")?;
    let mut words: Vec<&str> =
        given("interpreter").into_iter().flat_map(Value::children).filter_map(Value::as_str).collect();
    if words.is_empty() {
        words.extend(["/bin/sh", "-c"]);
    }
    words.push(script);
    output.announce(match given("quiet").and_then(Value::as_bool) {
        Some(true) => "Executing: suppressed by quiet = true".to_owned(),
        _ => format!("Executing: [{}]", words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")),
    });

    let mut command = Command::new(words[0]);
    let variables = given("environment").and_then(Value::entries).into_iter().flatten();
    command
        .args(&words[1..])
        .current_dir(output.client.walk.run.folder.join(text(arguments, "working_dir").unwrap_or(".")))
        .envs(variables.filter_map(|(name, value)| Some((&**name, value.as_str()?))));
    output.follow(command).await
}
