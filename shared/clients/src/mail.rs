//! E-mail by SMTP. A mail server is named by a user, so it is reached only if it is public or private hosts are allowed.

use std::net::IpAddr;
use std::time::Duration;

use indexwatch_core::address::is_public;
use indexwatch_core::text::{clip, plain};
use indexwatch_core::time::Time;
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::message::{Attachment, Mailbox, MultiPart};
use lettre::transport::smtp::authentication::Credentials;
use lettre::transport::smtp::client::{Tls, TlsParameters};
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use percent_encoding::percent_decode_str;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use url::Url;

use crate::endpoints::Endpoints;

const TIME_LIMIT: Duration = Duration::from_secs(18);

#[derive(Debug, thiserror::Error)]
pub enum InvalidMailServer {
    #[error(
        "`url` must be written like smtps://user:password@host:465, or smtp://user:password@host:587 for STARTTLS, with any / ? # or % in the password percent-encoded"
    )]
    Address,
    #[error(
        "`from` must be an e-mail address, such as alerts@example.com or Alerts <alerts@example.com>"
    )]
    Sender,
}

#[derive(Debug, thiserror::Error)]
pub enum MailError {
    #[error(
        "the mail server is not at a public address; set INDEXWATCH_ALLOW_PRIVATE_HOSTS=1 to allow it"
    )]
    PrivateHost,
    #[error("the demo sends no mail")]
    OutsideDemo,
    #[error("the mail server cannot be reached: {0}; check its name and port")]
    Unreachable(String),
    #[error("the mail server asks us to try later: {0}")]
    Later(String),
    #[error("the mail server refuses the user name or password: {0}")]
    LoginRefused(String),
    #[error("the mail server refuses: {0}")]
    Refused(String),
    #[error(
        "a secure login to the mail server failed: {0}; port 465 takes TLS, and port 587 STARTTLS"
    )]
    Insecure(String),
    #[error("{0} is not an address that mail can go to")]
    Recipient(String),
}

impl MailError {
    /// The same message may well go through later.
    pub fn may_pass(&self) -> bool {
        matches!(self, MailError::Later(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Encryption {
    FromTheStart,
    Starttls,
    /// Only towards a private host.
    IfOffered,
}

#[derive(Clone)]
pub struct MailServer {
    host: String,
    port: u16,
    encryption: Encryption,
    user: String,
    password: SecretString,
    from: Mailbox,
}

pub struct Mail {
    /// The same on every attempt, so that a mailbox can drop a repeat.
    pub id: String,
    pub subject: String,
    pub text: String,
    pub html: String,
    pub attachment: Option<HtmlFile>,
    pub at: Time,
}

pub struct HtmlFile {
    pub name: String,
    pub html: String,
}

impl MailServer {
    pub(crate) fn read(value: &Value) -> Result<Self, InvalidMailServer> {
        let text = |name: &str| value[name].as_str().unwrap_or_default().trim();
        let url = Url::parse(text("url")).map_err(|_| InvalidMailServer::Address)?;
        let (encryption, usual_port) = match url.scheme() {
            "smtps" => (Encryption::FromTheStart, 465),
            "smtp" => (Encryption::Starttls, 587),
            _ => return Err(InvalidMailServer::Address),
        };
        // Part of a password that was not encoded ends up here.
        let has_more = url.path().len() > 1 || url.query().is_some() || url.fragment().is_some();
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        if has_more || host.is_empty() {
            return Err(InvalidMailServer::Address);
        }
        if text("from").contains(char::is_control) {
            return Err(InvalidMailServer::Sender);
        }
        let decoded = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
        Ok(Self {
            host: host.to_owned(),
            port: url.port().unwrap_or(usual_port),
            encryption,
            user: decoded(url.username()),
            password: decoded(url.password().unwrap_or_default()).into(),
            from: text("from")
                .parse()
                .map_err(|_| InvalidMailServer::Sender)?,
        })
    }

    fn encryption_towards(&self, address: IpAddr) -> Encryption {
        if self.encryption == Encryption::Starttls && !is_public(address) {
            return Encryption::IfOffered;
        }
        self.encryption
    }

    fn message(&self, mail: &Mail, to: &[String]) -> Result<Message, MailError> {
        // It asks auto-responders to keep quiet.
        let automatic = HeaderValue::new(
            HeaderName::new_from_ascii_str("Auto-Submitted"),
            "auto-generated".into(),
        );
        let mut message = Message::builder()
            .from(self.from.clone())
            .subject(clip(&mail.subject, 200))
            .date(mail.at.into())
            .message_id(Some(format!("<{}@{}>", mail.id, self.from.email.domain())))
            .raw_header(automatic);
        for address in to {
            let parsed = address
                .parse()
                .map_err(|_| MailError::Recipient(plain(address)))?;
            message = message.to(Mailbox::new(None, parsed));
        }
        let mut body = MultiPart::alternative_plain_html(mail.text.clone(), mail.html.clone());
        if let Some(file) = &mail.attachment {
            // As bytes, so that its line ends arrive as they are.
            let part = Attachment::new(file.name.clone())
                .body(file.html.clone().into_bytes(), ContentType::TEXT_HTML);
            body = MultiPart::mixed().multipart(body).singlepart(part);
        }
        message
            .multipart(body)
            .map_err(|error| MailError::Refused(error.to_string()))
    }

    fn error(&self, error: &lettre::transport::smtp::Error) -> MailError {
        let root =
            std::iter::successors(Some(error as &dyn std::error::Error), |it| it.source()).last();
        let mut cause = root.map(ToString::to_string).unwrap_or_default();
        // A server may quote what it was sent.
        if !self.password.expose_secret().is_empty() {
            cause = cause.replace(self.password.expose_secret(), "…");
        }
        let cause = clip(&cause, 200);
        match error.status().map(u16::from) {
            Some(code @ (530 | 534 | 535 | 538)) => {
                MailError::LoginRefused(format!("{code} {cause}"))
            }
            Some(code @ 500..) => MailError::Refused(format!("{code} {cause}")),
            Some(code) => MailError::Later(format!("{code} {cause}")),
            None if error.is_tls() || error.is_client() => MailError::Insecure(cause),
            None => MailError::Unreachable(cause),
        }
    }
}

pub struct Mailer {
    allow_private: bool,
    is_demo: bool,
}

impl Mailer {
    pub(crate) fn new(endpoints: &Endpoints) -> Self {
        Self {
            allow_private: endpoints.allow_private_hosts,
            is_demo: endpoints.only_web_server.is_some(),
        }
    }

    /// One refused recipient fails the whole message.
    pub async fn send(
        &self,
        server: &MailServer,
        mail: &Mail,
        to: &[String],
    ) -> Result<(), MailError> {
        let message = server.message(mail, to)?;
        in_time(async {
            let sent = self.transport(server).await?.send(message).await;
            sent.map(drop).map_err(|error| server.error(&error))
        })
        .await
    }

    /// Connects and logs in, and sends nothing.
    pub async fn probe(&self, server: &MailServer) -> Result<(), MailError> {
        in_time(async {
            let tried = self.transport(server).await?.test_connection().await;
            tried.map(drop).map_err(|error| server.error(&error))
        })
        .await
    }

    /// It connects to the very address that was checked, and holds the certificate to the server's name.
    async fn transport(
        &self,
        server: &MailServer,
    ) -> Result<AsyncSmtpTransport<Tokio1Executor>, MailError> {
        if self.is_demo {
            return Err(MailError::OutsideDemo);
        }
        let found = tokio::net::lookup_host((server.host.as_str(), server.port))
            .await
            .map_err(|_| MailError::Unreachable("its name is not known".into()))?;
        // Lambda has no IPv6.
        let address = found
            .map(|socket| socket.ip())
            .filter(|address| self.allow_private || is_public(*address))
            .min_by_key(IpAddr::is_ipv6)
            .ok_or(MailError::PrivateHost)?;
        let parameters =
            TlsParameters::new(server.host.clone()).map_err(|error| server.error(&error))?;
        let tls = match server.encryption_towards(address) {
            Encryption::FromTheStart => Tls::Wrapper(parameters),
            Encryption::Starttls => Tls::Required(parameters),
            Encryption::IfOffered => Tls::Opportunistic(parameters),
        };
        let mut transport =
            AsyncSmtpTransport::<Tokio1Executor>::builder_dangerous(address.to_string())
                .port(server.port)
                .tls(tls);
        if !server.user.is_empty() {
            let password = server.password.expose_secret().to_owned();
            transport = transport.credentials(Credentials::new(server.user.clone(), password));
        }
        Ok(transport.build())
    }
}

async fn in_time(work: impl Future<Output = Result<(), MailError>>) -> Result<(), MailError> {
    tokio::time::timeout(TIME_LIMIT, work)
        .await
        .unwrap_or_else(|_| Err(MailError::Unreachable("no answer in time".into())))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn server(url: &str, from: &str) -> Result<MailServer, InvalidMailServer> {
        MailServer::read(&json!({"url": url, "from": from}))
    }

    #[test]
    fn only_a_private_host_may_go_without_tls() {
        let public = "93.184.216.34".parse().unwrap();
        let private = "10.0.0.1".parse().unwrap();
        let starttls = server("smtp://mail.example", "a@example.test").unwrap();
        assert_eq!(starttls.encryption_towards(public), Encryption::Starttls);
        assert_eq!(starttls.encryption_towards(private), Encryption::IfOffered);
        let wrapped = server("smtps://mail.example", "a@example.test").unwrap();
        assert_eq!(
            wrapped.encryption_towards(private),
            Encryption::FromTheStart
        );
    }

    #[test]
    fn a_password_is_decoded_and_one_that_was_not_encoded_is_refused() {
        let read = server("smtps://a%40b.test:p%2Fw@mail.example", "A <a@b.test>").unwrap();
        assert_eq!(read.user, "a@b.test");
        assert_eq!(read.password.expose_secret(), "p/w");
        assert_eq!(read.port, 465);
        for url in [
            "smtps://a:12/34@mail.example",
            "smtps://a:1#2@mail.example",
            "https://mail.example",
        ] {
            assert!(server(url, "a@b.test").is_err(), "{url}");
        }
    }

    #[test]
    fn no_text_adds_a_header() {
        let injected = "x\r\nBcc: thief@example.test";
        assert!(server("smtp://mail.example", &format!("{injected} <a@b.test>")).is_err());
        let server = server("smtp://mail.example", "a@b.test").unwrap();
        let mail = Mail {
            id: "1".into(),
            subject: injected.into(),
            text: String::new(),
            html: String::new(),
            attachment: None,
            at: Time::default(),
        };
        assert!(
            server
                .message(&mail, &[format!("c@d.test{injected}")])
                .is_err()
        );
        let sent = server
            .message(&mail, &["c@d.test".into()])
            .unwrap()
            .formatted();
        assert!(!String::from_utf8(sent).unwrap().contains("\nBcc"));
    }
}
