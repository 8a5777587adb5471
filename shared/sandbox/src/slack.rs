//! Slack's Web API: failures come as HTTP 200, and threads come in small pages.

use serde_json::{Value, json};

use crate::http::{Incoming, text};
use crate::{Reply, SlackMessage, World};

const REPLIES_A_PAGE: usize = 2;

/// Slack gives each bare address back in angle brackets.
fn with_links(text: &str) -> String {
    let wrap = |piece: &str| {
        let word = piece.trim_end_matches([' ', '\n', ',', ':']);
        if word.starts_with("http") {
            format!("<{word}>{}", &piece[word.len()..])
        } else {
            piece.to_owned()
        }
    };
    text.split_inclusive([' ', '\n']).map(wrap).collect()
}

impl World {
    pub const SLACK_TOKEN: &str = "xoxb-sandbox";

    pub fn say(
        &mut self,
        channel: &str,
        thread_ts: Option<&str>,
        user: Option<&str>,
        text: &str,
    ) -> String {
        let ts = format!("{}.{:06}", self.now().timestamp(), self.messages.len());
        let thread_ts = thread_ts.map(str::to_owned);
        let user = user.map(str::to_owned);
        self.messages.push(SlackMessage {
            channel: channel.to_owned(),
            ts: ts.clone(),
            thread_ts,
            user,
            text: text.to_owned(),
        });
        ts
    }

    pub(crate) fn slack(&mut self, request: &Incoming, method: &str) -> Reply {
        let mut body = self
            .slack_call(request, method)
            .unwrap_or_else(|error| json!({"error": error}));
        if body["ts"].is_string() && self.slack_replies_to_lose > 0 {
            self.slack_replies_to_lose -= 1;
            return Reply::html(504);
        }
        if body["error"] == "missing_scope" {
            body["needed"] = self.missing_slack_scope.clone().into();
        }
        body["ok"] = body.get("error").is_none().into();
        Reply::json(200, body)
    }

    fn slack_call(&mut self, request: &Incoming, method: &str) -> Result<Value, &'static str> {
        if request.bearer() != Self::SLACK_TOKEN {
            return Err("invalid_auth");
        }
        let body = request.json();
        let query = |name| request.query(name).unwrap_or_default();
        let member = |channel: &str| {
            if self.channels.contains(channel) || channel.starts_with('D') {
                Ok(())
            } else {
                Err("not_in_channel")
            }
        };
        match method {
            "chat.postMessage" if text(&body["text"]).is_empty() => Err("no_text"),
            "chat.postMessage" => {
                member(text(&body["channel"]))?;
                let ts = self.say(
                    text(&body["channel"]),
                    body["thread_ts"].as_str(),
                    None,
                    text(&body["text"]),
                );
                Ok(json!({"channel": body["channel"], "ts": ts}))
            }
            "conversations.open" => Ok(
                json!({"channel": {"id": format!("D{}", text(&body["users"]).strip_prefix('U').ok_or("user_not_found")?)}}),
            ),
            "chat.getPermalink" => {
                let message = self
                    .messages
                    .iter()
                    .find(|message| message.ts == query("message_ts"))
                    .ok_or("message_not_found")?;
                Ok(
                    json!({"permalink": format!("https://sandbox.slack.example/archives/{}/p{}", message.channel, message.ts.replace('.', ""))}),
                )
            }
            "conversations.replies" | "conversations.history"
                if self.missing_slack_scope.is_some() =>
            {
                Err("missing_scope")
            }
            "conversations.replies" | "conversations.history" => {
                member(&query("channel"))?;
                let is_thread = method == "conversations.replies";
                let is_asked_for = |it: &&SlackMessage| {
                    if is_thread {
                        it.ts == query("ts") || it.thread_ts == Some(query("ts"))
                    } else {
                        it.channel == query("channel")
                            && it.thread_ts.is_none()
                            && it.ts >= query("oldest")
                    }
                };
                let thread: Vec<_> = self.messages.iter().filter(is_asked_for).collect();
                let start = query("cursor").parse().unwrap_or(0);
                let shown = |message: &&SlackMessage| match &message.user {
                    Some(user) => {
                        json!({"ts": message.ts, "text": message.text, "user": user, "bot_id": null})
                    }
                    None => {
                        json!({"ts": message.ts, "text": with_links(&message.text), "user": "UBOT", "bot_id": "B1"})
                    }
                };
                let next = if start + REPLIES_A_PAGE < thread.len() {
                    (start + REPLIES_A_PAGE).to_string()
                } else {
                    String::new()
                };
                let messages: Vec<_> = thread
                    .iter()
                    .skip(start)
                    .take(REPLIES_A_PAGE)
                    .map(shown)
                    .collect();
                if is_thread && thread.is_empty() {
                    return Err("thread_not_found");
                }
                Ok(json!({"messages": messages, "response_metadata": {"next_cursor": next}}))
            }
            _ => Err("unknown_method"),
        }
    }
}
