//! A lane's few places, given to the sites in turn, so that one site's backlog does not keep another's work waiting.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::Instant;

pub struct FairLane(Mutex<State>);

struct State {
    free: usize,
    sites: BTreeMap<String, Share>,
}

/// A site that has work in the lane.
#[derive(Default)]
struct Share {
    waiting: VecDeque<oneshot::Sender<()>>,
    running: usize,
    /// How long its work has held places since it last had none there.
    served: Duration,
}

/// A place in the queue, in the order in which a site's messages were sent.
pub struct Ticket {
    lane: Arc<FairLane>,
    site: String,
    called: oneshot::Receiver<()>,
}

impl FairLane {
    pub fn new(width: usize) -> Arc<Self> {
        Arc::new(Self(Mutex::new(State {
            free: width,
            sites: BTreeMap::new(),
        })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn join(self: &Arc<Self>, site: &str) -> Ticket {
        let (call, called) = oneshot::channel();
        let mut state = self.state();
        state
            .sites
            .entry(site.to_owned())
            .or_default()
            .waiting
            .push_back(call);
        state.call_next();
        Ticket {
            lane: self.clone(),
            site: site.to_owned(),
            called,
        }
    }
}

impl State {
    /// A free place goes to the site that holds the fewest, and among those to the one that has had the least time.
    fn call_next(&mut self) {
        self.sites
            .retain(|_, share| share.running > 0 || !share.waiting.is_empty());
        let waiting = self
            .sites
            .values_mut()
            .filter(|share| !share.waiting.is_empty());
        if self.free > 0
            && let Some(share) = waiting.min_by_key(|share| (share.running, share.served))
            && let Some(call) = share.waiting.pop_front()
        {
            share.running += 1;
            self.free -= 1;
            // Nobody listens only when the runtime is ending.
            _ = call.send(());
        }
    }
}

impl Ticket {
    pub async fn run<T>(self, work: impl Future<Output = T>) -> T {
        _ = self.called.await;
        let started = Instant::now();
        let outcome = work.await;
        let mut state = self.lane.state();
        if let Some(share) = state.sites.get_mut(&self.site) {
            share.running -= 1;
            share.served += started.elapsed();
        }
        state.free += 1;
        state.call_next();
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn work(seconds: u64) {
        tokio::time::sleep(Duration::from_secs(seconds)).await;
    }

    #[tokio::test(start_paused = true)]
    async fn a_site_whose_work_hangs_delays_another_by_one_message() {
        let lane = FairLane::new(2);
        for _ in 0..300 {
            tokio::spawn(lane.join("hangs").run(work(45)));
        }
        let start = Instant::now();
        let sound: Vec<_> = (0..20)
            .map(|_| tokio::spawn(lane.join("sound").run(work(1))))
            .collect();
        for message in sound {
            message.await.unwrap();
        }
        assert_eq!(start.elapsed().as_secs(), 45 + 20);
    }
}
