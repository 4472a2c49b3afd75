//! The AWS clients: their region, endpoints and retries.

use aws_config::retry::RetryConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use aws_sdk_s3::config::{RequestChecksumCalculation, ResponseChecksumValidation, StalledStreamProtectionConfig};

use super::connector::transport;
use super::credentials;
use crate::Settings;
use crate::sources::{from_home, variable};

const DEFAULT_RETRIES: u32 = 5;

pub struct Clients {
    config: SdkConfig,
    pub s3_endpoint: Option<String>,
    dynamodb_endpoint: Option<String>,
    uses_path_style: bool,
}

impl Clients {
    pub async fn new(settings: &Settings) -> Result<Self, String> {
        if settings.nested("endpoints").has("sso") {
            return Err("`endpoints.sso` is not supported".to_owned());
        }
        let region = Region::new(settings.required("region", &["AWS_REGION", "AWS_DEFAULT_REGION"])?);
        let retries = match settings.text_or("retry_mode", &["AWS_RETRY_MODE"]).as_deref() {
            None | Some("standard") => RetryConfig::standard(),
            Some("adaptive") => RetryConfig::adaptive(),
            Some(_) => return Err("`retry_mode` must be standard or adaptive".to_owned()),
        };
        let attempts = settings.number_or("max_retries", &[])?.unwrap_or(DEFAULT_RETRIES).saturating_add(1);
        let (transport, files) = (transport(settings)?, profile_files(settings));
        let sources = credentials::sources(settings, &region, &transport, &files)?;
        let mut loader = aws_config::defaults(BehaviorVersion::latest())
            .region(region)
            .retry_config(retries.with_max_attempts(attempts))
            .http_client(transport)
            // It takes an upload that waits in the system's buffers for stalled. The connector has its own limits.
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
            .profile_files(files)
            .credentials_provider(sources);
        if let Some(profile) = settings.text("profile") {
            loader = loader.profile_name(profile);
        }
        if settings.has("use_fips_endpoint") {
            loader = loader.use_fips(settings.flag("use_fips_endpoint"));
        }
        if settings.has("use_dualstack_endpoint") {
            loader = loader.use_dual_stack(settings.flag("use_dualstack_endpoint"));
        }
        let base = loader.load().await;
        let credentials = credentials::in_effect(settings, &base, endpoint(settings, "sts", "sts_endpoint"))?;
        Ok(Self {
            config: base.into_builder().credentials_provider(credentials).build(),
            s3_endpoint: endpoint(settings, "s3", "endpoint"),
            dynamodb_endpoint: endpoint(settings, "dynamodb", "dynamodb_endpoint"),
            uses_path_style: settings.flag("use_path_style") || settings.flag("force_path_style"),
        })
    }

    pub fn config(&self) -> &SdkConfig {
        &self.config
    }

    pub fn s3(&self) -> aws_sdk_s3::Client {
        // Checksums of the SDK's choosing break stores that only resemble S3.
        let mut config = aws_sdk_s3::config::Builder::from(&self.config)
            .force_path_style(self.uses_path_style)
            .request_checksum_calculation(RequestChecksumCalculation::WhenRequired)
            .response_checksum_validation(ResponseChecksumValidation::WhenRequired);
        if let Some(url) = &self.s3_endpoint {
            config = config.endpoint_url(url);
        }
        aws_sdk_s3::Client::from_conf(config.build())
    }

    pub fn cloudformation(&self) -> aws_sdk_cloudformation::Client {
        aws_sdk_cloudformation::Client::new(&self.config)
    }

    pub fn dynamodb(&self) -> aws_sdk_dynamodb::Client {
        let mut config = aws_sdk_dynamodb::config::Builder::from(&self.config);
        if let Some(url) = &self.dynamodb_endpoint {
            config = config.endpoint_url(url);
        }
        aws_sdk_dynamodb::Client::from_conf(config.build())
    }
}

/// Where this gives none, the SDK goes by `AWS_ENDPOINT_URL` and the profile.
pub fn endpoint(settings: &Settings, service: &str, older_argument: &str) -> Option<String> {
    let upper = service.to_uppercase();
    let variables = [format!("AWS_ENDPOINT_URL_{upper}"), format!("AWS_{upper}_ENDPOINT")];
    let given = settings.nested("endpoints").text(service);
    let url = given.or_else(|| settings.text_or(older_argument, &[&variables[0], &variables[1]]))?;
    Some(if url.contains("://") { url } else { format!("https://{url}") })
}

fn profile_files(settings: &Settings) -> EnvConfigFiles {
    let mut config = settings.texts("shared_config_files");
    if config.is_empty() {
        config.extend(variable("AWS_SHARED_CONFIG_FILE"));
    }
    let mut credentials = settings.texts("shared_credentials_files");
    credentials.extend(settings.text("shared_credentials_file"));
    let mut files = EnvConfigFiles::builder();
    for (kind, paths) in [(EnvConfigFileKind::Config, config), (EnvConfigFileKind::Credentials, credentials)] {
        if paths.is_empty() {
            files = match kind {
                EnvConfigFileKind::Config => files.include_default_config_file(true),
                EnvConfigFileKind::Credentials => files.include_default_credentials_file(true),
            };
        }
        for path in paths.iter().map(|path| from_home(path)) {
            // As for the peers, a file that only some machines have is no error on the others.
            files = if path.exists() { files.with_file(kind, path) } else { files.with_contents(kind, "") };
        }
    }
    files.build()
}
