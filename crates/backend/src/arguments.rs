//! The arguments of each backend: those of Terraform and of OpenTofu together.

use std::fmt;
use std::str::FromStr;

use self::Shape::{Flag, Map, Nested, Number, Set, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Local,
    S3,
    Postgres,
    Http,
}

impl Kind {
    const ALL: [Self; 4] = [Self::Local, Self::S3, Self::Postgres, Self::Http];

    pub fn name(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::S3 => "s3",
            Self::Postgres => "pg",
            Self::Http => "http",
        }
    }

    pub fn has_workspaces(self) -> bool {
        self != Self::Http
    }

    pub fn arguments(self) -> &'static [Argument] {
        match self {
            Self::Local => LOCAL,
            Self::S3 => S3,
            Self::Postgres => POSTGRES,
            Self::Http => HTTP,
        }
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let refusal = || format!("the backend {name:?} is not supported: terrane has local, s3, pg and http");
        Self::ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(refusal)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

#[derive(Debug, PartialEq)]
pub struct Argument {
    pub name: &'static str,
    pub(crate) shape: Shape,
    /// If not, only OpenTofu has it.
    pub(crate) in_terraform: bool,
}

/// Sets and maps are of strings.
#[derive(Debug, PartialEq)]
pub(crate) enum Shape {
    Text,
    Flag,
    Number,
    Set,
    Map,
    Nested(&'static [Argument]),
}

const fn terraform(name: &'static str, shape: Shape) -> Argument {
    Argument { name, shape, in_terraform: true }
}

const fn opentofu(name: &'static str, shape: Shape) -> Argument {
    Argument { name, shape, in_terraform: false }
}

const LOCAL: &[Argument] = &[terraform("path", Text), terraform("workspace_dir", Text)];

const POSTGRES: &[Argument] = &[
    terraform("conn_str", Text),
    terraform("schema_name", Text),
    terraform("skip_index_creation", Flag),
    terraform("skip_schema_creation", Flag),
    terraform("skip_table_creation", Flag),
    opentofu("index_name", Text),
    opentofu("table_name", Text),
];

const HTTP: &[Argument] = &[
    terraform("address", Text),
    terraform("client_ca_certificate_pem", Text),
    terraform("client_certificate_pem", Text),
    terraform("client_private_key_pem", Text),
    terraform("lock_address", Text),
    terraform("lock_method", Text),
    terraform("password", Text),
    terraform("retry_max", Number),
    terraform("retry_wait_max", Number),
    terraform("retry_wait_min", Number),
    terraform("skip_cert_verification", Flag),
    terraform("unlock_address", Text),
    terraform("unlock_method", Text),
    terraform("update_method", Text),
    terraform("username", Text),
    opentofu("headers", Map),
];

const S3: &[Argument] = &[
    terraform("access_key", Text),
    terraform("acl", Text),
    terraform("allowed_account_ids", Set),
    terraform("assume_role", Nested(ASSUME_ROLE)),
    terraform("assume_role_with_web_identity", Nested(WEB_IDENTITY)),
    terraform("bucket", Text),
    terraform("custom_ca_bundle", Text),
    terraform("dynamodb_endpoint", Text),
    terraform("dynamodb_table", Text),
    terraform("ec2_metadata_service_endpoint", Text),
    terraform("ec2_metadata_service_endpoint_mode", Text),
    terraform("encrypt", Flag),
    terraform("endpoint", Text),
    terraform("endpoints", Nested(ENDPOINTS)),
    terraform("forbidden_account_ids", Set),
    terraform("force_path_style", Flag),
    terraform("http_proxy", Text),
    terraform("https_proxy", Text),
    terraform("iam_endpoint", Text),
    terraform("insecure", Flag),
    terraform("key", Text),
    terraform("kms_key_id", Text),
    terraform("max_retries", Number),
    terraform("no_proxy", Text),
    terraform("profile", Text),
    terraform("region", Text),
    terraform("retry_mode", Text),
    terraform("secret_key", Text),
    terraform("shared_config_files", Set),
    terraform("shared_credentials_file", Text),
    terraform("shared_credentials_files", Set),
    terraform("skip_credentials_validation", Flag),
    terraform("skip_metadata_api_check", Flag),
    terraform("skip_region_validation", Flag),
    terraform("skip_requesting_account_id", Flag),
    terraform("skip_s3_checksum", Flag),
    terraform("sse_customer_key", Text),
    terraform("sts_endpoint", Text),
    terraform("sts_region", Text),
    terraform("token", Text),
    terraform("use_dualstack_endpoint", Flag),
    terraform("use_fips_endpoint", Flag),
    terraform("use_lockfile", Flag),
    terraform("use_path_style", Flag),
    terraform("workspace_key_prefix", Text),
    opentofu("assume_role_duration_seconds", Number),
    opentofu("assume_role_policy", Text),
    opentofu("assume_role_policy_arns", Set),
    opentofu("assume_role_tags", Map),
    opentofu("assume_role_transitive_tag_keys", Set),
    opentofu("external_id", Text),
    opentofu("lock_tags", Map),
    opentofu("role_arn", Text),
    opentofu("session_name", Text),
    opentofu("state_tags", Map),
];

const ENDPOINTS: &[Argument] = &[
    terraform("dynamodb", Text),
    terraform("iam", Text),
    terraform("s3", Text),
    terraform("sso", Text),
    terraform("sts", Text),
];

const ASSUME_ROLE: &[Argument] = &[
    terraform("duration", Text),
    terraform("external_id", Text),
    terraform("policy", Text),
    terraform("policy_arns", Set),
    terraform("role_arn", Text),
    terraform("session_name", Text),
    terraform("source_identity", Text),
    terraform("tags", Map),
    terraform("transitive_tag_keys", Set),
];

const WEB_IDENTITY: &[Argument] = &[
    terraform("duration", Text),
    terraform("policy", Text),
    terraform("policy_arns", Set),
    terraform("role_arn", Text),
    terraform("session_name", Text),
    terraform("web_identity_token", Text),
    terraform("web_identity_token_file", Text),
];
