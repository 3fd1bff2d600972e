//! A ring that has many batches at once, which the drain sorts on several cores.

use std::mem::offset_of;
use std::sync::{Arc, Mutex};

use gpu_printf_capture::internal::{Batch, Entry, LaunchName, Observer, Sites, SortedBatch, lock};
use gpu_printf_spec::wire::HostState;

use super::writer::Writer;
use super::{output, printed, sites};
use crate::output::Session;
use crate::{Options, Record};

const RING_SIZE: usize = 8 << 20;

#[test]
fn a_backlog_keeps_each_threads_order_and_frees_only_what_it_may() {
    for (seed, holds_frames) in [(0, false), (1, true)] {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut output = output(Options { ring_size: Some(RING_SIZE), ..Options::default() });
        let session = output.session();
        let ring = &session.rings[0];
        lock(&ring.tap).reader.holds_frames = holds_frames;
        let writer = Writer::new(&output);
        let mut expected = Vec::new();
        // The ring wraps twice, and one lot of frames is less than a batch.
        for count in [150_000, 25_000, 100, 160_000, 60_000] {
            for _ in 0..count {
                let record = (random.u32(..3200), expected.len() as u32);
                writer.in_thread(record.0).print(0, record.1);
                expected.push(record);
            }
            writer.fail_in(3000 - count / 100, &[count.into()]);
            session.try_drain(0).unwrap();
            let held = writer.position().wrapping_sub(ring.region.freed());
            let allowed = if holds_frames { 1..Batch::SIZE as u64 } else { 0..1 };
            assert!(allowed.contains(&held), "{held} bytes are held after {count} records");
        }
        let capture = printed(output.finish());
        expected.sort();
        let number = |record: Record| record.value("x").unwrap().as_int::<u32>().unwrap();
        assert!(capture.records().map(number).eq(expected.iter().map(|record| record.1)));
        let finding = capture.findings().next().unwrap();
        assert_eq!(
            (finding.count, &*finding.record.unwrap().text()),
            (5, "failed with [160000]\n")
        );
        assert_eq!(capture.notices(), []);
    }
}

/// Notes a ring's heartbeat whenever a batch is saved.
struct Pulse {
    address: u64,
    seen: Mutex<Vec<u64>>,
}

impl Observer for Pulse {
    fn add_site(&self, _: &Entry) {}
    fn name_launch(&self, _: &LaunchName) {}
    fn name_all_launches(&self, _: &LaunchName) {}

    fn add_batch(&self, _: &Sites, _: SortedBatch) {
        // SAFETY: the ring outlives the drain, and only the calling thread writes its heartbeat.
        lock(&self.seen).push(unsafe { (self.address as *const u64).read() });
    }
}

/// Saving can be slow, and writers give up on a drain whose heart has stopped.
#[test]
fn the_heart_beats_between_any_two_batches_that_are_saved() {
    let mut output = output(Options { ring_size: Some(RING_SIZE), ..Options::default() });
    let ring = &output.session().rings[0];
    let writer = Writer::new(&output);
    (0..160_000u32).for_each(|number| writer.print(0, number));

    let address = ring.settings.host + offset_of!(HostState, heartbeat) as u64;
    let pulse = Arc::new(Pulse { address, seen: Mutex::default() });
    let mut session = Session::without_rings(sites(), None, &Options::default()).unwrap();
    session.is_shared = true;
    Arc::get_mut(&mut session.recording).unwrap().set_observer(pulse.clone());
    session.drain(ring, &mut lock(&ring.tap));
    let seen = lock(&pulse.seen);
    assert!(seen.len() > 12 && seen.is_sorted_by(|a, b| a < b), "{seen:?}");
    let saved = session.recording.restart().unwrap().record_count();
    assert_eq!(saved + output.finish().unwrap().len(), 160_000);
}
