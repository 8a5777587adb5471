//! Slack's Web API, whose failures mostly arrive as HTTP 200.

use indexwatch_core::text::{clip, plain};
use indexwatch_core::time::Time;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use crate::http::Http;

pub struct Slack {
    pub(crate) http: Http,
    pub(crate) root: String,
}

#[derive(Debug, thiserror::Error)]
#[error("Slack: {code}{}", advice(code, needed_scope.as_deref()))]
pub struct SlackError {
    pub code: String,
    pub needed_scope: Option<String>,
    pub retry_after_seconds: Option<i64>,
}

impl SlackError {
    /// Slack's own refusals are single words. The rest are outages, and so are these few.
    fn may_pass(&self) -> bool {
        let passing = [
            "ratelimited",
            "rate_limited",
            "internal_error",
            "fatal_error",
        ];
        let is_missing_method = self.code == "HTTP 404";
        (self.code.contains(' ') && !is_missing_method) || passing.contains(&self.code.as_str())
    }
}

/// Slack gives a message back with each address wrapped as `<address>` or `<address|label>`.
fn without_links(message: &str) -> String {
    let mut parts = message.split('<');
    let mut bare = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (link, rest) = part.split_once('>').unwrap_or((part, ""));
        bare += link.split_once('|').map_or(link, |(_, label)| label);
        bare += rest;
    }
    bare
}

fn advice(code: &str, needed_scope: Option<&str>) -> String {
    if let Some(scope) = needed_scope {
        return format!("; give the app the scope {scope}, then install it again");
    }
    let advice = match code {
        "not_in_channel" => "; the bot is outside the channel, so type /invite and its name there",
        "channel_not_found" => {
            "; use the channel's id, and /invite the bot if the channel is private"
        }
        "is_archived" => "; choose a channel that is not archived",
        code if is_refused_token(code) => "; install the app again and store its new bot token",
        "missing_scope" => {
            "; give the app chat:write, im:write and channels:history (groups:history for a private channel), then install it again"
        }
        _ => "",
    };
    advice.to_owned()
}

fn is_refused_token(code: &str) -> bool {
    matches!(
        code,
        "not_authed" | "invalid_auth" | "account_inactive" | "token_revoked"
    )
}

pub struct Posted {
    pub channel: String,
    pub ts: String,
}

pub struct Message {
    pub ts: String,
    /// `None` for a bot.
    pub user: Option<String>,
    pub text: String,
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl Slack {
    async fn call(
        &self,
        token: &SecretString,
        request: impl FnOnce(&reqwest::Client) -> reqwest::RequestBuilder,
    ) -> Result<Value, SlackError> {
        let sent = self
            .http
            .send(|client| request(client).bearer_auth(token.expose_secret()))
            .await;
        let reply = sent.map_err(|error| SlackError {
            code: error.to_string(),
            needed_scope: None,
            retry_after_seconds: None,
        })?;
        let body = reply.json();
        if body["ok"] == true {
            return Ok(body);
        }
        let code = body["error"]
            .as_str()
            .map_or(format!("HTTP {}", reply.status), |code| clip(code, 40));
        let needed_scope = body["needed"].as_str().map(|scope| clip(scope, 100));
        Err(SlackError {
            code,
            needed_scope,
            retry_after_seconds: reply.header("retry-after").and_then(|it| it.parse().ok()),
        })
    }

    async fn write(
        &self,
        token: &SecretString,
        method: &str,
        body: Value,
    ) -> Result<Value, SlackError> {
        self.call(token, |client| {
            client.post(format!("{}/{method}", self.root)).json(&body)
        })
        .await
    }

    async fn read(
        &self,
        token: &SecretString,
        method: &str,
        query: &[(&str, &str)],
    ) -> Result<Value, SlackError> {
        self.call(token, |client| {
            client.get(format!("{}/{method}", self.root)).query(query)
        })
        .await
    }

    pub async fn post(
        &self,
        token: &SecretString,
        channel: &str,
        message: &str,
        thread: Option<&str>,
    ) -> Result<Posted, SlackError> {
        let mut body = json!({"channel": channel, "text": message, "unfurl_links": false, "unfurl_media": false});
        if let Some(thread) = thread {
            body["thread_ts"] = thread.into();
        }
        let reply = self.write(token, "chat.postMessage", body).await?;
        Ok(Posted {
            channel: reply["channel"].as_str().unwrap_or(channel).to_owned(),
            ts: text(&reply["ts"]),
        })
    }

    /// Looks for a message of ours whose acknowledgement never came. `None` also if Slack does not let us look.
    pub async fn find_posted(
        &self,
        token: &SecretString,
        channel: &str,
        message: &str,
        thread: Option<&str>,
        since: Time,
    ) -> Result<Option<Posted>, SlackError> {
        let oldest = since.timestamp().to_string();
        let mut query = vec![("channel", channel), ("oldest", &oldest), ("limit", "200")];
        let method = match thread {
            Some(_) => "conversations.replies",
            None => "conversations.history",
        };
        query.extend(thread.map(|thread| ("ts", thread)));
        let messages = match self.messages(token, method, &query).await {
            Ok(messages) => messages,
            Err(error) if error.may_pass() => return Err(error),
            Err(_) => return Ok(None),
        };
        let wanted = without_links(message);
        let found = messages
            .into_iter()
            .find(|other| other.user.is_none() && without_links(&other.text) == wanted);
        Ok(found.map(|found| Posted {
            channel: channel.to_owned(),
            ts: found.ts,
        }))
    }

    /// The channel for direct messages to a user.
    pub async fn open(&self, token: &SecretString, user: &str) -> Result<String, SlackError> {
        Ok(text(
            &self
                .write(token, "conversations.open", json!({"users": user}))
                .await?["channel"]["id"],
        ))
    }

    pub async fn permalink(
        &self,
        token: &SecretString,
        channel: &str,
        ts: &str,
    ) -> Result<String, SlackError> {
        Ok(text(
            &self
                .read(
                    token,
                    "chat.getPermalink",
                    &[("channel", channel), ("message_ts", ts)],
                )
                .await?["permalink"],
        ))
    }

    pub async fn replies(
        &self,
        token: &SecretString,
        channel: &str,
        ts: &str,
    ) -> Result<Vec<Message>, SlackError> {
        let query = [("channel", channel), ("ts", ts)];
        self.messages(token, "conversations.replies", &query).await
    }

    async fn messages(
        &self,
        token: &SecretString,
        method: &str,
        query: &[(&str, &str)],
    ) -> Result<Vec<Message>, SlackError> {
        let mut replies = Vec::new();
        let mut cursor = String::new();
        for _ in 0..20 {
            let mut query = query.to_vec();
            if !cursor.is_empty() {
                query.push(("cursor", &cursor));
            }
            let page = self.read(token, method, &query).await?;
            replies.extend(
                page["messages"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|message| Message {
                        ts: text(&message["ts"]),
                        user: if message["bot_id"].is_null() {
                            message["user"].as_str().map(str::to_owned)
                        } else {
                            None
                        },
                        text: text(&message["text"]),
                    }),
            );
            cursor = text(&page["response_metadata"]["next_cursor"]);
            if cursor.is_empty() {
                break;
            }
        }
        Ok(replies)
    }

    /// Finds out whether Slack knows the token. It looks at that before anything else.
    pub async fn probe_token(&self, token: &SecretString) -> Result<(), SlackError> {
        match self.permalink(token, "C0", "1.000000").await {
            Err(error) if is_refused_token(&error.code) || error.may_pass() => Err(error),
            _ => Ok(()),
        }
    }

    /// Finds out whether the bot may post, without posting: an empty message is refused last of all.
    pub async fn probe_posting(
        &self,
        token: &SecretString,
        channel: &str,
    ) -> Result<(), SlackError> {
        match self.post(token, channel, "", None).await {
            Err(error) if error.code != "no_text" => Err(error),
            _ => Ok(()),
        }
    }

    /// Asks for a thread that does not exist. Slack may look at a post's text before the bot's membership, so only
    /// this shows that the bot is in the channel.
    pub async fn probe_reading(
        &self,
        token: &SecretString,
        channel: &str,
    ) -> Result<(), SlackError> {
        match self.replies(token, channel, "1.000000").await {
            Err(error)
                if matches!(
                    error.code.as_str(),
                    "not_in_channel" | "channel_not_found" | "missing_scope"
                ) =>
            {
                Err(error)
            }
            _ => Ok(()),
        }
    }
}

/// Keeps text plain in a message. Slack reads `<…>` as links and mentions, and may link a bare `@name`.
pub fn escape(text: &str) -> String {
    let mut escaped = plain(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    for ping in ["@channel", "@here", "@everyone"] {
        escaped = escaped.replace(ping, &ping.replace('@', "@\u{200b}"));
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_text_pings_nobody() {
        assert_eq!(
            escape("<!channel> & @here"),
            "&lt;!channel&gt; &amp; @\u{200b}here"
        );
    }
}
