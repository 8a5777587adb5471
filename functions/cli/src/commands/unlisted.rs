//! `unlisted --watch`.

use anyhow::Result;
use axum::http::Method;
use indexwatch_core::text::count;
use serde_json::json;

use crate::client::Client;
use crate::output::Output;

pub async fn watch_all(client: &Client, site: &str, output: Output) -> Result<bool> {
    let path = format!("/v1/sites/{}/unlisted/watch", client.site_id(site).await?);
    let mut watched = 0;
    loop {
        let reply = client
            .call(Method::POST, &path, &json!({"all": true}))
            .await?;
        watched += reply["watched"].as_u64().unwrap_or(0);
        if reply["left"].as_u64().unwrap_or(0) == 0 {
            break;
        }
    }
    output.show(&json!({"watched": watched, "left": 0}), || {
        format!("Now watching {}.", count(watched, "more page"))
    })?;
    Ok(true)
}
