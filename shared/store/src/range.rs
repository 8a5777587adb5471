//! Which stretch of a partition to read, and the page that comes back.

/// A stretch of one partition.
#[derive(Clone, Debug, Default)]
pub struct Range {
    pub prefix: String,
    /// Start beyond this sort key.
    pub after: Option<String>,
    /// Only sort keys from this one on.
    pub lowest: Option<String>,
    /// Only sort keys up to this one.
    pub highest: Option<String>,
    pub backwards: bool,
    pub limit: usize,
}

impl Range {
    pub fn all() -> Self {
        Self::first(usize::MAX)
    }

    pub fn first(limit: usize) -> Self {
        Self {
            limit,
            ..Self::default()
        }
    }

    pub fn last(limit: usize) -> Self {
        Self {
            backwards: true,
            ..Self::first(limit)
        }
    }

    pub fn under(self, prefix: impl Into<String>) -> Self {
        Self {
            prefix: prefix.into(),
            ..self
        }
    }

    pub fn after(self, after: Option<String>) -> Self {
        Self { after, ..self }
    }
}

#[derive(Debug)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}
