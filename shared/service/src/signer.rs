//! Signs cursors, cookies and form tokens with a key drawn from the admin token.

use aws_lc_rs::{constant_time, digest, hmac};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

#[derive(Clone)]
pub struct Signer(hmac::Key);

impl Signer {
    pub(crate) fn new(admin_token: &str) -> Signer {
        Signer(hmac::Key::new(hmac::HMAC_SHA256, admin_token.as_bytes()))
    }

    /// Key material for a library that does its own signing.
    pub fn derive_key(&self, purpose: &str) -> Vec<u8> {
        let seed = hmac::sign(&self.0, format!("key\n{purpose}").as_bytes());
        digest::digest(&digest::SHA512, seed.as_ref())
            .as_ref()
            .to_vec()
    }

    /// `purpose` keeps what was signed for one use from passing for another.
    pub fn tag(&self, purpose: &str, text: &str) -> String {
        BASE64_URL_SAFE_NO_PAD
            .encode(&hmac::sign(&self.0, format!("{purpose}\n{text}").as_bytes()).as_ref()[..18])
    }

    pub fn seal(&self, purpose: &str, text: &str) -> String {
        format!(
            "{}.{}",
            BASE64_URL_SAFE_NO_PAD.encode(text),
            self.tag(purpose, text)
        )
    }

    pub fn open(&self, purpose: &str, sealed: &str) -> Option<String> {
        let (text, tag) = sealed.split_once('.')?;
        String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(text).ok()?)
            .ok()
            .filter(|text| same_secret(tag, &self.tag(purpose, text)))
    }
}

pub fn hash(secret: &str) -> String {
    hex::encode(digest::digest(&digest::SHA256, secret.as_bytes()))
}

/// Compares in constant time. Hashing first keeps the length secret too.
pub fn same_secret(one: &str, other: &str) -> bool {
    constant_time::verify_slices_are_equal(hash(one).as_bytes(), hash(other).as_bytes()).is_ok()
}
