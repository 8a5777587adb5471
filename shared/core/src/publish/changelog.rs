//! The changelog's lines, as Markdown.

use super::Published;
use super::requests::RequestItem;
use crate::text::markdown;
use crate::time::Day;
use crate::url::ChangeKind;

pub fn page_line(day: Day, page: &Published) -> Option<String> {
    let verb = if page.change? == ChangeKind::Removed { "removed" } else { "published" };
    let source = page.pull.as_ref().map_or("sitemap".into(), |pull| format!("PR #{}", pull.number));
    let part = |text: &Option<String>, otherwise: &str| markdown(text.as_deref().unwrap_or(otherwise));
    Some(format!(
        "- {day} {verb} {} ({source}) [{}]{}; indexed: IndexNow {}, Google {}, {}",
        markdown(&page.url),
        page.class,
        if page.tracked { ", tracked" } else { "" },
        part(&page.indexnow, "skipped"),
        part(&page.google, "not inspected"),
        part(&page.request, "not needed (long-tail)"),
    ))
}

pub fn queue_line(day: Day, queue: &[RequestItem], carried_over: usize) -> Option<String> {
    let urls: Vec<String> = queue.iter().map(|item| markdown(&item.url)).collect();
    (!urls.is_empty()).then(|| format!("- {day} SC queue: {} ({carried_over} carried over)", urls.join(", ")))
}
