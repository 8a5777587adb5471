//! Simulated sites, and simulated Google, IndexNow, Slack and GitHub, on loopback.
//!
//! It shares no code with the clients, and is meant to be as awkward as the real services.
//! Internal to indexwatch: this API may change in any release.

mod consent;
mod github;
mod google;
mod http;
mod indexing;
mod indexnow;
mod records;
mod search_console;
pub mod site;
mod slack;
mod world;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::Router;
use axum::extract::Request;
use axum::response::IntoResponse;
use chrono::{DateTime, Utc};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use http::Incoming;
pub use http::Reply;
pub use records::{Account, Coverage, Known, OAuth, PullRequest, Resource, SlackMessage};
pub use world::{Call, Fault, Service, World};

type Shared = Arc<Mutex<World>>;

pub struct Sandbox {
    world: Shared,
    pub services: SocketAddr,
    /// Dropping the sandbox stops its servers.
    servers: Mutex<JoinSet<()>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Sandbox {
    pub async fn start(clock: impl Fn() -> DateTime<Utc> + Send + 'static) -> io::Result<Sandbox> {
        let world = Arc::new(Mutex::new(World::new(Box::new(clock))));
        let mut sandbox = Sandbox {
            world,
            services: (Ipv4Addr::LOCALHOST, 0).into(),
            servers: Mutex::default(),
        };
        sandbox.services = sandbox.listen(World::serve_service).await?;
        Ok(sandbox)
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        lock(&self.world)
    }

    /// Starts a web server for the world's resources. It tells sites apart by the Host header.
    pub async fn web_server(&self) -> io::Result<SocketAddr> {
        self.listen(World::serve_site).await
    }

    /// The environment that points indexwatch at these services.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let paths = [
            ("INDEXWATCH_GOOGLE_TOKEN_URL", "token"),
            ("INDEXWATCH_GOOGLE_AUTH_URL", "consent"),
            ("INDEXWATCH_SEARCH_CONSOLE_URL", ""),
            ("INDEXWATCH_INDEXING_URL", ""),
            ("INDEXWATCH_INDEXNOW_URL", "indexnow"),
            ("INDEXWATCH_GITHUB_URL", ""),
            ("INDEXWATCH_SLACK_URL", "api"),
        ];
        paths
            .into_iter()
            .map(|(name, path)| (name, format!("http://{}/{path}", self.services)))
            .collect()
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        self.variables()
            .into_iter()
            .find(|variable| variable.0 == name)
            .map(|variable| variable.1)
    }

    async fn listen(&self, serve: fn(&mut World, &Incoming) -> Reply) -> io::Result<SocketAddr> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let world = self.world.clone();
        let router = Router::new().fallback(async move |request: Request| {
            let (head, body) = request.into_parts();
            let body = axum::body::to_bytes(body, usize::MAX)
                .await
                .unwrap_or_default();
            let reply = serve(&mut lock(&world), &Incoming { head, body });
            if !reply.delay.is_zero() {
                lock(&world).enter();
                tokio::time::sleep(reply.delay).await;
                lock(&world).leave();
            }
            reply.into_response()
        });
        let listener =
            axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
        lock(&self.servers)
            .spawn(async { axum::serve(listener, router).await.unwrap_or_default() });
        Ok(address)
    }
}
