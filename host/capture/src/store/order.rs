//! Puts a batch's frames in order, by launch, block and warp.
//!
//! The frames of one batch come from a small part of the grid. So each one's place fits in a few bits,
//! and a radix sort of those takes one or two passes. It is stable, which keeps each thread's records in
//! the order in which it printed them.

use gpu_printf_spec::wire::Header;

/// One pass sorts by so many bits at the most, unless there are about as many frames as counts.
const MOST_DIGIT_BITS: u32 = 12;
/// Fewer frames than this are quicker to compare.
const FEWEST_COUNTED: usize = 128;

/// The launch, the block's z, y and x, and the first thread.
type Place = [u32; 5];

/// Sorts one batch after another, and keeps its buffers between them.
#[derive(Default)]
pub(super) struct FrameOrder {
    /// Each frame's place and its offset in the batch, in the order of their arrival.
    places: Vec<Place>,
    offsets: Vec<u32>,
    /// A frame's packed place in the high half, and its offset in the low half.
    entries: Vec<u64>,
    spare: Vec<u64>,
}

impl FrameOrder {
    pub fn clear(&mut self) {
        self.places.clear();
        self.offsets.clear();
    }

    #[inline(always)]
    pub fn push(&mut self, offset: usize, header: &Header) {
        let Header { launch, block: [x, y, z], first_thread, .. } = *header;
        self.places.push([launch, z, y, x, first_thread.into()]);
        self.offsets.push(offset as u32);
    }

    /// The frames' offsets, in order.
    pub fn sorted(&mut self) -> &[u32] {
        let Self { places, offsets, entries, spare } = self;
        let Some(packing) = Packing::of(places).filter(|_| places.len() >= FEWEST_COUNTED) else {
            let mut pairs: Vec<_> = places.iter().zip(offsets.iter().copied()).collect();
            pairs.sort();
            offsets.clear();
            offsets.extend(pairs.into_iter().map(|(_, offset)| offset));
            return offsets;
        };
        let entry = |(place, &offset)| u64::from(packing.pack(place)) << 32 | u64::from(offset);
        entries.clear();
        entries.extend(places.iter().zip(&*offsets).map(entry));
        if !entries.is_sorted() {
            radix_sort(entries, spare, packing.bits);
            offsets.clear();
            offsets.extend(entries.iter().map(|&entry| entry as u32));
        }
        offsets
    }
}

/// Turns the places within a box into numbers that have the same order.
struct Packing {
    lowest: Place,
    /// What one step along each axis adds.
    weights: Place,
    /// The low bits that are zero in every first thread. On a GPU those are the lane's.
    lane_bits: u32,
    /// How many bits the numbers have.
    bits: u32,
}

impl Packing {
    /// It is `None` if the box around these places is too large for 32 bits.
    fn of(places: &[Place]) -> Option<Self> {
        let mut lowest = *places.first()?;
        let mut highest = lowest;
        let mut threads = 1 << 16;
        for place in places {
            for axis in 0..place.len() {
                lowest[axis] = lowest[axis].min(place[axis]);
                highest[axis] = highest[axis].max(place[axis]);
            }
            threads |= place[4];
        }
        let lane_bits = threads.trailing_zeros();
        lowest[4] >>= lane_bits;
        highest[4] >>= lane_bits;
        let mut weights = Place::default();
        let mut volume = 1u32;
        for axis in (0..weights.len()).rev() {
            weights[axis] = volume;
            volume = volume.checked_mul((highest[axis] - lowest[axis]).checked_add(1)?)?;
        }
        Some(Self { lowest, weights, lane_bits, bits: u32::BITS - (volume - 1).leading_zeros() })
    }

    #[inline(always)]
    fn pack(&self, &[launch, z, y, x, thread]: &Place) -> u32 {
        let place = [launch, z, y, x, thread >> self.lane_bits];
        (0..place.len()).map(|axis| (place[axis] - self.lowest[axis]) * self.weights[axis]).sum()
    }
}

/// Sorts by the lowest `bits` of each entry's high half.
fn radix_sort(entries: &mut Vec<u64>, spare: &mut Vec<u64>, bits: u32) {
    let passes = bits.div_ceil(MOST_DIGIT_BITS.max(entries.len().ilog2() + 1));
    spare.resize(entries.len(), 0);
    for pass in 0..passes {
        let width = bits.div_ceil(passes);
        let mut counts = vec![0u32; 1 << width];
        let digit = |entry: u64| (entry >> (32 + pass * width)) as usize & ((1 << width) - 1);
        for &entry in &*entries {
            counts[digit(entry)] += 1;
        }
        let mut total = 0;
        for count in &mut counts {
            total += std::mem::replace(count, total);
        }
        for &entry in &*entries {
            let position = &mut counts[digit(entry)];
            spare[*position as usize] = entry;
            *position += 1;
        }
        std::mem::swap(entries, spare);
    }
}
