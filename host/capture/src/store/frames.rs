//! Frames that lie end to end, as they were copied out of the ring.

use gpu_printf_spec::wire::{FRAME_HEAD, Header, WARP};

use super::Origin;
use super::packed::copy_words;

/// The records of some lanes of one warp, at one site.
#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    pub header: Header,
    /// The payloads, transposed: word 0 of every lane, then word 1 of every lane, and so on.
    columns: &'a [[u8; 4]],
}

impl<'a> Frame<'a> {
    /// The frame that `bytes` start with.
    #[inline(always)]
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let (head, rest) = bytes.split_first_chunk::<{ FRAME_HEAD as usize }>()?;
        let (words, _) = head.as_chunks();
        let header = Header::unpack([1, 2, 3, 4].map(|word| u64::from_le_bytes(words[word])));
        let columns = rest.get(..(header.frame_size() - FRAME_HEAD) as usize)?;
        Some(Self { header, columns: columns.as_chunks().0 })
    }

    /// Each frame in `bytes`, with its offset.
    pub fn all(bytes: &'a [u8]) -> impl Iterator<Item = (usize, Self)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let offset = next;
            let frame = Self::read(&bytes[next..])?;
            next += frame.size();
            Some((offset, frame))
        })
    }

    /// Its size in bytes.
    #[inline(always)]
    pub fn size(&self) -> usize {
        FRAME_HEAD as usize + 4 * self.columns.len()
    }

    /// Each word of the payloads, for all of its `count` lanes.
    #[inline(always)]
    pub fn columns(&self, count: usize) -> impl Iterator<Item = &'a [[u8; 4]]> {
        let columns = self.columns;
        (0..self.header.words.into()).map(move |word: usize| &columns[word * count..][..count])
    }

    /// Appends a frame of one record.
    pub fn write(site: u16, origin: &Origin, payload: &[u8], out: &mut Vec<u8>) {
        Self::write_with(site, origin, out, |out| out.extend_from_slice(payload));
    }

    /// Appends a frame of one record, whose payload `append` writes in place.
    #[inline(always)]
    pub fn write_with(
        site: u16,
        origin: &Origin,
        out: &mut Vec<u8>,
        append: impl FnOnce(&mut Vec<u8>),
    ) {
        let Origin { launch, block, block_size, thread: first_thread } = *origin;
        let header =
            Header { site, words: 0, lanes: 1, launch, block, first_thread, block_size, replay: 0 };
        Self::write_one(header, out, append);
    }

    /// Appends a frame that has another record in the place of this lane's. It stays a frame of the
    /// same warp, since a thread's records keep their order only among that warp's frames.
    #[inline(always)]
    pub fn write_for_lane(&self, lane: u32, site: u16, payload: &[u8], out: &mut Vec<u8>) {
        let header = Header { site, lanes: 1 << lane, ..self.header };
        Self::write_one(header, out, |out| out.extend_from_slice(payload));
    }

    /// `header` has one lane, and takes its number of words from what `append` writes.
    #[inline(always)]
    fn write_one(header: Header, out: &mut Vec<u8>, append: impl FnOnce(&mut Vec<u8>)) {
        const HEAD: usize = FRAME_HEAD as usize;
        let start = out.len();
        out.extend_from_slice(&[0; HEAD]);
        append(out);
        let header = Header { words: (out.len() - start - HEAD).div_ceil(4) as u16, ..header };
        out.extend_from_slice(&[0; 8]);
        out.truncate(start + header.frame_size() as usize);
        // The stamp stays zero. It means nothing outside the ring.
        out[start + 8..][..HEAD - 8]
            .copy_from_slice(header.pack().map(u64::to_le_bytes).as_flattened());
    }

    /// Appends a copy of this frame.
    pub fn append_to(&self, out: &mut Vec<u8>) {
        // The stamp means nothing outside the ring.
        out.extend([0; 8]);
        out.extend(self.header.pack().map(u64::to_le_bytes).as_flattened());
        out.extend(self.columns.as_flattened());
    }

    /// Where a lane's record comes from.
    #[inline]
    pub fn origin(&self, lane: u32) -> Origin {
        let Header { launch, block, block_size, first_thread, .. } = self.header;
        Origin { launch, block, block_size, thread: first_thread.wrapping_add(lane as u16) }
    }

    /// The bytes of each lane's payload.
    #[inline]
    pub fn payload_size(&self) -> usize {
        4 * usize::from(self.header.words)
    }

    /// Gathers a lane's payload from the columns.
    #[inline(always)]
    pub fn copy_payload(&self, lane: u32, out: &mut [u8]) {
        // Only active lanes have a place in a column. `rank` counts those below this lane.
        let (rank, step) = match self.header.lanes {
            1 => return copy_words(&self.columns.as_flattened()[..out.len()], out),
            u32::MAX => (lane, WARP),
            lanes => ((lanes & !(u32::MAX << lane)).count_ones(), lanes.count_ones()),
        };
        for (index, word) in out.as_chunks_mut().0.iter_mut().enumerate() {
            *word = self.columns[rank as usize + index * step as usize];
        }
    }

    /// The payload of a frame that has one lane, with its padding.
    #[inline]
    pub fn only_payload(&self) -> &'a [u8] {
        self.columns.as_flattened()
    }

    /// Copies a lane's payload to `buffer`, and returns it.
    pub fn payload<'b>(&self, lane: u32, buffer: &'b mut Vec<u8>) -> &'b [u8] {
        buffer.resize(self.payload_size(), 0);
        self.copy_payload(lane, buffer);
        buffer
    }
}

/// The set bits of a mask, lowest first.
#[inline]
pub(crate) fn lanes(mut mask: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros())?;
        mask &= mask - 1;
        Some(lane)
    })
}
