//! What a task declares, and how one turn of it is run under its lease.

use std::collections::HashMap;

use anyhow::Result;
use async_trait::async_trait;
use indexwatch_core::tally::Tally;
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::{PlanHeader, Site, StepId, TaskState, Topic};

use crate::lease::{self, Ending};
use crate::quota::Allowance;
use crate::{Context, Lane};

/// One kind of work, of which a site runs one at a time.
#[async_trait]
pub trait Task: Sync {
    fn kind(&self) -> TaskKind;

    /// The queue on which its messages travel.
    fn lane(&self) -> Lane;

    /// Whether the site's settings leave it anything to do. A pass skips it otherwise.
    fn applies(&self, _site: &Site) -> bool {
        true
    }

    /// The topic of the problem that only this task clears. It is due for as long as a temporary one stands.
    fn topic(&self) -> Option<Topic> {
        None
    }

    /// Whether a turn could get anywhere now, for example because quota is left.
    async fn can_start(&self, _tick: &Tick<'_>) -> Result<bool> {
        Ok(true)
    }

    /// Whether work is waiting. Every tick asks, so this may read only a handful of items.
    async fn has_work(&self, tick: &Tick<'_>) -> Result<bool>;

    /// Whether it sees to a turn that was left unfinished. If not, the timer hands that out again.
    fn resumes_itself(&self) -> bool {
        false
    }

    /// What the timer does when it is due.
    async fn start(&self, tick: &Tick<'_>) -> Result<()> {
        lease::offer(tick.context, tick.site, self.kind(), None).await
    }

    /// Does the work until it is done or time runs out. It must be safe to repeat.
    async fn work(&self, turn: Turn<'_>) -> Result<Ending>;
}

/// What one tick of the timer knows of a site, for the due rules to go by.
pub struct Tick<'a> {
    pub context: &'a Context,
    pub site: &'a Site,
    /// Every site, since they may share quota.
    pub sites: &'a [Site],
    /// By the name of the task's kind.
    pub states: HashMap<String, TaskState>,
    /// `None` until the site has had a pass, and during one: a pass plans and inspects by itself.
    pub workload: Option<Workload>,
    /// The tasks that this tick has so far found due.
    pub starting: Vec<TaskKind>,
}

/// What a site has to inspect, and what it may spend on that.
pub struct Workload {
    pub tally: Tally,
    pub plan: PlanHeader,
    pub allowances: Vec<Allowance>,
}

impl Tick<'_> {
    pub fn state(&self, kind: TaskKind) -> TaskState {
        self.states
            .get(kind.into_str())
            .cloned()
            .unwrap_or_default()
    }

    /// It is busy, or this tick has just started it.
    pub fn is_at_work(&self, kind: TaskKind) -> bool {
        self.starting.contains(&kind) || self.is_busy(kind)
    }

    pub fn is_busy(&self, kind: TaskKind) -> bool {
        lease::is_live(self.context, self.state(kind).lease.as_ref())
    }
}

/// One turn of a task, under its lease.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub context: &'a Context,
    pub site: &'a Site,
    pub state: &'a TaskState,
    pub token: &'a str,
}

impl<'a> Turn<'a> {
    /// It is a step of a run that someone waits for, and not the timer's own.
    pub fn is_requested(&self) -> bool {
        self.state.step.is_some()
    }

    /// The run that it belongs to. A turn of the timer's is a run of its own.
    pub fn run_id(&self) -> &'a str {
        self.state
            .step
            .as_ref()
            .map_or(self.token, |step| &step.run)
    }
}

/// Runs the turn that `token` was given for, unless its message is a repeat. Returns the step that it has finished.
pub(crate) async fn perform(
    context: &Context,
    site: &Site,
    task: &dyn Task,
    token: &str,
) -> Result<Option<StepId>> {
    let Some(state) = lease::claim(context, site, task.kind(), token).await? else {
        return Ok(None);
    };
    let turn = Turn {
        context,
        site,
        state: &state,
        token,
    };
    tracing::Span::current().record("run", turn.run_id());
    match task.work(turn).await {
        Ok(ending) => lease::release(context, site, task.kind(), token, ending).await,
        Err(error) => {
            // If this fails too, the lease runs out instead.
            lease::unclaim(context, site, task.kind(), token).await.ok();
            Err(error)
        }
    }
}

/// Runs a task inside another job, under its own lease. If someone else holds that, the work is left to them.
pub(crate) async fn perform_here(context: &Context, site: &Site, task: &dyn Task) -> Result<()> {
    if let Some(token) = lease::acquire_here(context, site, task.kind()).await? {
        perform(context, site, task, &token).await?;
    }
    Ok(())
}
