//! Signs cursors, cookies and form tokens, and encrypts what a browser must hold for us, with a key drawn from the admin token.

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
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

    fn cipher(&self, purpose: &str) -> Option<RandomizedNonceKey> {
        RandomizedNonceKey::new(&AES_256_GCM, &self.derive_key(purpose)[..32]).ok()
    }

    /// Unlike what is sealed, this cannot be read. `None` if the system has no randomness to give.
    pub(crate) fn encrypt(&self, purpose: &str, mut bytes: Vec<u8>) -> Option<String> {
        let nonce = self
            .cipher(purpose)?
            .seal_in_place_append_tag(Aad::empty(), &mut bytes)
            .ok()?;
        bytes.extend(nonce.as_ref());
        Some(BASE64_URL_SAFE_NO_PAD.encode(bytes))
    }

    pub(crate) fn decrypt(&self, purpose: &str, encrypted: &str) -> Option<Vec<u8>> {
        let mut bytes = BASE64_URL_SAFE_NO_PAD.decode(encrypted).ok()?;
        let nonce = bytes.split_off(bytes.len().checked_sub(NONCE_LEN)?);
        let nonce = Nonce::try_assume_unique_for_key(&nonce).ok()?;
        let plain = self
            .cipher(purpose)?
            .open_in_place(nonce, Aad::empty(), &mut bytes)
            .ok()?;
        Some(plain.to_vec())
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
