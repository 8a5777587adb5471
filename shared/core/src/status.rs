//! Whether a page is in Google's index and, roughly, why not. Its [`Cause`](crate::cause::Cause)
//! says more.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Status {
    Indexed,
    NotIndexed,
    Unknown,
    Redirected,
    Blocked,
    Duplicate,
    NotFound,
    Error,
    Unchecked,
}

impl Status {
    /// Google has answered, and the page is not in its index.
    pub fn is_out(self) -> bool {
        !matches!(self, Status::Indexed | Status::Unchecked)
    }

    pub fn label(self) -> &'static str {
        match self {
            Status::Indexed => "Indexed",
            Status::NotIndexed => "Not indexed",
            Status::Unknown => "Unknown to Google",
            Status::Redirected => "Redirected",
            Status::Blocked => "Blocked",
            Status::Duplicate => "Duplicate",
            Status::NotFound => "Not found",
            Status::Error => "Fetch error",
            Status::Unchecked => "Unchecked",
        }
    }
}
