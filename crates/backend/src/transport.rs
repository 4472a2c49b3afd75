//! TLS and HTTP settings that the remote backends share.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// Long enough to move a large state over a slow line.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(600);

/// How much of a server's certificate is checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verification {
    Nothing,
    Chain,
    ChainAndName,
}

pub struct Tls {
    pub verification: Verification,
    /// In PEM, in place of the system's.
    pub authorities: Option<String>,
    /// The client's certificate and key, in PEM.
    pub identity: Option<(String, String)>,
}

impl Tls {
    pub fn config(&self) -> Result<ClientConfig, String> {
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far quicker than aws-lc")]
        let provider = rustls::crypto::ring::default_provider();
        let algorithms = provider.signature_verification_algorithms;
        let builder = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
        let builder = builder.map_err(|error| error.to_string())?;
        let lenient = |roots| Arc::new(Lenient { roots, algorithms });
        let builder = match self.verification {
            Verification::ChainAndName => builder.with_root_certificates(self.roots()?),
            Verification::Chain => builder.dangerous().with_custom_certificate_verifier(lenient(Some(self.roots()?))),
            Verification::Nothing => builder.dangerous().with_custom_certificate_verifier(lenient(None)),
        };
        let Some((certificate, key)) = &self.identity else { return Ok(builder.with_no_client_auth()) };
        let key =
            PrivateKeyDer::from_pem_slice(key.as_bytes()).map_err(|_| "the client's key is no unencrypted PEM key")?;
        let config = builder.with_client_auth_cert(certificates(certificate, "the client's certificate")?, key);
        config.map_err(|error| format!("the client's certificate cannot be used: {error}"))
    }

    fn roots(&self) -> Result<RootCertStore, String> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &self.authorities {
            Some(pem) => certificates(pem, "the certificate authority")?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        Ok(roots)
    }
}

fn certificates(pem: &str, what: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let certificates = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>();
    certificates.ok().filter(|found| !found.is_empty()).ok_or_else(|| format!("{what} is no PEM certificate"))
}

/// Does not check the server's name, nor its chain unless there are roots.
#[derive(Debug)]
struct Lenient {
    roots: Option<RootCertStore>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Lenient {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        _name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let certificate = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(&certificate, roots, intermediates, now, self.algorithms.all)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// A client that follows no redirect, and takes its proxies from the environment.
pub fn http_client(tls: ClientConfig) -> reqwest::ClientBuilder {
    reqwest::Client::builder()
        .user_agent(concat!("terrane/", env!("CARGO_PKG_VERSION")))
        .tls_backend_preconfigured(tls)
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(REQUEST_TIMEOUT)
}

pub fn causes(error: &impl Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(error.source(), |&cause| cause.source())
}

/// An error with its causes, on one line.
pub fn explain(error: impl Error) -> String {
    let mut parts: Vec<_> = [error.to_string()].into_iter().chain(causes(&error).map(ToString::to_string)).collect();
    parts.dedup();
    parts.join(": ")
}
