//! Adds batches to a recording. Each is resolved, sorted and stored, and only the sorting needs no order.

use std::borrow::Cow;
use std::convert::Infallible;
use std::sync::Mutex;

use super::{Batch, Recording, RingPosition, SortedBatch};
use crate::parallel::{Helpers, MOST_JOBS, in_order_with};
use crate::store::{Frame, Keep, Sorted};
use crate::util::lock;

impl Recording {
    /// Sorts and stores a batch, and empties it.
    pub fn add(&self, batch: &mut Batch) {
        if !batch.frames.is_empty() {
            self.resolve_batch(batch);
            self.sort(batch);
            self.store(batch);
        }
    }

    /// Like [`add`](Self::add) for one batch after another, but it sorts several at once. `fill` puts
    /// frames in an empty batch, until it returns false. `on_stored` gets each one's end, in order.
    pub fn add_all(
        &self,
        mut fill: impl FnMut(&mut Batch) -> bool,
        mut on_stored: impl FnMut(RingPosition),
    ) {
        // The process keeps one set of buffers. A caller that finds it in use makes its own.
        static SPARES: Mutex<Vec<Batch>> = Mutex::new(Vec::new());
        let mut kept = SPARES.try_lock();
        let mut own = Vec::new();
        let spares = kept.as_deref_mut().unwrap_or(&mut own);
        spares.resize_with(MOST_JOBS, Batch::default);
        let mut spares = spares.iter_mut();
        let mut has_more = true;
        let Ok(()) = in_order_with(
            Helpers::OfDrains,
            || spares.next().expect("there is one for each job"),
            |batch| {
                has_more = has_more && fill(batch);
                has_more.then(|| self.resolve_batch(batch)).is_some()
            },
            |batch| self.sort(batch),
            |batch| {
                self.store(batch);
                on_stored(batch.end);
                Ok::<_, Infallible>(())
            },
        );
    }

    fn resolve_batch(&self, batch: &mut Batch) {
        if let Cow::Owned(frames) = self.resolved(&batch.frames) {
            batch.frames = frames;
        }
        batch.descriptions = std::mem::take(&mut lock(&self.foreign).calls.descriptions);
    }

    fn sort(&self, Batch { frames, sorter, tallied, copy, .. }: &mut Batch) {
        let sites = self.sites();
        let Sorted { packed, .. } = sorter.sort(frames, |frame| {
            let is_tallied = sites[usize::from(frame.header.site)].site.kind.is_tallied();
            if is_tallied {
                frame.append_to(tallied);
            }
            !is_tallied
        });
        if self.keep != Keep::First(0) {
            let room = lock(&self.state).batches.reserve(packed.len());
            *copy = room.map(|room| room.fill(packed));
        }
    }

    fn store(&self, batch: &mut Batch) {
        let Sorted { packed, records, launches } = batch.sorter.latest();
        for (_, frame) in Frame::all(&batch.tallied) {
            lock(&self.state).totals.note_finding(&frame);
        }
        // Whoever may have to read the rest of the ring needs the descriptions as well as the findings.
        let mut findings = std::mem::take(&mut batch.descriptions);
        findings.append(&mut batch.tallied);
        if let Some(observer) = &self.observer {
            let sorted = SortedBatch { packed, records, findings: &findings, end: batch.end };
            observer.add_batch(&self.sites(), sorted);
        }
        let mut state = lock(&self.state);
        if self.keep == Keep::First(0) {
            state.totals.trimmed += records;
        } else {
            state.store(packed, batch.copy.take(), records);
        }
        state.totals.launches.extend(launches);
        if state.batches.size() > state.trim_at {
            // If the file cannot be mapped now, the capture's end will say so.
            let _ = self.trim(&mut state);
        }
        batch.frames.clear();
    }
}
