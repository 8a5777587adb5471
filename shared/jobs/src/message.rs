//! What travels on the queues. A message only names work; the table says whether it is still to be done.

use indexwatch_core::sitemap::file::Reached;
use indexwatch_store::items::TaskKind;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

indexwatch_core::named_enum! {
    /// One queue each, so that no kind of work waits behind another.
    pub enum Lane {
        Ingest = "ingest",
        Dispatch = "dispatch",
        Inspect = "inspect",
        Check = "check",
        Submit = "submit",
        Notify = "notify",
        Publish = "publish",
    }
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
        wave: u32,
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
        indexwatch_core::settings::check_name("the site", &message.site)
            .map_err(anyhow::Error::msg)?;
        Ok(message)
    }

    pub fn lane(&self) -> Lane {
        match self.job {
            Job::File { .. } => Lane::Ingest,
            Job::Check { .. } => Lane::Check,
            Job::Task { kind, .. } => match kind {
                TaskKind::Refresh => Lane::Ingest,
                TaskKind::Plan => Lane::Dispatch,
                TaskKind::Inspect => Lane::Inspect,
                TaskKind::Indexnow | TaskKind::Indexing | TaskKind::Resubmit => Lane::Submit,
                TaskKind::Notify => Lane::Notify,
                TaskKind::Publish => Lane::Publish,
            },
        }
    }
}
