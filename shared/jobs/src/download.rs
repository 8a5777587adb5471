//! Streams one sitemap from the network into the parser.

use std::io::{self, Read};
use std::time::Duration;

use bytes::{Buf, Bytes};
use indexwatch_clients::HttpError;
use indexwatch_clients::fetch::Fetcher;
use indexwatch_core::sitemap::{self, Sitemap};
use tokio::sync::mpsc;
use url::Url;

pub const TIME_LIMIT: Duration = Duration::from_secs(90);

#[derive(Clone, Debug, Default)]
pub struct Validators {
    pub etag: Option<String>,
    pub last_modified: Option<String>,
}

pub enum Download {
    Read(Sitemap, Validators),
    Unchanged,
    /// 404 or 410.
    Missing(String),
    /// Not a byte in it.
    Blank(String),
    Failed(String),
}

pub async fn download(
    fetcher: &Fetcher,
    url: &Url,
    known: &Validators,
    time_limit: Duration,
) -> Download {
    download_if_prompt(fetcher, url, known, time_limit, time_limit).await
}

/// Gives up unless the reply starts within `patience`.
pub async fn download_if_prompt(
    fetcher: &Fetcher,
    url: &Url,
    known: &Validators,
    time_limit: Duration,
    patience: Duration,
) -> Download {
    let mut headers = Vec::new();
    headers.extend(known.etag.as_deref().map(|etag| ("if-none-match", etag)));
    headers.extend(
        known
            .last_modified
            .as_deref()
            .map(|date| ("if-modified-since", date)),
    );
    let opened = tokio::time::timeout(patience, fetcher.open(url, &headers, time_limit)).await;
    let mut reply = match opened.unwrap_or_else(|_| Err(HttpError::TimedOut.into())) {
        Ok(reply) => reply,
        Err(cause) => return Download::Failed(format!("it could not be fetched: {cause}")),
    };
    match reply.status {
        200 => {}
        304 if !headers.is_empty() => return Download::Unchanged,
        status @ (404 | 410) => {
            return Download::Missing(format!(
                "HTTP {status}; restore the file, or stop listing it"
            ));
        }
        status @ (401 | 403 | 429) => {
            return Download::Failed(format!(
                "HTTP {status}; let the user agent \"indexwatch\" through the login or firewall"
            ));
        }
        status => return Download::Failed(format!("HTTP {status}; look in the server's log")),
    }
    let short = |name| reply.header(name).filter(|value| value.len() <= 200);
    let validators = Validators {
        etag: short("etag"),
        last_modified: short("last-modified"),
    };
    let codings = match reply.codings() {
        Ok(codings) => codings.leaving_gzip(),
        Err(cause) => return Download::Failed(cause.to_string()),
    };
    let content_type = reply.header("content-type").unwrap_or_default();
    let (sender, receiver) = mpsc::channel(4);
    let parser = tokio::task::spawn_blocking(move || {
        sitemap::parse_served(
            codings.decoder(Body {
                receiver,
                chunk: Bytes::new(),
            }),
            &content_type,
        )
    });
    while let Some(chunk) = reply.chunk().await.transpose() {
        let broken = chunk.is_err();
        // The parser hangs up once it has refused the file.
        if sender.send(chunk).await.is_err() || broken {
            break;
        }
    }
    drop(sender);
    match parser.await {
        Ok(Ok(sitemap)) => Download::Read(sitemap, validators),
        Ok(Err(error @ sitemap::Error::Empty)) => Download::Blank(error.to_string()),
        Ok(Err(error)) => Download::Failed(error.to_string()),
        Err(error) => Download::Failed(error.to_string()),
    }
}

struct Body {
    receiver: mpsc::Receiver<Result<Bytes, HttpError>>,
    chunk: Bytes,
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            match self.receiver.blocking_recv() {
                Some(chunk) => self.chunk = chunk.map_err(io::Error::other)?,
                None => return Ok(0),
            }
        }
        (&mut self.chunk).reader().read(buffer)
    }
}
