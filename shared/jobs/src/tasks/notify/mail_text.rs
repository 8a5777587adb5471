//! A message as an e-mail: the same sections, in plain text and in HTML.

use html_escape::{encode_double_quoted_attribute, encode_text};
use indexwatch_clients::mail::Mail;
use indexwatch_core::finding::Development;
use indexwatch_core::settings::Settings;
use indexwatch_core::text::{count, plain};
use indexwatch_core::time::Time;

use super::alert::{Alert, ToldFinding};

const SECTIONS_SHOWN: usize = 30;
const PAGES_SHOWN: usize = 10;

#[derive(Default)]
pub struct Section {
    pub heading: String,
    pub details: Option<String>,
    pub pages: Vec<String>,
    pub next_step: Option<String>,
    pub way: Option<Way>,
}

/// How to see more.
pub enum Way {
    Link {
        label: &'static str,
        address: String,
    },
    Command {
        label: &'static str,
        command: String,
    },
}

impl Alert {
    pub(super) fn sections(&self) -> Vec<Section> {
        let mut sections: Vec<Section> =
            self.findings.iter().map(|it| self.section_of(it)).collect();
        for group in &self.groups {
            if !self.is_spoken_for(group) {
                sections.push(Section {
                    heading: group.headline.clone(),
                    pages: group.lines(PAGES_SHOWN),
                    next_step: group.next_step.clone(),
                    ..Section::default()
                });
            }
        }
        sections
    }

    fn section_of(&self, finding: &ToldFinding) -> Section {
        let section = Section {
            heading: finding.title(),
            details: finding.details(),
            ..Section::default()
        };
        if finding.development == Development::Resolved {
            return section;
        }
        let groups = self.groups_of(finding);
        let label = finding.list_label();
        let way = match finding.link.clone() {
            Some(address) => Way::Link { label, address },
            None => Way::Command {
                label,
                command: finding.command(&self.site),
            },
        };
        Section {
            pages: finding.pages(&groups),
            next_step: Some(finding.report.next_step.clone()),
            way: Some(way),
            ..section
        }
    }
}

/// The first section gives the subject. `dashboard` is where people reach that.
pub fn compose(
    id: &str,
    at: Time,
    site: &Settings,
    dashboard: Option<&str>,
    mut sections: Vec<Section>,
) -> Mail {
    let first = sections.first().map_or("", |section| &section.heading);
    let mut subject = format!("{}: {}", site.display_name(), first.trim_end_matches('.'));
    if sections.len() > 1 {
        subject += &format!(" (and {} more)", sections.len() - 1);
    }
    if sections.len() > SECTIONS_SHOWN {
        let rest = sections.split_off(SECTIONS_SHOWN);
        sections.push(Section {
            heading: format!("…and {}", count(rest.len() as u64, "more matter")),
            details: Some("The dashboard lists them, under Findings and Activity.".into()),
            ..Section::default()
        });
    }
    sections.push(Section {
        details: Some(format!("Sent by indexwatch, which watches {}", site.url)),
        way: dashboard.map(|root| Way::Link {
            label: "Open the site's dashboard",
            address: format!("{root}/sites/{}", site.id),
        }),
        ..Section::default()
    });
    let text: Vec<String> = sections.iter().map(Section::text).collect();
    let html: String = sections.iter().map(Section::html).collect();
    Mail {
        id: id.to_owned(),
        subject,
        text: text.join("\n"),
        html: document(&html),
        attachment: None,
        at,
    }
}

pub fn document(html: &str) -> String {
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\"><body style=\"font: 15px/1.5 sans-serif; max-width: 44em\">\n{html}</body></html>\n"
    )
}

impl Section {
    fn text(&self) -> String {
        let mut lines = Vec::new();
        if !self.heading.is_empty() {
            lines.push(self.heading.clone());
        }
        lines.extend(self.details.clone());
        lines.extend(self.pages.iter().map(|page| format!("- {page}")));
        lines.extend(self.next_step.iter().map(|step| format!("Next: {step}")));
        match &self.way {
            Some(Way::Link { label, address }) => lines.push(format!("{label}: {address}")),
            Some(Way::Command { label, command }) => lines.push(format!("{label}: {command}")),
            None => {}
        }
        lines.iter().map(|line| plain(line) + "\n").collect()
    }

    fn html(&self) -> String {
        let mut html = if self.heading.is_empty() {
            "<hr>\n".to_owned()
        } else {
            format!(
                "<h2 style=\"font-size: 17px\">{}</h2>\n",
                encode_text(&self.heading)
            )
        };
        if let Some(details) = &self.details {
            html += &format!("<p>{}</p>\n", encode_text(details));
        }
        if !self.pages.is_empty() {
            html += "<ul>\n";
            for page in &self.pages {
                html += &format!("<li>{}</li>\n", encode_text(page));
            }
            html += "</ul>\n";
        }
        if let Some(step) = &self.next_step {
            html += &format!("<p><b>Next:</b> {}</p>\n", encode_text(step));
        }
        match &self.way {
            Some(Way::Link { label, address }) => {
                let address = encode_double_quoted_attribute(address);
                html += &format!("<p><a href=\"{address}\">{label}</a></p>\n");
            }
            Some(Way::Command { label, command }) => {
                html += &format!("<p>{label}: <code>{}</code></p>\n", encode_text(command));
            }
            None => {}
        }
        html
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_subject_counts_the_matters_that_the_text_leaves_out() {
        let matter = |_| Section {
            heading: "A matter.".into(),
            ..Section::default()
        };
        let site = serde_json::from_value(serde_json::json!({"id": "s", "url": "https://a.test/"}))
            .unwrap();
        let mail = compose(
            "id",
            Time::default(),
            &site,
            None,
            (0..50).map(matter).collect(),
        );
        assert!(mail.subject.ends_with("A matter (and 49 more)"));
        assert!(mail.text.contains("…and 20 more matters"));
    }
}
