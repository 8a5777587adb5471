//! What one fetch of a page shows.

use crate::audit::{GOOGLEBOT, Grade, Response, directives, not_found};
use crate::cause::Cause;
use crate::text::clip;
use crate::time::Time;
use crate::url::{normalise, same_page};

const MAX_DETAIL_CHARACTERS: usize = 160;

#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// What Google will say once it has come.
    pub cause: Cause,
    pub detail: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Look {
    Sound,
    Faulty(Fault),
    /// A firewall has turned us away, which says nothing of what Google gets.
    Refused(String),
    Inconclusive,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Redirect {
    pub to: String,
    /// 200 for a meta refresh.
    pub status: u16,
    /// As Google takes it: a meta refresh is permanent only if it has no delay.
    pub is_permanent: bool,
}

impl Redirect {
    /// `location` is the reply's `Location` header.
    pub fn of(response: &Response, location: Option<&str>) -> Option<Redirect> {
        let target = match response.status {
            200 => response.refreshes_to()?,
            301..=303 | 307 | 308 => response.url.join(location?).ok()?,
            _ => return None,
        };
        // As when a server sets a cookie and asks again.
        if same_page(target.as_str(), response.url.as_str()) {
            return None;
        }
        Some(Redirect {
            to: normalise(target.as_str())?.into(),
            status: response.status,
            is_permanent: match response.status {
                200 => response.page.refreshes_at_once(),
                status => matches!(status, 301 | 308),
            },
        })
    }
}

impl Look {
    /// `location` is the reply's `Location` header: redirects are not followed.
    pub fn of(response: &Response, location: Option<&str>, now: Time) -> Look {
        let status = response.status;
        if let Some(Redirect { to, .. }) = Redirect::of(response, location) {
            let how = if status == 200 {
                " by a meta refresh"
            } else {
                ""
            };
            return Look::faulty(Cause::Redirect, &format!("redirects to {to}{how}"));
        }
        let answers = format!("answers {status}");
        match status {
            200 => Look::of_content(response, now),
            401 | 403 | 406 | 429 | 451 => Look::Refused(answers),
            404 | 410 => Look::faulty(Cause::NotFound, &answers),
            500..=599 => Look::faulty(Cause::ServerError, &answers),
            // Firewalls use many other statuses for their challenges.
            _ => Look::Inconclusive,
        }
    }

    fn of_content(response: &Response, now: Time) -> Look {
        let observations = [
            (
                Cause::Noindex,
                Some(directives::noindex(response, GOOGLEBOT, now)),
            ),
            (Cause::Soft404, not_found::soft_404(&response.page)),
            (Cause::Alternate, Some(directives::canonical(response))),
        ];
        for (cause, observation) in observations {
            if let Some(observation) = observation
                && observation.grade == Grade::Fail
            {
                return Look::faulty(
                    cause,
                    &observation
                        .detail
                        .replace("its canonical names", "names as its canonical"),
                );
            }
        }
        if response.unreadable.is_some() {
            return Look::Inconclusive;
        }
        Look::Sound
    }

    fn faulty(cause: Cause, detail: &str) -> Look {
        Look::Faulty(Fault {
            cause,
            detail: clip(detail, MAX_DETAIL_CHARACTERS),
        })
    }
}
