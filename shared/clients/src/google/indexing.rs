//! The Indexing API. No reply from it means "indexed".

use serde_json::{Value, json};

use super::error::GoogleError;
use super::{Google, Result, Token, multipart};

pub const MAX_BATCH: usize = 100;
/// A URL holds no line break, so no part can hold a line that starts with this.
const BOUNDARY: &str = "indexwatch_batch";

pub struct Notice<'a> {
    pub url: &'a str,
    pub deleted: bool,
}

impl Google {
    /// One attempt. Each notice gets its own outcome: what the reply says of it, or why it failed.
    pub async fn publish(
        &self,
        token: &Token,
        notices: &[Notice<'_>],
    ) -> Result<Vec<Result<&'static str>>> {
        let mut body = String::new();
        for (index, notice) in notices.iter().enumerate() {
            let call = json!({"url": notice.url, "type": if notice.deleted { "URL_DELETED" } else { "URL_UPDATED" }})
                .to_string();
            body += &format!(
                "--{BOUNDARY}\r\nContent-Type: application/http\r\nContent-Transfer-Encoding: binary\r\nContent-ID: <url+{index}>\r\n\r\n\
                 POST /v3/urlNotifications:publish HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{call}\r\n",
                call.len()
            );
        }
        body += &format!("--{BOUNDARY}--\r\n");
        let endpoint = format!("{}/batch", self.endpoints.indexing);
        let content_type = format!("multipart/mixed; boundary={BOUNDARY}");
        let reply = self
            .call(token, |client| {
                client
                    .post(endpoint)
                    .header("content-type", content_type)
                    .body(body)
            })
            .await?;
        let parts = multipart::parts(
            reply.header("content-type").unwrap_or_default(),
            &reply.body,
        );
        let outcome = |index: usize| match parts
            .iter()
            .find(|part| part.id == format!("response-url+{index}"))
        {
            Some(part)
                if part.status == 200
                    && String::from_utf8_lossy(part.body).contains("notifyTime") =>
            {
                Ok("accepted")
            }
            Some(part) if part.status == 200 => Ok("accepted, unconfirmed"),
            Some(part) => Err(GoogleError::of_reply(part.status, part.body)),
            None => Err(GoogleError::Transient(
                "the batch reply has no part for it".into(),
            )),
        };
        Ok((0..notices.len()).map(outcome).collect())
    }

    /// `None` is what most projects get even after a successful notice, so it never means "send again".
    pub async fn metadata(&self, token: &Token, url: &str) -> Result<Option<Value>> {
        let endpoint = format!("{}/v3/urlNotifications/metadata", self.endpoints.indexing);
        match self
            .call(token, |client| client.get(endpoint).query(&[("url", url)]))
            .await
        {
            Ok(reply) => Ok(Some(reply.json())),
            Err(GoogleError::NotFound(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
