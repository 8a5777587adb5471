//! What travels on the queues. A message only names work; the table says whether it is still to be done.

use indexwatch_core::sitemap::tree::Reached;
use indexwatch_core::work::TaskKind;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

const FORMAT: u32 = 1;

/// One queue each, so that no kind of work waits behind another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Lane {
    Ingest,
    Dispatch,
    Inspect,
    Check,
    Submit,
    Notify,
    Publish,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "job", rename_all = "snake_case")]
pub enum Job {
    Task {
        kind: TaskKind,
        token: String,
    },
    File {
        token: String,
        #[serde(rename = "wave")]
        batch: u32,
        file: Reached,
        /// Further small files, to be read after it.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        more: Vec<Reached>,
    },
    Check {
        id: String,
        token: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    v: u32,
    pub site: String,
    #[serde(flatten)]
    pub job: Job,
}

impl Message {
    pub fn new(site: &str, job: Job) -> Self {
        Self {
            v: FORMAT,
            site: site.to_owned(),
            job,
        }
    }

    pub fn parse(body: &str) -> anyhow::Result<Self> {
        let message: Message = serde_json::from_str(body)?;
        anyhow::ensure!(
            message.v <= FORMAT,
            "the message has format {}, from a newer release",
            message.v
        );
        indexwatch_core::settings::check_name("the site", &message.site)?;
        Ok(message)
    }
}
