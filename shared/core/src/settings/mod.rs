//! A site's settings as they are stored, and the rules that they must keep.

mod credentials;
mod error;
pub mod publish;
mod scope;
mod site;
mod validate;

pub use credentials::{CredentialPurpose, CredentialUse};
pub use error::InvalidSettings;
pub use scope::Scope;
pub use site::*;
pub use validate::{MAX_NAME_CHARACTERS, check_name, site_url, slug};
