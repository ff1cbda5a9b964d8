//! TLS, set up on first use: loading the system's roots would triple the time of a test that needs none.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

use rustls_native_certs::{CertificateResult, load_certs_from_paths, load_native_certs};
use tokio::net::TcpStream;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use tokio_rustls::rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::sign::SigningKey;
use tokio_rustls::rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, ServerConfig, SignatureScheme,
};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use super::route::{Identity, Tls};
use crate::util::lock;

/// A part of [`ALL_ROOTS`] that is nearly always enough. The rest is a folder with the same roots again, a file each.
static BUNDLED_ROOTS: LazyLock<RootCertStore> =
    LazyLock::new(|| store(load_certs_from_paths(bundle().as_deref(), None)));
static ALL_ROOTS: LazyLock<RootCertStore> = LazyLock::new(|| store(load_native_certs()));

const NO_PROVIDER: &str = "this needs gatf's feature `tls-ring` or `tls-aws-lc`";

/// Without `any_version`, only HTTP/1.1 is offered.
pub(super) async fn connect(
    stream: TcpStream,
    host: &str,
    tls: &Tls,
    any_version: bool,
) -> Result<TlsStream<TcpStream>, String> {
    static CONFIGS: Mutex<Vec<(Tls, Arc<ClientConfig>)>> = Mutex::new(Vec::new());
    let known = lock(&CONFIGS).iter().find(|(own, _)| own == tls).map(|(_, config)| config.clone());
    let mut config =
        known.map_or_else(|| config(tls).inspect(|config| lock(&CONFIGS).push((tls.clone(), config.clone()))), Ok)?;
    if !any_version {
        Arc::make_mut(&mut config).alpn_protocols.remove(0);
    }
    let name = ServerName::try_from(host.to_owned()).map_err(|error| error.to_string())?;
    TlsConnector::from(config).connect(name, stream).await.map_err(|error| format!("TLS failed: {error}"))
}

/// Always passed explicitly: installing a process-wide default would change the user's own code.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds several times faster than aws-lc")]
fn provider() -> Option<CryptoProvider> {
    let built_in: &[fn() -> CryptoProvider] = &[
        #[cfg(feature = "tls-aws-lc")]
        crypto::aws_lc_rs::default_provider,
        #[cfg(feature = "tls-ring")]
        crypto::ring::default_provider,
    ];
    built_in.first().map(|make| make())
}

pub(crate) fn sha256(bytes: &[u8]) -> Result<Vec<u8>, String> {
    let suites = provider().ok_or(NO_PROVIDER)?.cipher_suites;
    let mut hashes = suites.iter().filter_map(|suite| Some(suite.tls13()?.common.hash_provider));
    let hash = hashes.find(|hash| hash.algorithm() == crypto::hash::HashAlgorithm::SHA256).ok_or(NO_PROVIDER)?;
    Ok(hash.hash(bytes).as_ref().to_vec())
}

/// Not from the run's seed, which is printed.
pub(crate) fn unguessable() -> Result<[u8; 32], String> {
    let mut bytes = [0; 32];
    provider().ok_or(NO_PROVIDER)?.secure_random.fill(&mut bytes).map_err(|_| "the system gives no random numbers")?;
    Ok(bytes)
}

/// A chain of certificates, and the private key of the first.
pub(crate) type KeyPair = (Vec<CertificateDer<'static>>, PrivateKeyDer<'static>);

impl Identity {
    pub(crate) fn read(&self) -> Result<KeyPair, String> {
        Ok((certificates(&self.certificate)?, private_key(self)?))
    }
}

pub(crate) fn signing_key(key: PrivateKeyDer<'static>) -> Result<Arc<dyn SigningKey>, String> {
    provider().ok_or(NO_PROVIDER)?.key_provider.load_private_key(key).map_err(|error| error.to_string())
}

/// For a server of HTTP/1.1.
pub(crate) fn acceptor((chain, key): KeyPair) -> Result<TlsAcceptor, String> {
    let config = ServerConfig::builder_with_provider(Arc::new(provider().ok_or(NO_PROVIDER)?))
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
        .map_err(|error| format!("the certificate cannot be used with its key: {error}"))?;
    Ok(Arc::new(config).into())
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(all) if all.is_empty() => Err(format!("{} holds no certificate in PEM", path.display())),
        read => read.map_err(|error| format!("{} cannot be read: {error}", path.display())),
    }
}

fn private_key(identity: &Identity) -> Result<PrivateKeyDer<'static>, String> {
    const ENCRYPTED: &str = "-----BEGIN ENCRYPTED PRIVATE KEY-----";
    let path = identity.key.as_ref().unwrap_or(&identity.certificate);
    let read = std::fs::read_to_string(path).map_err(|error| error.to_string());
    let key = read.and_then(|pem| match (pem.contains(ENCRYPTED), &identity.password) {
        (false, _) => PrivateKeyDer::from_pem_slice(pem.as_bytes()).map_err(|error| error.to_string()),
        (true, None) => Err("it is encrypted, and no `password` is given".to_owned()),
        (true, Some(password)) => decrypt(&pem, password),
    });
    key.map_err(|cause| format!("the private key in {} cannot be read: {cause}", path.display()))
}

#[cfg(feature = "encrypted-keys")]
fn decrypt(pem: &str, password: &str) -> Result<PrivateKeyDer<'static>, String> {
    // Under this label the one PEM reader finds the section.
    let sealed = PrivateKeyDer::from_pem_slice(pem.replace("ENCRYPTED PRIVATE", "PRIVATE").as_bytes())
        .map_err(|error| error.to_string())?;
    let sealed = pkcs8::EncryptedPrivateKeyInfoRef::try_from(sealed.secret_der()).map_err(|error| error.to_string())?;
    let key = sealed.decrypt(password).map_err(|_| "the password is wrong")?;
    Ok(PrivateKeyDer::Pkcs8(key.as_bytes().to_vec().into()))
}

#[cfg(not(feature = "encrypted-keys"))]
fn decrypt(_: &str, _: &str) -> Result<PrivateKeyDer<'static>, String> {
    Err("it is encrypted, which needs gatf's feature `encrypted-keys`".to_owned())
}

pub(crate) fn config(tls: &Tls) -> Result<Arc<ClientConfig>, String> {
    let provider = Arc::new(provider().ok_or(NO_PROVIDER)?);
    let own = tls.authorities.iter().map(|path| certificates(path)).collect::<Result<Vec<_>, _>>()?.concat();
    let mut own_roots = RootCertStore::empty();
    own_roots.add_parsable_certificates(own.iter().cloned());
    let verifier =
        Verifier { accept_all: tls.accept_all, own, own_roots, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let mut config =
        match &tls.identity {
            None => builder.with_no_client_auth(),
            Some(identity) => builder
                .with_client_auth_cert(certificates(&identity.certificate)?, private_key(identity)?)
                .map_err(|error| format!("{} cannot be used with its key: {error}", identity.certificate.display()))?,
        };
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Arc::new(config))
}

/// The file among what `load_native_certs` reads. Either variable takes the place of the system's roots.
fn bundle() -> Option<PathBuf> {
    #[cfg(target_os = "linux")]
    if env::var_os("SSL_CERT_FILE").or(env::var_os("SSL_CERT_DIR")).is_none() {
        return openssl_probe::probe().cert_file;
    }
    env::var_os("SSL_CERT_FILE").map(PathBuf::from)
}

fn store(found: CertificateResult) -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(found.certs);
    roots
}

/// Checks what rustls's own verifier does, but loads no more roots than it needs.
#[derive(Debug)]
struct Verifier {
    /// `acceptAllCerts`. Signatures go unchecked too, since that means parsing a certificate that may be too old.
    accept_all: bool,
    /// The certificates that the suite trusts.
    own: Vec<CertificateDer<'static>>,
    own_roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if !self.accept_all {
            // A self-signed certificate usually calls itself a CA, and would be refused as a server's for that.
            let is_trusted_itself = self.own.contains(own);
            let own = ParsedCertificate::try_from(own)?;
            let verify =
                |roots| verify_server_cert_signed_by_trust_anchor(&own, roots, chain, now, self.algorithms.all);
            match verify(&self.own_roots) {
                Err(Error::InvalidCertificate(CertificateError::Other(_))) if is_trusted_itself => {}
                Err(Error::InvalidCertificate(CertificateError::UnknownIssuer)) => {
                    verify(&BUNDLED_ROOTS).or_else(|_| verify(&ALL_ROOTS))?
                }
                verdict => verdict?,
            }
            verify_server_name(&own, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.accept_all {
            return Ok(HandshakeSignatureValid::assertion());
        }
        crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.accept_all {
            return Ok(HandshakeSignatureValid::assertion());
        }
        crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
