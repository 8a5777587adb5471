//! Stored shapes. They last for ever: add fields with defaults, and never rename or reuse one.

mod access;
mod alerts;
mod plan;
mod publish;
mod site;
mod work;

pub use access::*;
pub use alerts::*;
pub use plan::*;
pub use publish::*;
pub use site::*;
pub use work::*;
