//! Why the table could not do as asked.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the table could not be read or written: {0}")]
    Service(String),
    #[error("the table is too busy; try again in a moment")]
    Contended,
    #[error("the data has format {0}, written by a newer indexwatch; upgrade this one")]
    Newer(u32),
    #[error("a stored item is damaged ({0}); restore from a backup")]
    Damaged(String),
}

pub type Result<T> = std::result::Result<T, Error>;
