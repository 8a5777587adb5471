//! IndexNow, which looks for the key file on the simulated site.

use serde_json::json;

use crate::http::{Incoming, text};
use crate::{Reply, Service, World};

impl World {
    pub(crate) fn indexnow(&mut self, request: &Incoming) -> Reply {
        let body = request.json();
        let host = text(&body["host"]);
        let key = text(&body["key"]);
        let key_file = text(&body["keyLocation"]);
        self.logged(request, Service::Indexnow, (host, ""), |world| {
            let bare = |status| Reply {
                status,
                ..Reply::default()
            };
            let urls = body["urlList"]
                .as_array()
                .filter(|urls| (1..=10_000).contains(&urls.len()))
                .ok_or(bare(400))?;
            let folder = &key_file[..key_file.rfind('/').map_or(0, |end| end + 1)];
            if !urls
                .iter()
                .map(text)
                .all(|url| url.split('/').nth(2) == Some(host) && url.starts_with(folder))
            {
                return Err(bare(422));
            }
            match world.resources.get(key_file) {
                Some(file) if file.reply.body.trim_ascii() == key.as_bytes() => Ok(bare(202)),
                _ => Err(Reply::json(
                    403,
                    json!({"errorCode": "UserForbiddedToAccessSite"}),
                )),
            }
        })
    }
}
