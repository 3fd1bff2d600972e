//! A loaded module's rings, and the recording that they empty into. It makes no driver call and
//! runs no user code, so it works during a hang and after a fault.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, TryLockError};
use std::time::{Duration, Instant};

use gpu_printf_capture::internal::{Batch, RingPosition, lock};
use gpu_printf_spec::wire::{MAX_FRAME, Settings, WARP};

use super::renumber::Renumbering;
use crate::error::Action;
use crate::fork::Owner;
use crate::ring::{
    FrameAhead, LaunchShape, Link, MappedMemory, Reader, RingLayout, RingMemory, RingRegion,
    SlotRegion,
};
use crate::saving::{Recorder, rank};
use crate::{Error, Options, Recording, Site};

/// After this long with no frame, the drain checks whether an unfinished frame is blocking it.
const GAP_CHECK_EVERY: Duration = Duration::from_millis(500);

/// The state that a module's [`Output`](super::Output) shares with its drain, its watching thread
/// and any [`Live`](super::Live).
pub(crate) struct Session {
    pub(super) rings: Vec<Ring>,
    pub(super) slots: Option<SlotRegion>,
    pub recording: Arc<Recording>,
    /// Saves the captures, if the environment names a file.
    pub(super) recorder: Option<Arc<Recorder>>,
    /// Whether the memory may be read while a kernel runs.
    pub(super) is_live: bool,
    /// Whether writers share a ring, as on a device. Frames can then be published out of order.
    pub(super) is_shared: bool,
    /// Whether the capture's kernels have ended and all their frames have been collected.
    pub(super) is_settled: Mutex<bool>,
    /// Is notified when `is_settled` changes.
    pub(super) settled: Condvar,
    /// The process that loaded the module. A forked child must not use the session.
    pub(super) owner: Owner,
    /// Whether a test has said that the module's kernels have no race.
    #[cfg(feature = "test-hooks")]
    pub(super) forbids_races: std::sync::atomic::AtomicBool,
}

pub(super) struct Ring {
    /// Its index among the session's rings.
    index: usize,
    pub region: RingRegion,
    pub settings: Settings,
    pub tap: Mutex<Tap>,
}

/// The reading end of a ring.
pub(super) struct Tap {
    pub reader: Reader,
    /// The frames that have been read, but not yet added to the recording.
    batch: Batch,
    /// `None` where no two launches have the same tag.
    renumbering: Option<Renumbering>,
    /// When a frame last arrived, or when the drain last checked for a gap.
    checked: Instant,
    /// Whether an unfinished frame is blocking later ones.
    is_held_up: bool,
}

impl Ring {
    /// Allocates a ring whose first frame will be at position `start`. Under `gpu-printf run`, the
    /// command maps it too if the back end allows that.
    pub fn new(
        link: &mut dyn Link,
        index: usize,
        capacity: usize,
        start: u64,
        recorder: Option<&Recorder>,
    ) -> Result<Self, Error> {
        let largest_frame = capacity.min(MAX_FRAME as usize);
        let bytes = RingRegion::bytes(capacity + largest_frame);
        let relayed = recorder.filter(|recorder| recorder.is_relayed());
        let mapped =
            relayed.map(|_| MappedMemory::new(bytes)).transpose().action("map the ring")?;
        let (region, file) =
            match mapped.and_then(|(memory, file)| Some((link.adopt(memory)?, file))) {
                Some((memory, file)) => (RingRegion::new(memory), Some(file)),
                None if link.can_share() => (RingRegion::new(link.share(bytes)?), None),
                None => (RingRegion::on_device(link, bytes)?, None),
            };
        region.free(start);
        region.send_state()?;
        let settings = Settings {
            frames: region.frames_address(),
            host: region.host_state_address(),
            capacity: capacity as u64,
            largest_frame: largest_frame as u64,
            salt: fastrand::Rng::new().u64(..),
            ..Settings::default()
        };
        let mut reader = Reader::new(&settings, start);
        if let Some((recorder, file)) = relayed.zip(file) {
            let Settings { capacity, largest_frame, salt, .. } = settings;
            recorder.mirror_ring(&file, RingLayout { capacity, largest_frame, salt });
            // Keep frames in the ring until their batch is sent. If this process dies, the command
            // can still read the ring, but not the batch.
            reader.holds_frames = true;
        }
        let tap = Tap {
            reader,
            batch: Batch::default(),
            renumbering: link.traits().has_replays.then(Renumbering::default),
            checked: Instant::now(),
            is_held_up: false,
        };
        Ok(Self { index, region, settings, tap: Mutex::new(tap) })
    }

    /// Brings the frames up to position `end` within the reader's reach, or with `None` all that the
    /// ring has.
    pub fn fetch(&self, end: Option<u64>) -> Result<(), Error> {
        let tap = lock(&self.tap);
        self.region.fetch(self.settings.capacity, tap.reader.position, end)
    }

    /// Whether the frames that are kept in the ring take up room that writers may need. The largest
    /// frame must always fit, and writers that drop on a full ring should not drop more because of
    /// it.
    fn holds_too_much(&self, tap: &Tap) -> bool {
        let Settings { capacity, largest_frame, .. } = self.settings;
        let held = tap.batch.frames.len() as u64;
        tap.reader.holds_frames && held > (capacity / 8).min(capacity - largest_frame)
    }
}

impl Session {
    /// A session that has these sites, and in which no capture has begun.
    pub(super) fn without_rings(
        sites: Vec<Site>,
        recorder: Option<Recorder>,
        options: &Options,
    ) -> Result<Self, Error> {
        let recorder = recorder.map(Arc::new);
        let mut recording = Recording::new(options.memory_budget, options.keep);
        recording.set_rank(rank());
        if let Some(recorder) = &recorder {
            recording.set_observer(recorder.clone());
        }
        for site in sites {
            recording.add_site(site)?;
        }
        Ok(Self {
            rings: Vec::new(),
            slots: None,
            recording: Arc::new(recording),
            recorder,
            is_live: false,
            is_shared: false,
            is_settled: Mutex::new(true),
            settled: Condvar::new(),
            owner: Owner::current(),
            #[cfg(feature = "test-hooks")]
            forbids_races: false.into(),
        })
    }

    /// Returns an error in a forked child, which has none of the session's threads.
    pub fn check_owner(&self) -> Result<(), Error> {
        if self.owner.has_forked() {
            let why =
                "this process was forked after the kernels were loaded; load them again in it";
            return Err(Error::Invalid(why.into()));
        }
        Ok(())
    }

    /// Reads the frames that have been published in a ring, up to about its capacity. Returns the
    /// number of bytes, or `None` if another thread is reading the ring.
    pub fn try_drain(&self, ring: usize) -> Option<usize> {
        let ring = &self.rings[ring];
        match ring.tap.try_lock() {
            Ok(mut tap) => Some(self.drain(ring, &mut tap)),
            Err(TryLockError::Poisoned(tap)) => Some(self.drain(ring, &mut tap.into_inner())),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    pub(super) fn drain(&self, ring: &Ring, tap: &mut Tap) -> usize {
        let mut taken = 0;
        // Workers on the CPU have a ring each, and so already sort on every core.
        if self.is_shared {
            self.store_backlog(ring, tap, &mut taken);
        } else {
            while self.fill_batch(ring, tap, &mut taken) {
                self.store(ring, tap);
            }
        }
        if ring.holds_too_much(tap) {
            self.store(ring, tap);
        }
        // If a frame is never finished, the drain cannot pass it, and writers would wait for room
        // for
        // ever. So the drain stops its heartbeat, which makes them time out and count their drops.
        if taken > 0 {
            tap.checked = Instant::now();
            tap.is_held_up = false;
        } else if self.is_shared && tap.checked.elapsed() > GAP_CHECK_EVERY {
            tap.checked = Instant::now();
            tap.is_held_up = tap.reader.is_at_gap(&ring.region, &self.recording.sites());
        }
        if !tap.is_held_up {
            ring.region.beat();
        }
        taken
    }

    /// Reads frames until the batch is full, and says whether it is. It stops early at an unfinished
    /// frame, or once the bytes that have been `taken` reach the ring's capacity.
    fn fill_batch(&self, ring: &Ring, tap: &mut Tap, taken: &mut usize) -> bool {
        let sites = self.recording.sites();
        while !tap.batch.is_full() && *taken < ring.settings.capacity as usize {
            let before = tap.batch.frames.len();
            tap.reader.take(&ring.region, &sites, Batch::SIZE, &mut tap.batch.frames);
            if tap.batch.frames.len() == before {
                break;
            }
            *taken += tap.batch.frames.len() - before;
            ring.region.beat();
            self.arrived(tap, before);
        }
        tap.batch.is_full()
    }

    /// Stores each batch that [`fill_batch`](Self::fill_batch) fills, and sorts several at once.
    fn store_backlog(&self, ring: &Ring, tap: &mut Tap, taken: &mut usize) {
        if !self.fill_batch(ring, tap, taken) {
            return;
        }
        let holds_frames = tap.reader.holds_frames;
        let fill = |batch: &mut Batch| {
            let is_full = self.fill_batch(ring, tap, taken);
            if is_full {
                std::mem::swap(&mut batch.frames, &mut tap.batch.frames);
                batch.end = RingPosition { ring: ring.index, position: tap.reader.position };
            }
            is_full
        };
        self.recording.add_all(fill, |end| {
            // Several batches may be stored with no read between them, and saving each can be slow.
            ring.region.beat();
            // Otherwise the reader has freed these frames already, and later ones too.
            if holds_frames {
                ring.region.free(end.position);
            }
        });
    }

    /// Sends the batch's frames from byte `start` on to any streams.
    fn arrived(&self, tap: &mut Tap, start: usize) {
        if let Some(renumbering) = &mut tap.renumbering {
            renumbering.apply(&mut tap.batch.frames[start..]);
        }
        self.recording.announce(&tap.batch.frames[start..]);
    }

    /// Adds the batch to the recording, which also saves it. Only then are its bytes in the ring
    /// freed, if they were being kept.
    fn store(&self, ring: &Ring, tap: &mut Tap) {
        let position = tap.reader.position;
        tap.batch.end = RingPosition { ring: ring.index, position };
        self.recording.add(&mut tap.batch);
        ring.region.free(position);
    }

    /// Stores every frame up to each ring's first unfinished one. Returns the rings' locks, so that
    /// the caller can look at them before the drain moves on.
    pub(super) fn flush(&self) -> Vec<MutexGuard<'_, Tap>> {
        let flush = |ring| {
            let ring: &Ring = ring;
            let mut tap = lock(&ring.tap);
            self.drain(ring, &mut tap);
            self.store(ring, &mut tap);
            tap
        };
        self.rings.iter().map(flush).collect()
    }

    /// Stores the frames that come after unfinished ones, up to position `end` if that is known. No
    /// writer may still be running. Returns the number of gaps that it skipped.
    pub(super) fn salvage(&self, ring: &Ring, tap: &mut Tap, end: Option<u64>) -> u64 {
        let reach = end.map(|end| end.wrapping_sub(tap.reader.position));
        let sites = self.recording.sites();
        let mut gaps = 0;
        // The distance from where the search began to the end of the last frame that was copied.
        let mut next = 0;
        for FrameAhead { distance, size } in
            tap.reader.look_ahead(&ring.region, &sites, reach.unwrap_or(u64::MAX))
        {
            gaps += u64::from(distance != next);
            let before = tap.batch.frames.len();
            let gap = distance.wrapping_sub(next);
            tap.reader.copy(
                &ring.region,
                FrameAhead { distance: gap, size },
                &mut tap.batch.frames,
            );
            tap.reader.advance(&ring.region, gap.wrapping_add(size as u64));
            next = distance + size as u64;
            self.arrived(tap, before);
            if tap.batch.is_full() {
                self.store(ring, tap);
            }
        }
        tap.reader.advance(&ring.region, reach.unwrap_or(next).wrapping_sub(next));
        self.store(ring, tap);
        tap.is_held_up = false;
        gaps + u64::from(reach.is_some_and(|reach| reach != next))
    }

    /// Copies the frames that come after unfinished ones, without removing them from their rings.
    pub(super) fn peek(&self, taps: &[MutexGuard<Tap>]) -> Batch {
        let mut batch = Batch::default();
        let sites = self.recording.sites();
        for (ring, tap) in self.rings.iter().zip(taps).filter(|_| self.is_shared) {
            let start = batch.frames.len();
            for frame in tap.reader.look_ahead(&ring.region, &sites, u64::MAX) {
                tap.reader.copy(&ring.region, frame, &mut batch.frames);
            }
            if let Some(mut renumbering) = tap.renumbering.clone() {
                renumbering.apply(&mut batch.frames[start..]);
            }
        }
        batch
    }

    /// Whether a writer has dropped a record.
    pub(super) fn has_dropped(&self) -> bool {
        self.rings.iter().any(|ring| ring.region.has_dropped())
    }

    /// Whether a writer has dropped a record since the last call.
    pub(super) fn take_dropped(&self) -> bool {
        // Every ring's flag must be cleared, so this cannot use `any`, which stops at the first.
        self.rings.iter().fold(false, |any, ring| ring.region.take_dropped() | any)
    }

    /// Forgets where the last launch's threads were, so that the next report does not show them.
    pub(super) fn clear_marks(&self) {
        let Some(slots) = &self.slots else { return };
        for ring in &self.rings {
            if let Some(LaunchShape { blocks, threads, .. }) = ring.region.launch() {
                slots.clear(blocks.saturating_mul(threads.div_ceil(WARP.into())) as usize);
                ring.region.forget_launch();
            }
        }
    }

    /// The sum of the rings' read positions, which changes when any frame arrives.
    pub(super) fn position(&self) -> u64 {
        self.rings.iter().fold(0, |sum, ring| sum.wrapping_add(lock(&ring.tap).reader.position))
    }

    pub(super) fn set_settled(&self, is_settled: bool) {
        *lock(&self.is_settled) = is_settled;
        self.settled.notify_all();
    }
}
