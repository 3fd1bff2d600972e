//! The output buffer. It keeps initialised slack past its end, so that safe code can store a
//! fixed-size chunk and then keep only a part of it.

use std::fmt;

/// Scratch space for one value, just past the end of a [`Text`]. A chunk fits at any `u8` offset,
/// so stores into it need no bounds check.
pub(super) type Scratch = [u8; 256 + CHUNK];

/// The most bytes that are moved as one piece, whatever part of them is needed.
pub(super) const CHUNK: usize = 32;

/// Stores a chunk at an offset below 256. The narrowing lets the compiler drop the bounds check.
#[inline(always)]
pub(super) fn put<const N: usize>(scratch: &mut Scratch, at: usize, chunk: [u8; N]) {
    debug_assert!(at < 256);
    scratch[usize::from(at as u8)..][..N].copy_from_slice(&chunk);
}

/// Text short enough to be stored as one chunk.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Literal {
    bytes: [u8; CHUNK],
    len: u8,
}

impl Literal {
    /// `text` must be no longer than a chunk.
    pub fn new(text: &[u8]) -> Self {
        let mut bytes = [0; CHUNK];
        bytes[..text.len()].copy_from_slice(text);
        Self { bytes, len: text.len() as u8 }
    }

    #[cfg(feature = "columns")]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len.into()]
    }
}

/// Rendered text. It is bytes, because a C string or `%c` need not be UTF-8.
#[derive(Clone, Default)]
pub struct Text {
    /// The text, and then the slack.
    bytes: Vec<u8>,
    len: usize,
}

impl Text {
    /// An empty buffer.
    pub const fn new() -> Self {
        Self { bytes: Vec::new(), len: 0 }
    }

    /// The text so far.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    /// Its length in bytes.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there is no text.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Drops the text and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Drops all but the first `len` bytes.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Appends bytes.
    #[inline]
    pub fn push(&mut self, bytes: &[u8]) {
        self.extend(bytes.len()).copy_from_slice(bytes);
    }

    /// The text, without the slack.
    pub fn into_bytes(mut self) -> Vec<u8> {
        self.bytes.truncate(self.len);
        self.bytes
    }

    /// The next `count` bytes of slack.
    #[inline(always)]
    fn slack(&mut self, count: usize) -> &mut [u8] {
        let start = self.len;
        let end = self.len + count;
        if start <= end && end <= self.bytes.len() {
            return &mut self.bytes[start..end];
        }
        &mut self.grow(count)[..count]
    }

    /// Makes at least `count` bytes of slack. It zeroes only a little more than that: the vector's
    /// capacity doubles anyway, and memory that is never touched costs nothing.
    #[cold]
    fn grow(&mut self, count: usize) -> &mut [u8] {
        self.bytes.resize(self.len + count + self.len.min(1 << 14), 0);
        &mut self.bytes[self.len..]
    }

    /// Appends `count` bytes for the caller to fill.
    #[inline(always)]
    pub(super) fn extend(&mut self, count: usize) -> &mut [u8] {
        self.slack(count);
        self.len += count;
        &mut self.bytes[self.len - count..self.len]
    }

    /// Scratch space for one value. [`advance`](Self::advance) keeps what was written there.
    #[inline(always)]
    pub(super) fn scratch(&mut self) -> &mut Scratch {
        self.slack(size_of::<Scratch>()).try_into().expect("the slack has the size asked for")
    }

    /// Makes the next `count` bytes of the slack part of the text.
    #[inline(always)]
    pub(super) fn advance(&mut self, count: usize) {
        self.len += count;
    }

    #[inline(always)]
    pub(super) fn push_literal(&mut self, literal: &Literal) {
        put(self.scratch(), 0, literal.bytes);
        self.advance(literal.len.into());
    }

    /// Inserts `count` copies of `byte` before the byte at `at`.
    pub(super) fn insert(&mut self, at: usize, count: usize, byte: u8) {
        let end = self.len;
        if count <= CHUNK && end - at <= CHUNK {
            self.len = at;
            let scratch = self.scratch();
            let moved: [u8; CHUNK] = *scratch.first_chunk().expect("a chunk fits");
            put(scratch, 0, [byte; CHUNK]);
            put(scratch, count, moved);
            self.len = end + count;
        } else {
            self.extend(count);
            self.bytes.copy_within(at..end, at + count);
            self.bytes[at..at + count].fill(byte);
        }
    }

    /// Appends `count` copies of `byte`.
    #[inline]
    pub(super) fn repeat(&mut self, count: usize, byte: u8) {
        if count <= CHUNK {
            put(self.scratch(), 0, [byte; CHUNK]);
            self.advance(count);
        } else {
            self.extend(count).fill(byte);
        }
    }

    /// The text from `start` on.
    #[inline]
    pub(super) fn since(&mut self, start: usize) -> &mut [u8] {
        &mut self.bytes[start..self.len]
    }

    /// Appends what std formats. It is what `write!` calls, and it cannot fail.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments) {
        fmt::write(self, arguments).expect("a formatting trait returned an error");
    }
}

/// What joining pieces needs, since it reads and writes whole chunks.
#[cfg(feature = "columns")]
impl Text {
    /// The next `count` bytes of slack. [`advance`](Self::advance) keeps what was written there.
    #[inline(always)]
    pub(super) fn room(&mut self, count: usize) -> &mut [u8] {
        self.slack(count)
    }

    /// The text, and `count` bytes after it that mean nothing.
    #[inline(always)]
    pub(super) fn with_slack(&mut self, count: usize) -> &[u8] {
        self.slack(count);
        &self.bytes[..self.len + count]
    }

    /// The text, and `count` bytes of [`room`](Self::room).
    #[inline(always)]
    pub(super) fn split_at_end(&mut self, count: usize) -> (&[u8], &mut [u8]) {
        self.slack(count);
        let (text, slack) = self.bytes.split_at_mut(self.len);
        (text, slack)
    }

    /// Appends the first `count` of `bytes`. It needs no call if those are few and more follow.
    #[inline(always)]
    pub(super) fn push_from(&mut self, bytes: &[u8], count: usize) {
        match bytes.first_chunk::<CHUNK>() {
            Some(&chunk) if count <= CHUNK => {
                put(self.scratch(), 0, chunk);
                self.advance(count);
            }
            _ => self.push(&bytes[..count]),
        }
    }

    /// Appends `count` copies of a character.
    pub(super) fn repeat_character(&mut self, count: usize, character: char) {
        match character.len_utf8() {
            1 => self.repeat(count, character as u8),
            size => self.extend(count * size).chunks_exact_mut(size).for_each(|place| {
                character.encode_utf8(place);
            }),
        }
    }
}

impl fmt::Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text.as_bytes());
        Ok(())
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        String::from_utf8_lossy(self.as_bytes()).fmt(out)
    }
}
