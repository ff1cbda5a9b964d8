//! The certificate of a mock that is given none.
//!
//! Its key is Ed25519, the one kind that is just random bytes, so that no crate for making certificates is needed.

use tokio_rustls::rustls::SignatureScheme;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;

use crate::http::tls::{self, KeyPair};

// The tags of DER.
const INTEGER: u8 = 0x02;
const BITS: u8 = 0x03;
const BYTES: u8 = 0x04;
const ID: u8 = 0x06;
const TEXT: u8 = 0x0c;
const SHORT_TIME: u8 = 0x17;
const TIME: u8 = 0x18;
const SEQUENCE: u8 = 0x30;
const SET: u8 = 0x31;
const VERSION: u8 = 0xa0;

const ED25519: &[u8] = &[0x2b, 0x65, 0x70];
const COMMON_NAME: &[u8] = &[0x55, 0x04, 0x03];
const X509_V3: u8 = 2;

/// Nothing here is longer than 255 bytes.
fn der(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let content = parts.concat();
    let long_form: &[u8] = if content.len() > 127 { &[0x81] } else { &[] };
    [&[tag], long_form, &[content.len() as u8], &content].concat()
}

/// Only a client that verifies nothing will take it.
pub(super) fn self_signed() -> Result<KeyPair, String> {
    let algorithm = der(SEQUENCE, &[&der(ID, &[ED25519])]);
    let seed = der(BYTES, &[&der(BYTES, &[&tls::unguessable()?])]);
    let key = PrivateKeyDer::Pkcs8(der(SEQUENCE, &[&der(INTEGER, &[&[0]]), &algorithm, &seed]).into());
    let (signing, failed) = (tls::signing_key(key.clone_key())?, "no certificate could be made");

    let name = der(SEQUENCE, &[&der(ID, &[COMMON_NAME]), &der(TEXT, &[b"localhost"])]);
    let name = der(SEQUENCE, &[&der(SET, &[&name])]);
    let validity = der(SEQUENCE, &[&der(SHORT_TIME, &[b"200101000000Z"]), &der(TIME, &[b"99991231235959Z"])]);
    let (version, serial) = (der(VERSION, &[&der(INTEGER, &[&[X509_V3]])]), der(INTEGER, &[&[1]]));
    let public = signing.public_key().ok_or(failed)?;
    let facts = der(SEQUENCE, &[&version, &serial, &algorithm, &name, &validity, &name, &public]);

    let signer = signing.choose_scheme(&[SignatureScheme::ED25519]).ok_or(failed)?;
    let signature = der(BITS, &[&[0], &signer.sign(&facts).map_err(|_| failed)?]);
    Ok((vec![der(SEQUENCE, &[&facts, &algorithm, &signature]).into()], key))
}
