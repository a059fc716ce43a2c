//! Decides which calls get a JavaScript stack, which takes far longer than a quick call does.

use std::cell::Cell;
use std::time::Duration;

use crate::delays::is_stressed;

/// Stacks that prove to be known may take one part in `SHARE` of a thread's time. The share of the last `SAVED` can be
/// spent at once.
const SHARE: u32 = 200;
const SHARE_UNDER_STRESS: u32 = 8;
const SAVED: Duration = Duration::from_millis(400);
/// In a loop so fast that this many calls in a row go without a stack, one more stack tells little.
const FLOOD: u32 = 100;
const SHARE_IN_FLOOD: u32 = 2000;
/// A call after such a pause gets a stack in any case, so a loop that has ended does not cost it its line.
const PAUSE: Duration = Duration::from_millis(5);
/// A thread that took longer was kept waiting, and has not spent that time.
const MOST_COST: Duration = Duration::from_micros(200);

/// Of one thread, for one kind of call.
pub struct Budget {
    /// When the stacks that were taken will have been paid for.
    paid_at: Cell<Duration>,
    asked_at: Cell<Duration>,
    refusals: Cell<u32>,
}

impl Budget {
    pub const fn new() -> Self {
        Self { paid_at: Cell::new(Duration::ZERO), asked_at: Cell::new(Duration::ZERO), refusals: Cell::new(0) }
    }

    /// If a stack may be taken, gives the share at which to `pay` for it.
    #[inline]
    pub fn allows(&self, now: Duration) -> Option<u32> {
        if now >= self.asked_at.replace(now) + PAUSE {
            self.paid_at.set(self.paid_at.get().min(now + SAVED));
            self.refusals.set(0);
        }
        if self.paid_at.get() > now + SAVED {
            self.refusals.set(self.refusals.get().saturating_add(1));
            return None;
        }
        Some(match (is_stressed(), self.refusals.take() >= FLOOD) {
            (true, _) => SHARE_UNDER_STRESS,
            (false, true) => SHARE_IN_FLOOD,
            (false, false) => SHARE,
        })
    }

    pub fn pay(&self, now: Duration, cost: Duration, share: u32) {
        self.paid_at.set(self.paid_at.get().max(now) + cost.min(MOST_COST) * share);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COST: Duration = Duration::from_micros(40);
    const SECOND: Duration = Duration::from_secs(1);

    /// Calls at this interval for a second, and counts the stacks.
    fn stacks(budget: &Budget, from: Duration, every: Duration) -> usize {
        let moments = (0..).map(|count| from + every * count).take_while(|&now| now < from + SECOND);
        moments.filter_map(|now| budget.allows(now).map(|share| budget.pay(now, COST, share))).count()
    }

    #[test]
    fn a_faster_loop_gets_fewer_stacks() {
        let steady = |micros| {
            let (budget, every) = (Budget::new(), Duration::from_micros(micros));
            stacks(&budget, SECOND, every);
            stacks(&budget, 2 * SECOND, every)
        };
        assert_eq!([10_000, 1000, 10].map(steady), [100, 125, 12]);
    }

    #[test]
    fn a_call_after_a_flood_and_a_pause_gets_a_stack() {
        let budget = Budget::new();
        stacks(&budget, SECOND, Duration::from_micros(10));
        assert_eq!(budget.allows(2 * SECOND), None);
        assert_eq!(budget.allows(2 * SECOND + PAUSE), Some(SHARE));
    }
}
