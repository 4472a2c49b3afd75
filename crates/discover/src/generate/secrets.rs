//! Secrets that no schema marks: in the entries of maps and documents, in URLs, and in the well-known forms of tokens.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::{Captures, Regex};
use terrane_value::{Type, Value, json};

use super::document;

/// Tried in turn, until the provider's validation takes one.
pub(super) const PLACEHOLDERS: [&str; 5] = [
    PLACEHOLDER,
    r#"{"replace-with-the-real-value":""}"#,
    BASE64_PLACEHOLDER,
    "arn:aws:iam::000000000000:role/replace-with-the-real-value",
    "https://replace-with-the-real-value.invalid",
];
pub(super) const PLACEHOLDER: &str = "replace-with-the-real-value";
pub(super) const BASE64_PLACEHOLDER: &str = "cmVwbGFjZS13aXRoLXRoZS1yZWFsLXZhbHVl";

/// Where a pattern has a group, that is the secret.
static FORMS: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"[a-zA-Z][a-zA-Z0-9+.-]*://[^\s/:@\x22']*:([^\s/@\x22'$][^\s/\x22']*)@",
        r"(?i:\b(?:password|pwd|accountkey|sharedaccesskey)=|[?&](?:sig|token|access_token|api_?key|secret)=)([^\s;&\x22'$]{4,})",
        r"(?m:\b[A-Z_]*(?:PASSWORD|SECRET|TOKEN|API_KEY|ACCESS_KEY)=[\x22']?)([^\s\x22'$`]{6,})",
        r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})",
        r"(?s:-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\z))",
        // JSON Web Tokens; then the tokens of GitHub, GitLab, Slack, Stripe, Google, npm, PyPI, Vault, SendGrid,
        // DigitalOcean, Hugging Face, OpenAI and Anthropic, and age.
        r"\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}",
        r"\b(?:gh[oprsu]_[A-Za-z0-9]{30,}|github_pat_\w{22,}|gl(?:pat|rt|dt|ptt)-[\w-]{20,}|xox[abeprs]-[\w-]{10,}|xapp-[\w-]{10,})",
        r"\b(?:[rs]k_(?:live|test)_\w{16,}|whsec_\w{24,}|AIza[\w-]{35}|GOCSPX-[\w-]{20,}|ya29\.[\w-]{20,}|npm_\w{36}|pypi-AgE[\w-]{40,})",
        r"\b(?:hv[bsr]\.[\w-]{20,}|SG\.[\w-]{20,}\.[\w-]{20,}|do[opr]_v1_[0-9a-f]{64}|hf_[A-Za-z]{34}|AGE-SECRET-KEY-1\w{50,})",
        r"\bsk-(?:proj|ant|svcacct|admin)-[\w-]{20,}|\bsk-[A-Za-z0-9]{40,}|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    ];
    // Tokens are ASCII, and Unicode's words would make the automaton too large.
    let pattern = forms.join("|").replace(r"\w", "[[:word:]]").replace(r"\b", r"(?-u:\b)");
    Regex::new(&pattern).expect("the patterns are valid")
});

static SECRET_KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(passw(or)?d|passphrase|secret|token|credentials?|(api|access|private|secret)[_.-]?key)$")
        .expect("the pattern is valid")
});

/// Maps whose keys say what their values are about, not what they are.
const DESCRIPTIVE: [&str; 7] =
    ["tags", "tags_all", "labels", "effective_labels", "match_labels", "matchLabels", "selector"];

pub(super) fn holds_a_secret(text: &str) -> bool {
    FORMS.is_match(text)
}

pub(super) fn holds_a_placeholder(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains(PLACEHOLDER) || text == BASE64_PLACEHOLDER)
        || value.children().iter().any(holds_a_placeholder)
}

/// Puts a placeholder for each secret, and keeps the text around it.
#[derive(Default)]
pub(super) struct Scrubber {
    /// What was taken out.
    pub secrets: Vec<String>,
}

impl Scrubber {
    /// `is_free_form` says that the keys of objects are the user's, and not a schema's.
    pub fn scrub(&mut self, name: &str, value: &Value, is_free_form: bool) -> Value {
        if let Some(text) = value.as_str() {
            return self.text(name, value, text);
        }
        let has_own_keys = (is_free_form || matches!(value.ty(), Type::Map(_))) && !DESCRIPTIVE.contains(&name);
        // The variables of a container come as pairs.
        let pair_key = ["name", "Name"].iter().find_map(|name| value.attr(name)?.as_str());
        value.map_children(|index, part| {
            let step = value.step(index);
            let key = match step.name() {
                Some("value" | "Value") if pair_key.is_some() => pair_key,
                // A tag may be about a secret or a token, but hardly about a password.
                key => key.filter(|key| {
                    has_own_keys || (name.starts_with("tags") && key.to_lowercase().ends_with("password"))
                }),
            };
            let is_secret_key = key.is_some_and(|key| SECRET_KEY.is_match(key) && !key.starts_with("existing"));
            match part.as_str().filter(|text| {
                is_secret_key && !text.is_empty() && !text.starts_with("arn:") && *text != BASE64_PLACEHOLDER
            }) {
                Some(text) => Value::string(self.take(text, PLACEHOLDER)),
                None => self.scrub(step.name().unwrap_or(name), part, is_free_form),
            }
        })
    }

    fn text(&mut self, name: &str, value: &Value, text: &str) -> Value {
        if let Some(document) = document::decode(value) {
            let scrubbed = self.scrub(name, &document, true);
            return json::encode_plain(&scrubbed)
                .ok()
                .filter(|_| scrubbed != document)
                .map_or(value.clone(), Value::string);
        }
        if name.contains("user_data")
            && BASE64_STANDARD.decode(text).is_ok_and(|bytes| holds_a_secret(&String::from_utf8_lossy(&bytes)))
        {
            return Value::string(self.take(text, BASE64_PLACEHOLDER));
        }
        let scrubbed = FORMS.replace_all(text, |found: &Captures| {
            let (whole, secret) = (found.get_match(), found.iter().flatten().last().unwrap_or(found.get_match()));
            [
                &text[whole.start()..secret.start()],
                self.take(secret.as_str(), PLACEHOLDER),
                &text[secret.end()..whole.end()],
            ]
            .concat()
        });
        Value::string(scrubbed.as_ref())
    }

    fn take(&mut self, secret: &str, placeholder: &'static str) -> &'static str {
        self.secrets.push(secret.to_owned());
        placeholder
    }
}

/// Whether a value has a secret in it that its schema does not mark.
pub fn has_unmarked_secret(name: &str, value: &Value) -> bool {
    let mut scrubber = Scrubber::default();
    scrubber.scrub(name, value, false);
    !scrubber.secrets.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_goes_and_the_text_around_it_stays() {
        let token = format!("ghp_{}", "a1".repeat(18));
        let cases = [
            ("postgres://app:Hun@ter2@db/app", "postgres://app:*@db/app"),
            ("redis://:Hunter2@cache", "redis://:*@cache"),
            ("Server=db;Password=Hunter2;Port=1", "Server=db;Password=*;Port=1"),
            ("#!/bin/sh\nexport DB_PASSWORD='Hunter2'\n", "#!/bin/sh\nexport DB_PASSWORD='*'\n"),
            (&format!("git clone --token {token} ."), "git clone --token * ."),
            (r#"[{"name":"API_KEY","value":"Hunter2"}]"#, r#"[{"name":"API_KEY","value":"*"}]"#),
            (r#"{"db":{"password":"Hunter2"}}"#, r#"{"db":{"password":"*"}}"#),
        ];
        let harmless = [
            "https://shop.example:8443/a@b",
            "ssh://git@host/repo",
            "TOKEN=$(cat file)",
            r#"{ "secret": "arn:aws:x" }"#,
        ];
        for (text, expected) in cases.into_iter().chain(harmless.map(|text| (text, text))) {
            let scrubbed = Scrubber::default().scrub("argument", &Value::string(text), false);
            assert_eq!(scrubbed.as_str().unwrap().replace(PLACEHOLDER, "*"), expected);
        }
    }
}
