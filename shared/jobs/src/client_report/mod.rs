//! A report to a client. It holds only what a viewer of the site may see.

mod chart;
mod facts;
mod gaps;
mod gather;
mod page;
mod steps;
mod summary;
mod words;

use anyhow::Result;
use askama::Template;
use indexwatch_core::client_report::Period;
use indexwatch_store::items::{ReportFigures, ReportPage, Site};

use crate::Context;

pub struct Draft {
    pub figures: ReportFigures,
    pub page: ReportPage,
}

/// It writes nothing. `None` if time ran out.
pub async fn draft(context: &Context, site: &Site, period: Period) -> Result<Option<Draft>> {
    let Some(facts) = gather::gather(context, site, period).await? else {
        return Ok(None);
    };
    let page = page::Page::new(site, &facts);
    Ok(Some(Draft {
        figures: page.figures(),
        page: ReportPage {
            html: page.render()?,
        },
    }))
}
