//! Mails a client report: its opening sentences, with the whole file attached.

use anyhow::Result;
use html_escape::encode_text;
use indexwatch_clients::credential::Credential;
use indexwatch_clients::mail::{HtmlFile, Mail};
use indexwatch_store::items::{ClientReport, Delivery, ReportPage, Site};

use super::sending::{SendError, send_mail};
use crate::Context;

/// A report that has been deleted meanwhile counts as sent.
pub async fn send(
    context: &Context,
    site: &Site,
    delivery: &mut Delivery,
) -> Result<Result<(), SendError>> {
    let keys = site.keys();
    let report = context
        .store
        .get(&keys.client_reports().key(&delivery.id))
        .await?;
    let page = context
        .store
        .get(&keys.report_pages().key(&delivery.id))
        .await?;
    let (Some(settings), Some(report), Some(page)) = (&site.settings.reports, report, page) else {
        return Ok(Ok(()));
    };
    if report.mailed_at.is_some() {
        return Ok(Ok(()));
    }
    let outcome = match context.credential(&settings.credential).await? {
        Ok(Credential::Smtp(server)) => {
            let mail = compose(site, report, page);
            send_mail(context, &server, &mail, &settings.to, delivery).await
        }
        Ok(_) => Err(SendError::WrongKind),
        Err(fault) => Err(fault.into()),
    };
    if let Ok(()) | Err(SendError::SomeRecipients { .. }) = outcome {
        let note = |stored: &mut Option<ClientReport>| {
            if let Some(report) = stored {
                report.mailed_at = Some(context.now());
            }
        };
        context
            .store
            .update(&keys.client_reports().key(&delivery.id), note)
            .await?;
    }
    Ok(outcome)
}

fn compose(site: &Site, report: ClientReport, page: ReportPage) -> Mail {
    let mut paragraphs = report.figures.summary;
    paragraphs.push(
        "The whole report is attached. It opens in any browser, and prints from there.".into(),
    );
    let html: String = paragraphs
        .iter()
        .map(|text| format!("<p>{}</p>\n", encode_text(text)))
        .collect();
    Mail {
        id: format!("report-{}-{}", site.uid, report.id),
        subject: format!(
            "{}: Google indexing, {}",
            site.settings.display_name(),
            report.period
        ),
        text: paragraphs.join("\n\n"),
        html: super::mail_text::document(&html),
        attachment: Some(HtmlFile {
            name: report.period.file_name(site.id()),
            html: page.html,
        }),
        at: report.created_at,
    }
}
