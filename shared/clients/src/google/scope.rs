//! What a token is good for.

const PREFIX: &str = "https://www.googleapis.com/auth/";

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub enum Scope {
    Read,
    Sitemaps,
    Indexing,
}

impl Scope {
    pub const ALL: [Scope; 3] = [Scope::Read, Scope::Sitemaps, Scope::Indexing];

    pub(super) fn address(self) -> String {
        let name = match self {
            Scope::Read => "webmasters.readonly",
            Scope::Sitemaps => "webmasters",
            Scope::Indexing => "indexing",
        };
        format!("{PREFIX}{name}")
    }

    /// Whoever may change Search Console's data may read them too.
    pub(super) fn is_among(self, granted: &[String]) -> bool {
        granted.contains(&self.address())
            || (self == Scope::Read && Scope::Sitemaps.is_among(granted))
    }

    pub fn purpose(self) -> &'static str {
        match self {
            Scope::Read => "read Search Console's data",
            Scope::Sitemaps => "resubmit sitemaps",
            Scope::Indexing => "use the Indexing API",
        }
    }
}
