//! The one-time password of RFC 6238: SHA-1, 30 seconds and six digits.

use sha1_smol::Sha1;

const BLOCK: usize = 64;

/// Nothing if the secret is not base32.
pub(super) fn at(secret: &str, unix_seconds: u64) -> Option<String> {
    let digest = hmac(&base32(secret)?, &(unix_seconds / 30).to_be_bytes());
    let number = u32::from_be_bytes(*digest[usize::from(digest[19] & 0xf)..].first_chunk()?);
    Some(format!("{:06}", (number & 0x7fff_ffff) % 1_000_000))
}

fn sha1(bytes: &[u8]) -> [u8; 20] {
    Sha1::from(bytes).digest().bytes()
}

fn hmac(key: &[u8], message: &[u8]) -> [u8; 20] {
    let mut key = if key.len() > BLOCK { sha1(key).to_vec() } else { key.to_vec() };
    key.resize(BLOCK, 0);
    let round = |pad: u8, rest: &[u8]| sha1(&Vec::from_iter(key.iter().map(|byte| byte ^ pad).chain(rest.to_vec())));
    round(0x5c, &round(0x36, message))
}

fn base32(text: &str) -> Option<Vec<u8>> {
    let (mut bytes, mut held, mut bits) = (Vec::new(), 0_u16, 0);
    for letter in text.trim_end_matches('=').bytes() {
        let value = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".iter().position(|own| *own == letter.to_ascii_uppercase())?;
        (held, bits) = (held << 5 | value as u16, bits + 5);
        if bits >= 8 {
            bits -= 8;
            bytes.push((held >> bits) as u8);
        }
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vectors_of_the_rfc() {
        let secret = "GEZDGNBVGY3TQOJQgezdgnbvgy3tqojq";
        for (time, password) in [(59, "287082"), (1_111_111_109, "081804"), (1_234_567_890, "005924")] {
            assert_eq!(at(secret, time).unwrap(), password);
        }
        assert_eq!(at("not base 32!", 0), None);
    }
}
