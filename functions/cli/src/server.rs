//! Listens on a socket, and hears requests to stop.

use anyhow::{Context, Result};
use axum::Router;
use serde_json::json;
use tokio::net::TcpListener;

use crate::output::{Output, note};
use crate::wiring::{self, variable};

/// Ends at Ctrl-C or SIGTERM.
pub async fn interrupted() {
    #[cfg(unix)]
    if let Ok(mut terminate) =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
    {
        tokio::select! {
            _ = terminate.recv() => return,
            _ = tokio::signal::ctrl_c() => return,
        }
    }
    tokio::signal::ctrl_c().await.ok();
}

/// Lets calls under way finish, unless someone insists.
pub async fn shut_down(host: &indexwatch_local::Host) {
    tokio::select! {
        () = host.shut_down() => {}
        () = interrupted() => std::process::exit(1),
    }
}

pub async fn until_interrupted(
    listener: TcpListener,
    router: Router,
    background: impl Future<Output = ()>,
) -> Result<()> {
    tokio::select! {
        served = axum::serve(listener, router).into_future() => served?,
        () = background => {}
        () = interrupted() => note("Stopping."),
    }
    Ok(())
}

pub async fn serve(listen: &str, scheduled: bool, output: Output) -> Result<bool> {
    let host = wiring::open_host().await?;
    let listener = TcpListener::bind(listen).await.with_context(|| {
        format!("cannot listen on {listen}; choose another address with --listen")
    })?;
    let url = format!("http://{}/", listener.local_addr()?);
    let token = variable("INDEXWATCH_TOKEN").unwrap_or_else(|| {
        note(format_args!(
            "The admin token is in {}",
            host.folder.path.join("admin-token").display()
        ));
        host.folder.admin_token.clone()
    });
    note(format_args!("Serving {url}"));
    output.show(&json!({"url": url}), String::new)?;
    until_interrupted(
        listener,
        wiring::router(host.services.clone(), &token),
        host.keep_time(scheduled),
    )
    .await?;
    shut_down(&host).await;
    Ok(true)
}
