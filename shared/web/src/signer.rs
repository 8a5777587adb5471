//! Signs cursors, cookies and form tokens with a key drawn from the admin token.

use aws_lc_rs::hmac;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use indexwatch_jobs::manage::tokens::same_secret;

use crate::App;
use crate::error::Result;

#[derive(Clone)]
pub struct Signer(hmac::Key);

impl Signer {
    pub async fn of(app: &App) -> Result<Signer> {
        Ok(Signer(hmac::Key::new(
            hmac::HMAC_SHA256,
            app.admin_token.current().await?.as_bytes(),
        )))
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
