//! What the timer and the queues run. The Lambda functions and the one-machine host run this same code.
//!
//! Each layer imports only from those below it:
//!
//! 1. [`schedule`] decides what is due, and [`handle`] does what a message asks.
//! 2. [`tasks`] has one module for each kind of work.
//! 3. [`task`] and [`runs`] say what a task is, and hand its turns out.
//! 4. The other modules are tools that several tasks share, `lease` among them.
//!
//! Internal to indexwatch: this API may change in any release.

pub mod access;
pub mod admission;
pub mod audit;
mod blindness;
pub mod catalogue;
mod catalogue_cache;
pub mod client_report;
mod context;
mod day_plan;
pub mod download;
pub mod findings;
pub mod inspection_queue;
mod inspector;
mod lease;
mod message;
pub mod planning;
mod ports;
pub mod problem_events;
pub mod purge;
pub mod quota;
pub mod repair;
pub mod runs;
pub mod schedule;
pub mod segments;
pub mod sitemap_lists;
mod snapshot;
mod submissions;
mod survey;
pub mod task;
pub mod tasks;
pub mod traffic;
mod traffic_refresh;
pub mod watchlists;
mod worker;

pub use context::{Context, CredentialFault, Services};
pub use message::{Job, Lane, Message};
pub use ports::{AdminToken, Anonymous, Clock, Process, Queue, Secrets, SystemClock};
pub use worker::handle;
