use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const SAMPLE: &str = r#"# A comment
plugin_cache_dir = "${CACHES}/plugins" // Another
/* And a third */
credentials "Example.Test" { token = "from-file" }
host "example.test" { services = { "modules.v1" = "/modules/" } }
provider_installation {
  dev_overrides {
    "acme/dns" = "/src/dns"
  }
  filesystem_mirror { path = "mirror", include = ["hashicorp/*", "example.test/*/*",] }
  direct { exclude = ["registry.opentofu.org/hashicorp/aws"] download_retry_count = 5 }
}
"#;

const SAMPLE_AS_JSON: &str = r#"{
  "plugin_cache_dir": "$CACHES/plugins",
  "credentials": {"example.test": {"token": "from-file"}},
  "host": {"example.test": {"services": {"modules.v1": "/modules/"}}},
  "provider_installation": [{
    "dev_overrides": {"acme/dns": "/src/dns"},
    "filesystem_mirror": [{"path": "mirror", "include": ["hashicorp/*", "example.test/*/*"]}],
    "direct": {"exclude": ["hashicorp/aws"], "download_retry_count": 5}
  }]
}"#;

/// Loads from a home folder with these files.
fn load(files: &[(&str, &str)], variables: &[(&str, &str)]) -> (CliConfig, Vec<String>) {
    let home = tempfile::tempdir().unwrap();
    for (name, text) in files {
        files::write(&home.path().join(name), text).unwrap();
    }
    let always = [("HOME", home.path().to_str().unwrap()), ("CACHES", "/caches")];
    let variables = always.iter().chain(variables).map(|(name, value)| (name.to_string(), value.to_string()));
    let (config, warnings) = CliConfig::load(&Environment::new("/launch", variables));
    (config, warnings.iter().map(|warning| warning.detail.clone()).collect())
}

async fn token(config: &CliConfig, host: &str) -> Option<String> {
    Some(config.credentials.token(host, &config.environment).await.unwrap()?.reveal().into())
}

#[tokio::test]
async fn every_way_of_writing_the_file_means_the_same() {
    let from_windows = format!("\u{feff}{}", SAMPLE.trim_end().replace('\n', "\r\n").replace("  ", "\t"));
    for text in [SAMPLE, SAMPLE_AS_JSON, &from_windows] {
        let (config, warnings) = load(&[(".terraformrc", text)], &[]);
        assert_eq!(warnings, [""; 0]);
        assert_eq!(config.plugin_cache, Some("/caches/plugins".into()));
        assert_eq!(config.dev_overrides, [("acme/dns".parse().unwrap(), "/src/dns".into())].into());
        assert_eq!(config.services["example.test"]["modules.v1"], "/modules/");
        assert_eq!(token(&config, "example.test").await.as_deref(), Some("from-file"));
        let [mirror, direct] = &config.methods.unwrap()[..] else { panic!("two methods") };
        assert_eq!(
            (&mirror.location, direct.download_retries),
            (&Location::FilesystemMirror("/launch/mirror".into()), Some(5))
        );
        let served = |source: &str| [mirror, direct].map(|method| method.serves(&source.parse().unwrap()));
        assert_eq!(served("hashicorp/aws"), [true, false]);
        assert_eq!(served("registry.opentofu.org/hashicorp/null"), [true, true]);
        assert_eq!(served("other.test/hashicorp/aws"), [false, true]);
    }
}

#[tokio::test]
async fn a_token_belongs_to_one_host_and_a_variable_wins() {
    let saved = r#"{"credentials": {"my-host.test": {"token": "saved"}, "b.test:8443": {"token": "port"}}}"#;
    let variables = [("TF_TOKEN_my__host_test", "variable"), ("TF_TOKEN_xn____caf__dma_fr", "café")];
    let (config, _) = load(&[(".terraform.d/credentials.tfrc.json", saved)], &variables);
    let expected = [
        ("my-host.test:443", Some("variable")),
        ("café.fr", Some("café")),
        ("b.test:8443", Some("port")),
        ("b.test", None),
        ("sub.my-host.test", None),
    ];
    for (host, expected) in expected {
        assert_eq!(token(&config, host).await.as_deref(), expected, "{host}");
    }
}

#[test]
fn an_empty_cache_folder_means_none() {
    assert_eq!(load(&[(".tofurc", "plugin_cache_dir = \"\"")], &[]).0.plugin_cache, None);
}

#[test]
fn a_mistake_is_placed_without_quoting_the_file_and_stops_installation() {
    let mistakes = [
        ("\ncredentials \"a.test\" { token = “secret” }", ":2: expected a value"),
        ("credentials \"a.test\" {\n  token = \"secret\n}", ":2: a string is not closed"),
        ("provider_installation {\n  oci_mirror {}\n}", ":2: terrane has no installation method `oci_mirror`"),
        ("provider_installation {\n  direct { excludes = [] }\n}", ":2: `direct` has no argument `excludes`"),
        ("provider_installation { network_mirror { url = \"http://a.test/\" } }", ":1: a network mirror's URL"),
        ("provider_installation { direct { include = [\"hashi*/aws\"] } }", "is no pattern"),
        (&"a ".repeat(100_000), "nested too deeply"),
    ];
    for (text, expected) in mistakes {
        let (config, warnings) = load(&[(".tofurc", text)], &[]);
        assert!(config.is_damaged && warnings[0].contains(expected) && !warnings[0].contains("secret"), "{warnings:?}");
    }
    let (config, warnings) = load(&[(".tofurc", "plugin_cash_dir = \"/a\"")], &[]);
    assert!(!config.is_damaged && warnings[0].contains("no setting `plugin_cash_dir`"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_mistake_in_a_damaged_file_is_placed_within_it(start in 0..SAMPLE.len(), length in 0..30usize, patch in r#"[{}\[\]"\\=,#/*\né]{0,4}"#) {
        let mut text = SAMPLE.to_owned();
        text.replace_range(start..SAMPLE.len().min(start + length), &patch);
        if let Err(mistake) = document::parse(&text) {
            prop_assert!((1..=text.split('\n').count()).contains(&mistake.line));
        }
    }
}
