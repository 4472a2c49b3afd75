//! A queue in front of a limit.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use futures::channel::oneshot;
use parking_lot::Mutex;

use crate::limit::{Kind, Limit, ReadId};

pub struct Gate {
    queue: Mutex<Queue>,
    /// Those who have a place wait here for their turn, in order.
    turnstile: tokio::sync::Mutex<()>,
}

struct Queue {
    capacity: Capacity,
    inside: usize,
    arrivals: usize,
    /// By urgency, and then by arrival.
    waiting: BTreeMap<(Reverse<u32>, usize), oneshot::Sender<Place>>,
}

enum Capacity {
    Fixed(usize),
    Adaptive(Limit),
}

/// Dropping it lets the next in.
pub struct Place {
    gate: Arc<Gate>,
    read: Option<ReadId>,
}

impl Gate {
    pub fn fixed(places: usize) -> Arc<Self> {
        Self::new(Capacity::Fixed(places))
    }

    pub fn adaptive(limit: Limit) -> Arc<Self> {
        Self::new(Capacity::Adaptive(limit))
    }

    fn new(capacity: Capacity) -> Arc<Self> {
        let queue = Mutex::new(Queue { capacity, inside: 0, arrivals: 0, waiting: BTreeMap::new() });
        Arc::new(Self { queue, turnstile: Default::default() })
    }

    pub async fn enter(self: &Arc<Self>, urgency: u32) -> Place {
        let turn = {
            let mut queue = self.queue.lock();
            queue.arrivals += 1;
            if queue.waiting.is_empty() && queue.has_room() {
                queue.inside += 1;
                return Place { gate: self.clone(), read: None };
            }
            let ((sender, turn), rank) = (oneshot::channel(), (Reverse(urgency), queue.arrivals));
            queue.waiting.insert(rank, sender);
            turn
        };
        turn.await.expect("the gate lives as long as those who wait at it")
    }
}

impl Queue {
    fn has_room(&self) -> bool {
        self.inside
            < match &self.capacity {
                Capacity::Fixed(places) => *places,
                Capacity::Adaptive(limit) => limit.places(),
            }
    }

    fn next(&mut self) -> Option<oneshot::Sender<Place>> {
        while self.has_room() {
            let (_, waiter) = self.waiting.pop_first()?;
            if !waiter.is_canceled() {
                self.inside += 1;
                return Some(waiter);
            }
        }
        None
    }
}

impl Place {
    pub async fn take_turn(&self, kind: Kind) {
        let _in_front = self.gate.turnstile.lock().await;
        let ask = || match &mut self.gate.queue.lock().capacity {
            Capacity::Fixed(_) => Ok(()),
            Capacity::Adaptive(limit) => limit.take_turn(kind, Instant::now()),
        };
        while let Err(pause) = ask() {
            tokio::time::sleep(pause).await;
        }
    }

    /// From now until it is dropped, a read is under way.
    pub fn time(&mut self, kind: Kind) {
        if let Capacity::Adaptive(limit) = &mut self.gate.queue.lock().capacity {
            self.read = Some(limit.begin(kind, Instant::now()));
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut queue = self.gate.queue.lock();
        let wanted =
            Some(queue.arrivals).filter(|_| !queue.waiting.is_empty() || self.gate.turnstile.try_lock().is_err());
        if let (Capacity::Adaptive(limit), Some(read)) = (&mut queue.capacity, self.read) {
            limit.end(read, Instant::now(), wanted);
        }
        queue.inside -= 1;
        let admitted: Vec<_> = std::iter::from_fn(|| queue.next()).collect();
        // A place that nobody takes any more is dropped here, which needs the lock.
        drop(queue);
        admitted.into_iter().for_each(|waiter| _ = waiter.send(Self { gate: self.gate.clone(), read: None }));
    }
}
