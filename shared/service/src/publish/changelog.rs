//! The changelog, as Markdown.

use indexwatch_api::paging::TextPage;
use indexwatch_core::publish::Published;
use indexwatch_core::publish::requests::RequestItem;
use indexwatch_core::record::ChangeKind;
use indexwatch_core::text::plain;
use indexwatch_core::time::Day;
use indexwatch_store::Range;

use crate::actor::Scoped;
use crate::{Result, SiteAccess};

const LINES_A_PAGE: usize = 1000;

/// Newest day first.
pub async fn changelog(access: &SiteAccess, after: Option<String>) -> Result<TextPage> {
    let Scoped { context, site } = access.as_reader();
    let keys = site.keys();
    let page = context
        .store
        .list(
            &keys.published(),
            Range::last(LINES_A_PAGE).after(after.clone()),
        )
        .await?;
    let day_of = |key: &str| key.get(..10)?.parse::<Day>().ok();
    let mut lines: Vec<(Day, String)> = Vec::new();
    for (key, published) in page.items.iter().rev() {
        lines.extend(day_of(key).and_then(|day| Some((day, page_line(day, published)?))));
    }
    // Each day's Request-indexing list goes on the page on which that day begins.
    let newest = after.as_deref().and_then(day_of);
    let oldest = page.next.as_deref().and_then(day_of);
    let since_oldest = Range::all().after(oldest.map(|day| day.to_string()));
    for report in context
        .store
        .values(&keys.publish_reports(), since_oldest)
        .await?
    {
        if !report.queue.is_empty() && newest.is_none_or(|newest| report.day < newest) {
            lines.push((
                report.day,
                queue_line(report.day, &report.queue, report.carried_over),
            ));
        }
    }
    lines.sort_by_key(|(day, _)| std::cmp::Reverse(*day));
    let mut text = if after.is_none() {
        format!("# Changelog of {}\n\n", site.id())
    } else {
        String::new()
    };
    for (_, line) in lines {
        text += &line;
        text += "\n";
    }
    Ok(TextPage {
        text,
        next: page.next,
    })
}

fn page_line(day: Day, page: &Published) -> Option<String> {
    let verb = match (page.change?, page.live) {
        (ChangeKind::Removed, Some(false)) => "still live",
        (ChangeKind::Removed, _) => "removed",
        (_, Some(false)) => "not live",
        _ => "published",
    };
    let source = page
        .pull
        .as_ref()
        .map_or("sitemap".into(), |pull| format!("PR #{}", pull.number));
    let part =
        |text: &Option<String>, otherwise: &str| markdown(text.as_deref().unwrap_or(otherwise));
    let outcome = match &page.outcome {
        Some(outcome) => format!("; outcome: {}", markdown(outcome)),
        None => String::new(),
    };
    Some(format!(
        "- {day} {verb} {} ({source}) [{}]{}; indexed: IndexNow {}, Google {}, {}{outcome}",
        markdown(&page.url),
        page.class,
        if page.tracked { ", tracked" } else { "" },
        part(&page.indexnow, "skipped"),
        part(&page.google, "not inspected"),
        part(&page.request, "not needed (long-tail)"),
    ))
}

fn queue_line(day: Day, queue: &[RequestItem], carried_over: usize) -> String {
    let urls: Vec<String> = queue.iter().map(|item| markdown(&item.url)).collect();
    format!(
        "- {day} SC queue: {} ({carried_over} carried over)",
        urls.join(", ")
    )
}

/// Keeps text from being read as Markdown or HTML.
fn markdown(text: &str) -> String {
    let mut escaped = String::new();
    for c in plain(text).chars() {
        if matches!(c, '\\' | '`' | '*' | '[' | ']' | '<' | '>') {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use indexwatch_core::publish::cadence::{Lowered, Week};
    use indexwatch_jobs::tasks::publish::{Progress, Report};

    use super::*;

    #[test]
    fn a_link_stays_text() {
        assert_eq!(markdown("[x](y)<b>"), r"\[x\](y)\<b\>");
    }

    #[test]
    fn a_change_that_the_site_does_not_show_is_neither_logged_nor_counted_as_made() {
        let settings =
            indexwatch_api::settings::read(serde_json::json!({"url": "https://a.example/"}))
                .unwrap();
        let now: indexwatch_core::time::Time = "2026-06-02T17:00:00Z".parse().unwrap();
        let day = now.date_naive();
        let mut pages = Vec::new();
        for (change, live, verb) in [
            (ChangeKind::New, true, "published"),
            (ChangeKind::New, false, "not live"),
            (ChangeKind::Removed, true, "removed"),
            (ChangeKind::Removed, false, "still live"),
        ] {
            let mut page =
                Published::new(&settings, "https://a.example/x", Some(change), now, None);
            page.live = Some(live);
            let line = page_line(day, &page).unwrap();
            assert!(
                line.starts_with(&format!("- 2026-06-02 {verb} https://a.example/x ")),
                "{line}"
            );
            pages.push(page);
        }
        let week = Week::count(
            &pages,
            &settings.publish.schedule,
            settings.publish.limits,
            Lowered::default(),
            now,
        );
        let report = Report {
            settings: &settings,
            day,
            pages: &pages,
            week,
            queue: &[],
            carried_over: 0,
            errors: &[],
            warnings: &[],
            progress: &Progress::default(),
            has_recovered: false,
        };
        let headline = report.lines().remove(0);
        assert!(headline.contains("1 long-tail, 1 removed."), "{headline}");
    }
}
