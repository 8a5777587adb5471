//! The changelog's lines, as Markdown.

use super::Published;
use super::requests::RequestItem;
use crate::text::markdown;
use crate::time::Day;
use crate::url::ChangeKind;

pub fn page_line(day: Day, page: &Published) -> Option<String> {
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
    (!urls.is_empty()).then(|| {
        format!(
            "- {day} SC queue: {} ({carried_over} carried over)",
            urls.join(", ")
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::publish::cadence::{Lowered, Week};
    use crate::publish::report::Report;
    use crate::settings::Settings;
    use crate::time::at;

    #[test]
    fn a_change_that_the_site_does_not_show_is_neither_logged_nor_counted_as_made() {
        let settings = Settings::read(serde_json::json!({"url": "https://a.example/"})).unwrap();
        let now = at("2026-06-02T17:00:00Z");
        let (day, mut pages) = (now.date_naive(), Vec::new());
        for (change, live, verb) in [
            (ChangeKind::New, true, "published"),
            (ChangeKind::New, false, "not live"),
            (ChangeKind::Removed, true, "removed"),
            (ChangeKind::Removed, false, "still live"),
        ] {
            let mut page = Published::new(
                &settings,
                "https://a.example/x",
                Some(change),
                now,
                None,
                false,
            );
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
        };
        let headline = report.lines().remove(0);
        assert!(headline.contains("1 long-tail, 1 removed."), "{headline}");
    }
}
