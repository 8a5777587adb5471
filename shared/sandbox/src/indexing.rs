//! The Indexing API, as most projects meet it: bare acknowledgements, and no metadata.

use serde_json::{Value, json};

use crate::http::{Incoming, text};
use crate::search_console::covers;
use crate::{Reply, Service, World};

const NOTICES_A_DAY: u32 = 200;

impl World {
    fn check_owner(&self, email: &str, url: &str) -> Result<(), Reply> {
        let owns = self.properties.iter().any(|(name, users)| {
            covers(name, url) && users.get(email).is_some_and(|level| level == "siteOwner")
        });
        if owns {
            return Ok(());
        }
        Err(Reply::google(
            403,
            "PERMISSION_DENIED",
            "Permission denied. Failed to verify the URL ownership.",
        ))
    }

    /// Parts are answered in reverse order. A fault with status 0 leaves its part out.
    pub(crate) fn batch(&mut self, request: &Incoming) -> Result<Reply, Reply> {
        let malformed = || Reply::google(400, "INVALID_ARGUMENT", "Failed to parse batch request.");
        let boundary = request
            .header("content-type")
            .strip_prefix("multipart/mixed; boundary=")
            .ok_or_else(malformed)?;
        let body = String::from_utf8_lossy(&request.body).into_owned();
        let parts: Vec<&str> = body
            .split(&format!("--{boundary}"))
            .filter(|part| part.contains("Content-ID"))
            .collect();
        if parts.is_empty() || parts.len() > 100 {
            return Err(malformed());
        }
        let mut answers = Vec::new();
        for part in parts {
            let [head, inner, call] = part.splitn(3, "\r\n\r\n").collect::<Vec<_>>()[..] else {
                return Err(malformed());
            };
            let id = head
                .lines()
                .find_map(|line| line.strip_prefix("Content-ID: <"))
                .ok_or_else(malformed)?;
            let reply = match inner.lines().next() {
                Some("POST /v3/urlNotifications:publish HTTP/1.1") => {
                    self.publish(request, &serde_json::from_str(call).unwrap_or_default())
                }
                _ => Reply::html(404),
            };
            if reply.status == 0 {
                continue;
            }
            answers.push(format!(
                "--batch_x7\r\nContent-Type: application/http\r\nContent-ID: <response-{id}\r\n\r\nHTTP/1.1 {} Status\r\nContent-Type: application/json; charset=UTF-8\r\n\r\n{}\r\n",
                reply.status,
                String::from_utf8_lossy(&reply.body) ));
        }
        answers.reverse();
        Ok(Reply::new(
            200,
            "multipart/mixed; boundary=batch_x7",
            format!("\r\n{}--batch_x7--\r\n", answers.concat()),
        ))
    }

    fn publish(&mut self, request: &Incoming, notice: &Value) -> Reply {
        let url = text(&notice["url"]);
        let kind = text(&notice["type"]);
        self.logged(request, Service::Publish, (kind, url), |world| {
            let (email, account) = world.caller(request, &["indexing"])?;
            let used = world.notices.entry((account.project, world.pacific_day())).or_default();
            *used += 1;
            if *used > NOTICES_A_DAY {
                let message = "Quota exceeded for quota metric 'Publish requests' and limit 'Publish requests per day' of service 'indexing.googleapis.com' for consumer 'project_number:111'.";
                return Err(Reply::google(429, "RESOURCE_EXHAUSTED", message));
            }
            if !matches!(kind, "URL_UPDATED" | "URL_DELETED") {
                return Err(Reply::google(400, "INVALID_ARGUMENT", "Invalid value at 'url_notification.type' (TYPE_ENUM)"));
            }
            world.check_owner(&email, url)?;
            Ok(Reply::json(200, json!({"urlNotificationMetadata": {"url": url}})))
        })
    }

    pub(crate) fn metadata(&mut self, request: &Incoming) -> Reply {
        let url = request.query("url").unwrap_or_default();
        self.logged(request, Service::Metadata, ("", &url), |world| {
            world.check_owner(&world.caller(request, &["indexing"])?.0, &url)?;
            Err(Reply::google(
                404,
                "NOT_FOUND",
                "Requested entity was not found.",
            ))
        })
    }
}
