//! Fetches addresses that come from users or their sites, and only if they are public.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use indexwatch_core::address::is_public;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder, Response, redirect};
use url::{Host, Url};

use crate::coding::{self, CodingError, Codings};
use crate::http::{Http, HttpError, read_up_to};

const MAX_REDIRECTS: usize = 10;
const PAGE_TIME_LIMIT: Duration = Duration::from_secs(20);
const SILENCE_LIMIT: Duration = Duration::from_secs(45);

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("the host is not a public address; set INDEXWATCH_ALLOW_PRIVATE_HOSTS=1 to allow it")]
    PrivateHost,
    #[error("only http and https addresses are fetched")]
    NotHttp,
    #[error("the demo reaches only its own simulated sites")]
    OutsideDemo,
    #[error("it redirects to a malformed address")]
    MalformedRedirect,
    #[error("it redirects more than {MAX_REDIRECTS} times")]
    TooManyRedirects,
    #[error(transparent)]
    Http(#[from] HttpError),
}

pub struct Fetcher {
    http: Http,
    allow_private: bool,
    only_server: Option<SocketAddr>,
}

/// A reply whose body is still to come.
pub struct Opened {
    /// Where the redirects ended.
    pub url: Url,
    pub status: u16,
    response: Response,
}

pub struct Fetched {
    pub url: Url,
    pub status: u16,
    pub headers: HeaderMap,
    /// With its content codings undone, or why they could not be.
    pub body: Result<Vec<u8>, CodingError>,
}

impl Opened {
    async fn read(self, limit: usize) -> Result<Fetched, FetchError> {
        let Opened {
            url,
            status,
            mut response,
        } = self;
        let (sent, whole) = if limit == 0 {
            (Vec::new(), false)
        } else {
            read_up_to(&mut response, limit).await?
        };
        let body =
            Codings::of(response.headers()).and_then(|codings| codings.decode(&sent, whole, limit));
        Ok(Fetched {
            url,
            status,
            headers: std::mem::take(response.headers_mut()),
            body,
        })
    }
    pub fn header(&self, name: &str) -> Option<String> {
        Some(self.response.headers().get(name)?.to_str().ok()?.to_owned())
    }

    pub fn codings(&self) -> Result<Codings, CodingError> {
        Codings::of(self.response.headers())
    }

    pub async fn chunk(&mut self) -> Result<Option<bytes::Bytes>, HttpError> {
        self.response.chunk().await.map_err(HttpError::from)
    }
}

impl Fetched {
    pub fn content_type(&self) -> &str {
        self.headers
            .get("content-type")
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
    }

    /// The body of a 200, if it could be read.
    pub fn content(&self) -> Option<&[u8]> {
        if self.status != 200 {
            return None;
        }
        self.body.as_deref().ok()
    }
    pub fn header_values(&self, name: &str) -> Vec<String> {
        self.headers
            .get_all(name)
            .iter()
            .map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
            .collect()
    }
}

impl Fetcher {
    pub fn new(endpoints: &crate::Endpoints) -> Self {
        Self {
            http: Http::default(),
            allow_private: endpoints.allow_private_hosts,
            only_server: endpoints.only_web_server,
        }
    }

    /// Follows redirects itself, so that every hop is checked. `time_limit` covers the body too.
    pub async fn open(
        &self,
        url: &Url,
        headers: &[(&str, &str)],
        time_limit: Duration,
    ) -> Result<Opened, FetchError> {
        let mut url = url.clone();
        let started = std::time::Instant::now();
        for _ in 0..=MAX_REDIRECTS {
            let opened = self
                .open_one(url, headers, time_limit.saturating_sub(started.elapsed()))
                .await?;
            let location = opened
                .response
                .headers()
                .get("location")
                .map(|value| String::from_utf8_lossy(value.as_bytes()));
            let is_redirect = matches!(opened.status, 301..=303 | 307 | 308);
            match location {
                Some(target) if is_redirect => {
                    url = opened
                        .url
                        .join(&target)
                        .map_err(|_| FetchError::MalformedRedirect)?
                }
                _ => return Ok(opened),
            }
        }
        Err(FetchError::TooManyRedirects)
    }

    async fn open_one(
        &self,
        url: Url,
        headers: &[(&str, &str)],
        time_limit: Duration,
    ) -> Result<Opened, FetchError> {
        let request = self.client_for(&url)?.get(url.clone()).timeout(time_limit);
        let request = with_headers(request, headers).header("accept-encoding", coding::ACCEPTED);
        let response = request.send().await.map_err(HttpError::from)?;
        Ok(Opened {
            url,
            status: response.status().as_u16(),
            response,
        })
    }

    /// Like [`Fetcher::get`] in exactly one request: a redirect is returned, and not followed.
    pub async fn get_once(&self, url: &Url, limit: usize) -> Result<Fetched, FetchError> {
        self.open_one(url.clone(), &[], PAGE_TIME_LIMIT)
            .await?
            .read(limit)
            .await
    }

    /// The first `limit` bytes of a page.
    pub async fn get(
        &self,
        url: &Url,
        headers: &[(&str, &str)],
        limit: usize,
    ) -> Result<Fetched, FetchError> {
        self.open(url, headers, PAGE_TIME_LIMIT)
            .await?
            .read(limit)
            .await
    }

    /// Posts JSON without following redirects, and returns the status with the start of the body.
    pub async fn post(
        &self,
        url: &Url,
        headers: &[(&str, &str)],
        body: String,
    ) -> Result<(u16, String), FetchError> {
        let request = self
            .client_for(url)?
            .post(url.clone())
            .header("content-type", "application/json")
            .body(body);
        let mut response = with_headers(request, headers)
            .send()
            .await
            .map_err(HttpError::from)?;
        let body = read_up_to(&mut response, 200).await.unwrap_or_default().0;
        Ok((
            response.status().as_u16(),
            String::from_utf8_lossy(&body).into_owned(),
        ))
    }

    fn client_for(&self, url: &Url) -> Result<&Client, FetchError> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(FetchError::NotHttp);
        }
        // An IP literal never reaches the resolver.
        let literal = match url.host() {
            Some(Host::Ipv4(address)) => Some(IpAddr::V4(address)),
            Some(Host::Ipv6(address)) => Some(IpAddr::V6(address)),
            Some(Host::Domain(_)) => None,
            None => return Err(FetchError::NotHttp),
        };
        if self.only_server.is_some() && (literal.is_some() || url.port().is_some()) {
            return Err(FetchError::OutsideDemo);
        }
        if !self.allow_private && literal.is_some_and(|address| !is_public(address)) {
            return Err(FetchError::PrivateHost);
        }
        let client = self.http.client(|builder| {
            // A proxy would resolve names where we cannot check them.
            let builder = builder
                .no_proxy()
                .redirect(redirect::Policy::none())
                .read_timeout(SILENCE_LIMIT);
            match self.only_server {
                Some(server) => builder.dns_resolver(OnlyServer(server)),
                None if self.allow_private => builder,
                None => builder.dns_resolver(PublicOnly),
            }
        });
        Ok(client?)
    }
}

fn with_headers(request: RequestBuilder, headers: &[(&str, &str)]) -> RequestBuilder {
    headers.iter().fold(request, |request, (name, value)| {
        request.header(*name, *value)
    })
}

/// Filters inside the resolver, so the address that was checked is the address that is used.
struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let public: Vec<SocketAddr> = found.filter(|address| is_public(address.ip())).collect();
            if public.is_empty() {
                Err(FetchError::PrivateHost.into())
            } else {
                Ok(Box::new(public.into_iter()) as Addrs)
            }
        })
    }
}

struct OnlyServer(SocketAddr);

impl Resolve for OnlyServer {
    fn resolve(&self, _: Name) -> Resolving {
        Box::pin(std::future::ready(Ok(
            Box::new(std::iter::once(self.0)) as Addrs
        )))
    }
}
