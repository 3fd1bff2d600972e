//! Sorts a batch of frames by block and thread, and packs it.

use gpu_printf_spec::wire::{FRAME_HEAD, WARP};

use super::frames::{Frame, lanes};
use super::order::FrameOrder;
use super::packed::{BatchWriter, Origin, SHORT_PREFIX, short_prefix};
use super::prefetch::prefetch;

/// Fewer lanes than this are quicker to write one by one.
const FEWEST_TRANSPOSED: u32 = 4;
/// In their new order frames lie anywhere in the batch, so each is asked for so many frames early.
const LOOKAHEAD: usize = 12;

/// Sorts one batch after another, and keeps its buffers between them.
#[derive(Default)]
pub(crate) struct Sorter {
    order: FrameOrder,
    writer: BatchWriter,
    /// Of the latest batch: its size, its number of records and its launches.
    size: usize,
    records: u64,
    launches: Vec<u32>,
}

/// A sorted batch.
pub(crate) struct Sorted<'a> {
    pub packed: &'a [u8],
    pub records: u64,
    /// The tags of the launches that it has records of.
    pub launches: &'a [u32],
}

impl Sorter {
    /// Sorts the frames for which `keep` holds.
    pub fn sort(&mut self, batch: &[u8], mut keep: impl FnMut(&Frame) -> bool) -> Sorted<'_> {
        self.order.clear();
        let mut all_lanes = 0;
        let mut offset = 0;
        while let Some(frame) = Frame::read(&batch[offset..]) {
            if keep(&frame) {
                self.order.push(offset, &frame.header);
                all_lanes |= frame.header.lanes;
            }
            offset += frame.size();
        }
        self.pack(batch, all_lanes);
        self.latest()
    }

    /// What [`sort`](Self::sort) gave last.
    pub fn latest(&self) -> Sorted<'_> {
        let packed = self.writer.finished(self.size);
        Sorted { packed, records: self.records, launches: &self.launches }
    }

    /// `all_lanes` has the lanes of all the frames.
    fn pack(&mut self, batch: &[u8], all_lanes: u32) {
        let mut out =
            Output { writer: &mut self.writer, block: None, launches: Vec::new(), records: 0 };
        let mut offsets = self.order.sorted();
        let read = |offset: &u32| Frame::read(&batch[*offset as usize..]);
        let mut warp = Vec::new();
        while let Some(first) = offsets.split_off_first().and_then(read) {
            if let Some(&later) = offsets.get(LOOKAHEAD) {
                prefetch(&batch[later as usize..][..FRAME_HEAD as usize]);
            }
            // On a CPU each record has a frame of its own, and so they are in order now.
            if all_lanes == 1 {
                out.record(&first, 0);
                continue;
            }
            let is_of_warp = |frame: &Frame| frame.origin(0).key() == first.origin(0).key();
            warp.clear();
            warp.push(first);
            while let Some(frame) = offsets.first().and_then(read).filter(is_of_warp) {
                warp.push(frame);
                offsets = &offsets[1..];
            }
            out.warp(&warp);
        }
        Output { records: self.records, launches: self.launches, .. } = out;
        self.size = self.writer.finish().len();
    }
}

/// A packed batch that is being written.
struct Output<'w> {
    writer: &'w mut BatchWriter,
    /// The launch and the block of the open run.
    block: Option<(u32, [u32; 3])>,
    launches: Vec<u32>,
    records: u64,
}

impl Output<'_> {
    /// Starts a run with this thread, unless its block's is open.
    #[inline(always)]
    fn go_to(&mut self, origin: Origin) {
        let Origin { launch, block: [x, y, z], .. } = origin;
        if self
            .block
            .is_some_and(|(tag, [a, b, c])| (tag ^ launch) | (a ^ x) | (b ^ y) | (c ^ z) == 0)
        {
            return;
        }
        if self.launches.last() != Some(&launch) {
            self.launches.push(launch);
        }
        self.block = Some((launch, origin.block));
        self.writer.start_block(origin);
    }

    #[inline(always)]
    fn record(&mut self, frame: &Frame, lane: u32) {
        let origin = frame.origin(lane);
        self.go_to(origin);
        let payload = self.writer.record(origin.thread, frame.header.site, frame.payload_size());
        frame.copy_payload(lane, payload);
        self.records += 1;
    }

    /// Writes one warp's frames, with each lane's records together.
    fn warp(&mut self, frames: &[Frame]) {
        let mask = frames[0].header.lanes;
        let suits = |frame: &Frame| frame.header.lanes == mask && prefix(frame, 0).is_some();
        if mask.count_ones() >= FEWEST_TRANSPOSED && frames.iter().all(suits) {
            return self.transpose(frames, mask);
        }
        for lane in lanes(frames.iter().fold(0, |all, frame| all | frame.header.lanes)) {
            for frame in frames.iter().filter(|frame| frame.header.lanes >> lane & 1 != 0) {
                self.record(frame, lane);
            }
        }
    }

    /// Writes frames that all have the same lanes. Every lane's records are then laid out alike, and
    /// can be written a column at a time, which is several times as quick.
    #[inline(always)]
    fn transpose(&mut self, frames: &[Frame], mask: u32) {
        let count = mask.count_ones() as usize;
        let [first, last] =
            [mask.trailing_zeros(), mask.ilog2()].map(|lane| frames[0].origin(lane));
        self.go_to(first);
        // The warps in between may be in other batches, and a merge is quick with runs that it need
        // not split.
        if first.thread.wrapping_sub(self.writer.thread()) > WARP as u16 {
            self.writer.start_block(first);
        }
        let first_step = first.thread.wrapping_sub(self.writer.thread());
        let stride = frames.iter().map(|frame| SHORT_PREFIX + frame.payload_size()).sum();
        let rows = self.writer.records(last.thread, count * stride);
        let mut at = 0;
        for frame in frames {
            // Only a lane's first record has another thread than the record before it.
            let prefix = prefix(frame, (at == 0).into()).expect("it was checked");
            for row in rows.chunks_exact_mut(stride) {
                row[at..][..SHORT_PREFIX].copy_from_slice(&prefix);
            }
            at += SHORT_PREFIX;
            for column in frame.columns(count) {
                for (row, word) in rows.chunks_exact_mut(stride).zip(column) {
                    row[at..][..4].copy_from_slice(word);
                }
                at += 4;
            }
        }
        if mask != u32::MAX {
            let steps = lanes(mask).zip(lanes(mask).skip(1)).map(|(lane, next)| next - lane);
            for (row, step) in rows.chunks_exact_mut(stride).skip(1).zip(steps) {
                row[0] = step as u8;
            }
        }
        rows[0] = first_step as u8;
        self.records += (count * frames.len()) as u64;
    }
}

#[inline(always)]
fn prefix(frame: &Frame, step: u16) -> Option<[u8; SHORT_PREFIX]> {
    short_prefix([step, frame.header.site, frame.header.words])
}

#[cfg(test)]
mod tests {
    use gpu_printf_spec::wire::Header;

    use super::{Origin, Sorter, lanes};
    use crate::store::Run;

    #[test]
    fn random_frames_give_their_records_in_a_stable_order() {
        let mut sorter = Sorter::default();
        for seed in 0..600 {
            let mut random = fastrand::Rng::with_seed(seed);
            // The places fill a box of any size, anywhere, and the warps may have diverged.
            let mut extent = || random.choice([1, 1, 1, 2, 9, 3000, u32::MAX]).unwrap();
            let extents = [extent(), extent(), extent(), extent()];
            let corner = extents.map(|extent| random.u32(..=u32::MAX - extent));
            let masks = [1, u32::MAX, random.u32(1..), 1 << random.u32(..32)];
            let masks = &masks[random.usize(..2)..random.usize(2..=4)];
            let masks = if seed % 5 == 0 { &[1] } else { masks };
            let sites = random.choice([3, 200]).unwrap();
            let mut batch = Vec::new();
            let mut expected = Vec::new();
            for _ in 0..random.choice([0, 1, 20, 400]).unwrap() {
                let [launch, block @ ..] = std::array::from_fn::<_, 4, _>(|axis| {
                    corner[axis] + random.u32(..extents[axis])
                });
                let header = Header {
                    site: random.u16(..sites),
                    words: if random.u8(..40) == 0 { 130 } else { random.u16(..4) },
                    lanes: *random.choice(masks).unwrap(),
                    launch,
                    block,
                    first_thread: random.u16(..32) * if masks == [1] { 1 } else { 32 },
                    block_size: [1024, 1],
                    replay: 0,
                };
                let start = batch.len();
                batch.extend([0; 8]);
                batch.extend(header.pack().map(u64::to_le_bytes).as_flattened());
                let first = expected.len();
                expected.extend(lanes(header.lanes).map(|lane| {
                    let thread = header.first_thread + lane as u16;
                    (
                        Origin { launch, block, block_size: [1024, 1], thread },
                        header.site,
                        Vec::new(),
                    )
                }));
                for _ in 0..header.words {
                    for (.., payload) in &mut expected[first..] {
                        let word = random.u32(..).to_le_bytes();
                        payload.extend(word);
                        batch.extend(word);
                    }
                }
                batch.resize(start + header.frame_size() as usize, 0);
            }
            expected.sort_by_key(|(origin, ..)| origin.key());
            let sorted = sorter.sort(&batch, |_| true);
            let records = Run::all_in(sorted.packed).flatten();
            let records =
                records.map(|record| (record.origin, record.site, record.payload.to_vec()));
            assert!(records.eq(expected.iter().cloned()), "seed {seed}");
            for run in Run::all_in(sorted.packed) {
                assert_eq!(Some(run.last_key()), run.last().map(|record| record.origin.key()));
            }
            assert_eq!(sorted.records, expected.len() as u64);
            expected.dedup_by_key(|(origin, ..)| origin.launch);
            assert!(
                expected
                    .iter()
                    .map(|(origin, ..)| origin.launch)
                    .eq(sorted.launches.iter().copied())
            );
        }
    }
}
