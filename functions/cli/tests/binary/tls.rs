//! Sites that are served over TLS.

use std::sync::Arc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;

use crate::{Machine, finish};

/// Returns its port and its certificate. With `endless`, the body never ends.
async fn start_server(endless: bool) -> (u16, String) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = made.signing_key.serialize_der().try_into().unwrap();
    let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![made.cert.der().clone()], key)
        .unwrap();
    let acceptor = TlsAcceptor::from(Arc::new(config));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let Ok(mut stream) = acceptor.accept(stream).await else {
                continue;
            };
            assert!(stream.read(&mut [0; 4096]).await.unwrap() > 0);
            stream
                .write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nhttps://example.com/a\n")
                .await
                .unwrap();
            while endless && stream.write_all(&[b' '; 65536]).await.is_ok() {}
            stream.shutdown().await.ok();
        }
    });
    (port, made.cert.pem())
}

#[tokio::test]
async fn only_a_trusted_certificate_is_accepted_and_an_endless_reply_is_refused() {
    let machine = Machine::with_pages(0).await;
    let (plain, trusted) = start_server(false).await;
    let (endless, other) = start_server(true).await;
    for (port, roots, expected) in [
        (plain, &trusted, "https://example.com/a"),
        (plain, &other, "certificate"),
        (endless, &other, "100 MB"),
    ] {
        machine.write("roots.pem", roots);
        let ran = finish(
            machine
                .command(&format!("sitemap https://127.0.0.1:{port}/ --json"))
                .env("SSL_CERT_FILE", "roots.pem"),
        )
        .await;
        assert!(ran.out.contains(expected), "{}", ran.out);
    }
}
