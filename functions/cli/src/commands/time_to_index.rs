//! `time-to-index`.

use anyhow::Result;

use crate::client::Client;
use crate::output::{Output, columns, items, text};

pub async fn perform(client: &Client, site: &str, by: &str, output: Output) -> Result<bool> {
    let path = format!(
        "/v1/sites/{}/time-to-index?by={by}",
        client.site_id(site).await?
    );
    let list = client.list(&path, usize::MAX).await?;
    output.show(&list, || {
        let table = columns(
            items(&list["items"]),
            &[by, "urls", "indexed", "median_hours", "p90_hours"],
            "No page has come to the site since we began to watch it.\n",
        );
        table + text(&list["holdout"]["summary"])
    })?;
    Ok(true)
}
