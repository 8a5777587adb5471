//! IndexNow, which tells Bing, Yandex and others that URLs changed.

use serde_json::json;

use crate::http::Http;

pub const MAX_URLS: usize = 10_000;

pub struct IndexNow {
    pub(crate) http: Http,
    pub(crate) endpoint: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Received,
    /// Sending the same again would be refused again.
    Rejected,
    /// A person must put the key or its file right; the URLs can wait for that.
    KeyRefused,
    TryLater,
}

pub struct Answer {
    pub fate: Fate,
    pub status: Option<u16>,
    pub meaning: String,
}

impl IndexNow {
    pub async fn submit(&self, host: &str, key: &str, key_file: &str, urls: &[&str]) -> Answer {
        let body =
            json!({"host": host, "key": key, "keyLocation": key_file, "urlList": urls}).to_string();
        let request = |client: &reqwest::Client| {
            client
                .post(&self.endpoint)
                .header("content-type", "application/json; charset=utf-8")
                .body(body)
        };
        let reply = match self.http.send(request).await {
            Ok(reply) => reply,
            Err(cause) => {
                return Answer {
                    fate: Fate::TryLater,
                    status: None,
                    meaning: cause.to_string(),
                };
            }
        };
        let (fate, meaning) = match reply.status {
            200 => (Fate::Received, "received".into()),
            202 => (
                Fate::Received,
                "received; the key is not checked yet".into(),
            ),
            400 => (Fate::Rejected, "the request was malformed".into()),
            403 if reply.json()["errorCode"] == "SiteVerificationNotCompleted" => {
                (Fate::TryLater, "the key is still being verified".into())
            }
            403 => (Fate::KeyRefused, "the key was refused".into()),
            422 => (
                Fate::Rejected,
                format!("the URLs are not on {host}, or the key is badly formed"),
            ),
            429 => (Fate::TryLater, "too many requests".into()),
            _ => (Fate::TryLater, "an unexpected reply".into()),
        };
        Answer {
            fate,
            status: Some(reply.status),
            meaning: format!("{}: {meaning}", reply.status),
        }
    }
}
