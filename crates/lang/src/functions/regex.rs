//! Regular expressions.

mod dialect;

use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use regex::{Captures, Regex, RegexBuilder};
use rustc_hash::FxHashMap;
use terrane_value::{Type, Value};

use super::CallError;
use super::definition::{Arguments, Function, Outcome, STRING, generic};
use crate::limits::{check_elements, check_string};

/// Compiling costs far more than matching, and each instance of a block asks for the same pattern.
static COMPILED: LazyLock<Mutex<FxHashMap<String, Arc<Pattern>>>> = LazyLock::new(Mutex::default);
const MAX_COMPILED: usize = 256;
const MAX_COMPILED_BYTES: usize = 64 << 20;

pub(super) fn functions() -> Vec<Function> {
    vec![
        generic("regex", [STRING, STRING], match_type, |arguments| {
            let pattern = Pattern::for_extraction(arguments.string(0))?;
            let found = pattern.regex.captures(arguments.string(1));
            found.map(|found| pattern.extract(&found)).ok_or_else(|| {
                CallError::new("the pattern does not match").help("use `regexall`, or `try`, where it need not match")
            })
        }),
        generic(
            "regexall",
            [STRING, STRING],
            |arguments| match_type(arguments).map(Type::list),
            |arguments| {
                let pattern = Pattern::for_extraction(arguments.string(0))?;
                let mut matches = Vec::new();
                for found in pattern.regex.captures_iter(arguments.string(1)) {
                    matches.push(pattern.extract(&found));
                    check_elements(matches.len() * found.len())?;
                }
                Ok(Value::list(match_type(arguments)?, matches))
            },
        ),
    ]
}

fn match_type(arguments: &Arguments) -> Outcome<Type> {
    let Some(pattern) = arguments[0].as_str() else { return Ok(Type::Dynamic) };
    Ok(Pattern::for_extraction(pattern)?.shape(|_| Value::null(Type::String)).ty().clone())
}

struct Pattern {
    regex: Regex,
    /// Of each group, from the first.
    names: Vec<Option<String>>,
}

impl Pattern {
    fn compile(source: &str, position: usize) -> Outcome<Arc<Self>> {
        if let Some(pattern) = COMPILED.lock().get(source) {
            return Ok(pattern.clone());
        }
        let invalid =
            |why: &str| CallError::argument(position, "it is not a valid regular expression").particulars(why);
        let (translated, names) = dialect::translate(source).map_err(invalid)?;
        let regex = RegexBuilder::new(&translated).size_limit(MAX_COMPILED_BYTES).build();
        // The library's message quotes the translation above its last line.
        let regex = regex.map_err(|error| invalid(error.to_string().rsplit("error: ").next().unwrap_or_default()))?;
        let pattern = Arc::new(Self { regex, names });
        let mut compiled = COMPILED.lock();
        if compiled.len() >= MAX_COMPILED {
            compiled.clear();
        }
        compiled.insert(source.to_owned(), pattern.clone());
        Ok(pattern)
    }

    fn for_extraction(source: &str) -> Outcome<Arc<Self>> {
        let pattern = Self::compile(source, 0)?;
        if pattern.names.contains(&None) && pattern.names.iter().any(Option::is_some) {
            return Err(CallError::argument(0, "either all of its groups must have names, or none"));
        }
        Ok(pattern)
    }

    fn extract(&self, found: &Captures) -> Value {
        self.shape(|group| found.get(group).map_or(Value::null(Type::String), |text| text.as_str().into()))
    }

    /// The whole match if there are no groups, and else a tuple or an object of them.
    fn shape(&self, group: impl Fn(usize) -> Value) -> Value {
        match self.names.first() {
            None => group(0),
            Some(None) => Value::tuple((1..=self.names.len()).map(group)),
            Some(Some(_)) => Value::object(self.names.iter().flatten().map(String::as_str).zip((1..).map(group))),
        }
    }

    /// Appends the replacement, in which `$1`, `$name` and `${name}` stand for groups and `$$` for a dollar.
    fn expand(&self, found: &Captures, mut replacement: &str, output: &mut String) -> Outcome<()> {
        while let Some((before, rest)) = replacement.split_once('$') {
            let braced = rest.strip_prefix('{');
            let start = braced.unwrap_or(rest);
            let after = start.trim_start_matches(|character: char| character.is_alphanumeric() || character == '_');
            let name = &start[..start.len() - after.len()];
            let after = if braced.is_some() { after.strip_prefix('}') } else { Some(after) };
            let (text, after) = match after.filter(|_| !name.is_empty()) {
                Some(after) => (self.group(found, name), after),
                None => ("$", rest.strip_prefix('$').unwrap_or(rest)),
            };
            output.extend([before, text]);
            check_string(output.len())?;
            replacement = after;
        }
        output.push_str(replacement);
        Ok(check_string(output.len())?)
    }

    fn group<'a>(&self, found: &Captures<'a>, name: &str) -> &'a str {
        let number = name.parse().ok().filter(|_| name == "0" || !name.starts_with('0'));
        let mut named = (1..).zip(&self.names).filter(|(_, own)| own.as_deref() == Some(name));
        let group = number.map_or_else(|| named.find_map(|(group, _)| found.get(group)), |group| found.get(group));
        group.map_or("", |text| text.as_str())
    }
}

/// `replace`, with a pattern between slashes.
pub(super) fn replace(text: &str, pattern: &str, replacement: &str) -> Outcome {
    let pattern = Pattern::compile(pattern, 1)?;
    let (mut output, mut copied) = (String::new(), 0);
    for found in pattern.regex.captures_iter(text) {
        let whole = found.get_match();
        output.push_str(&text[copied..whole.start()]);
        pattern.expand(&found, replacement, &mut output)?;
        copied = whole.end();
    }
    Ok((output + &text[copied..]).into())
}
