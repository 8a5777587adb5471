//! Recognises a "not found" page that answers 200, which Google treats as a soft 404.

use super::checks::{Grade, Observation};
use crate::page::Page;

/// A page with this much text of its own is an article, whatever its title.
const ARTICLE_CHARACTERS: usize = 1000;
const PHRASES: [&str; 17] = [
    "404",
    "not found",
    "be found",
    "cannot find",
    "cant find",
    "couldnt find",
    "could not find",
    "not exist",
    "doesnt exist",
    "no longer exists",
    "nothing found",
    "nicht gefunden",
    "introuvable",
    "no encontrada",
    "non trovata",
    "niet gevonden",
    "não encontrada",
];
/// What may stand around a phrase. Any other word makes it a topic, as in "Fixing 404 errors" or "Peugeot 404".
const FILLERS: &str = "a are article can cannot cant content could couldnt does error file for here http is it item \
    looking oops page post product requested resource sorry that the this url was we were whoops you youre \
    seite fehler die wurde erreur página pagina";

/// `None` for a page that shows no sign of it.
pub fn soft_404(page: &Page) -> Option<Observation> {
    if page.own_characters >= ARTICLE_CHARACTERS {
        return None;
    }
    let title = page.title.as_deref().filter(|title| says_not_found(title));
    let heading = page
        .first_h1
        .as_ref()
        .or(page.headings.first())
        .filter(|heading| says_not_found(heading));
    let (grade, detail) = match (title, heading) {
        (Some(_), Some(heading)) => (
            Grade::Fail,
            format!("answers 200 but says \"{heading}\", which is a soft 404"),
        ),
        (Some(title), None) => (
            Grade::Inconclusive,
            format!("may be a soft 404: its title is \"{title}\""),
        ),
        (None, Some(heading)) => (
            Grade::Inconclusive,
            format!("may be a soft 404: its heading is \"{heading}\""),
        ),
        (None, None) => return None,
    };
    Some(Observation::new("soft_404", grade, detail))
}

/// Titles add the site's name after a separator, so each part is tried alone.
fn says_not_found(text: &str) -> bool {
    let text = text
        .to_lowercase()
        .replace(['\'', '’'], "")
        .replace(" - ", "|");
    text.split(['|', '–', '—', '·', '•', '»']).any(|part| {
        let words: Vec<&str> = part
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let line = format!(" {} ", words.join(" "));
        let rest = PHRASES.iter().fold(line.clone(), |rest, phrase| {
            rest.replace(&format!(" {phrase} "), " ")
        });
        rest != line
            && rest
                .split_whitespace()
                .all(|word| FILLERS.split_whitespace().any(|filler| filler == word))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_page_is_told_from_a_page_about_errors() {
        let menu = format!("<nav>{}</nav>", "Tents and stoves. ".repeat(200));
        let suggestions = format!(
            "<div>{}</div>",
            "<a href=/tent>A tent for two</a> €99".repeat(100)
        );
        let article = "A server sends this status when it has no such page. ".repeat(40);
        for (title, heading, body, grade) in [
            ("Page not found", "Page not found", "", Some(Grade::Fail)),
            (
                "Page not found - Shop",
                "Oops! That page can’t be found.",
                &menu,
                Some(Grade::Fail),
            ),
            (
                "Shop | Error 404: Not Found",
                "404",
                "Try the search.",
                Some(Grade::Fail),
            ),
            (
                "Product not found",
                "Product not found",
                &suggestions,
                Some(Grade::Fail),
            ),
            ("Seite nicht gefunden", "Fehler 404", "", Some(Grade::Fail)),
            (
                "Shop",
                "Sorry, this product does not exist",
                "",
                Some(Grade::Inconclusive),
            ),
            ("404 Not Found", "404 Not Found", &article, None),
            (
                "How to fix Page not found",
                "How to fix Page not found",
                "",
                None,
            ),
            ("Peugeot 404", "Peugeot 404", "", None),
            ("The page", "This is it", "", None),
        ] {
            let page = Page::parse(
                format!("<title>{title}</title><h1>{heading}</h1>{body}").as_bytes(),
                "",
            );
            assert_eq!(
                soft_404(&page).map(|observation| observation.grade),
                grade,
                "{title}"
            );
        }
    }
}
