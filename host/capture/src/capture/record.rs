//! One record, and the thread that wrote it.

use std::fmt;

use gpu_printf_spec::render::Text;
use gpu_printf_spec::scan;

use super::PrintedPlace;
use super::source::{Launch, Source, UNKNOWN_LAUNCH};
use crate::store::{Entry, Origin, Sites};
use crate::{DecodeError, Site, Value};

/// One call of a macro by one thread. `Display` shows its text.
///
/// It borrows from its capture, and holds the arguments' bytes. Values and text are made on demand.
///
/// ```
/// use gpu_printf_capture::Value;
/// # use gpu_printf_capture::scan::{Formats, Log};
/// # let mut log = Log::new(&Formats::new(["step %d: loss %f\n"])?)?;
/// # std::io::copy(&mut &b"step 7: loss 0.500000\n"[..], &mut log)?;
/// # let capture = log.finish()?;
///
/// let record = capture.records().next().unwrap();
/// assert_eq!(record.site().format, "step %d: loss %f\n");
/// assert_eq!(record.values()?, [Value::Int(7), Value::F64(0.5)]);
/// assert_eq!(record.text(), "step 7: loss 0.500000\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub(crate) entry: &'a Entry,
    pub(crate) number: u16,
    pub(crate) origin: Origin,
    pub(crate) launch: &'a Launch,
    payload: &'a [u8],
}

/// A record with no launch and no thread, by which a site's text can be rendered from a payload.
pub fn record_outside_launch<'a>(sites: &'a Sites, site: u16, payload: &'a [u8]) -> Record<'a> {
    Record::new(sites, site, Origin::default(), payload)
}

impl<'a> Record<'a> {
    /// A record of the site that has this number, in a launch of which nothing is known.
    #[inline]
    pub(crate) fn new(sites: &'a Sites, number: u16, origin: Origin, payload: &'a [u8]) -> Self {
        Self {
            entry: &sites[usize::from(number)],
            number,
            origin,
            launch: &UNKNOWN_LAUNCH,
            payload,
        }
    }

    #[inline]
    pub(crate) fn in_launch(self, launch: &'a Launch) -> Self {
        Self { launch, ..self }
    }

    /// Another record of its site and its launch.
    #[cfg(feature = "query")]
    #[inline]
    pub(crate) fn with(self, origin: Origin, payload: &'a [u8]) -> Self {
        Self { origin, payload, ..self }
    }

    /// The call that wrote it.
    pub fn site(&self) -> &'a Site {
        &self.entry.site
    }

    /// The site's index in [`Capture::sites`](crate::Capture::sites). It means nothing in another
    /// capture.
    pub fn site_number(&self) -> usize {
        self.number.into()
    }

    /// The number of its launch, which wraps at 2³².
    ///
    /// A module counts all its launches from zero, silent ones too. While `GPU_PRINTF_SAVE` is set,
    /// the modules of a process count in one series. With your own cudarc launches it is CUDA's
    /// grid id. A file that has no numbers counts the launches that printed.
    ///
    /// Where a capture joins processes whose numbers clash, this is the launch's index in the
    /// capture instead, so that it still tells launches apart. [`source`](Self::source) always has
    /// the number.
    #[inline]
    pub fn launch(&self) -> u32 {
        self.launch.id
    }

    /// Its process's rank, and its launch's number in that process.
    #[inline]
    pub fn source(&self) -> Source {
        self.launch.source
    }

    /// The name of the kernel that was launched, if the host knew it.
    #[inline]
    pub fn kernel(&self) -> Option<&'a str> {
        self.launch.kernel.as_deref()
    }

    /// The thread that wrote it. A record that was read from text has one only if it printed its block or its
    /// thread, and then perhaps only [that one](Thread::known_block).
    #[inline]
    pub fn thread(&self) -> Option<Thread> {
        Thread::of(self.origin)
    }

    /// What stood before it in its line of a log, such as a launcher's tag or a clock.
    #[inline]
    pub fn prefix(&self) -> Option<&'a [u8]> {
        let site = self.site();
        site.is_scanned.then(|| scan::prefix(&site.arguments, self.payload)).flatten()
    }

    /// Its arguments' bytes, as [`gpu_printf_spec::value`] lays them out.
    pub fn payload(&self) -> &'a [u8] {
        self.payload
    }

    /// Its arguments, exactly as the kernel had them. It fails only if memory was overwritten.
    pub fn values(&self) -> Result<Vec<Value<'a>>, DecodeError> {
        Value::decode_all(&self.entry.site.arguments, self.payload)
    }

    /// The argument that has this name or expression.
    pub fn value(&self, name: &str) -> Option<Value<'a>> {
        let index = self.site().arguments.iter().position(|argument| argument.name == name)?;
        Some(self.values().ok()?.swap_remove(index))
    }

    /// Its text, with U+FFFD for bytes that are not UTF-8.
    pub fn text(&self) -> String {
        let mut text = Text::new();
        self.render(false, &mut text);
        String::from_utf8_lossy(text.as_bytes()).into_owned()
    }

    /// The text of its site's [lead](Site::lead): a tile's label, or the words before a panic's
    /// message.
    pub(crate) fn lead(&self) -> Option<String> {
        let mut text = Text::new();
        self.entry.lead.as_ref()?.render(self.payload, &mut text).ok()?;
        Some(String::from_utf8_lossy(text.as_bytes()).into_owned())
    }

    /// Appends its text. `is_stable` leaves out what can differ between runs and back ends.
    pub fn render(&self, is_stable: bool, out: &mut Text) {
        let site = self.site();
        let plan = self.entry.text_plan(is_stable);
        let rendered = if site.is_scanned && !(is_stable && self.varies()) {
            scan::text(self.payload).map(|text| out.push(text))
        } else if is_stable {
            plan.render_stable(self.payload, out)
        } else {
            plan.render(self.payload, out)
        };
        if let Err(error) = rendered {
            writeln!(out, "[gpu-printf] a record of {} cannot be shown: {error}", site.place());
        }
    }

    /// Whether a scanned record has an address or a NaN, which vendors spell in many ways.
    fn varies(&self) -> bool {
        fn varies(value: &Value) -> bool {
            match value {
                Value::List { items, .. } => items.iter().any(varies),
                Value::Pointer(_) => true,
                _ => value.as_float().is_some_and(f64::is_nan),
            }
        }
        self.values().is_ok_and(|values| values.iter().any(varies))
    }
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text())
    }
}

impl fmt::Debug for Record<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Record")
            .field("launch", &self.launch())
            .field("thread", &self.thread())
            .field("text", &self.text())
            .finish()
    }
}

/// A thread of a launch. `Display` gives `block 3 thread 5`, with coordinates where there are any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Thread {
    /// Its block's index in the grid, or zeros if that is not [known](Self::known_block).
    pub block: [u32; 3],
    /// Its index in the block, with x counted first. Text does not tell a block's size, so for a
    /// record that was read from text it is the thread's x.
    pub flat: u32,
    known: Known,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Known {
    /// The ring tells all, with the block's size in x and y.
    BlockSize([u16; 2]),
    Printed(PrintedPlace),
}

impl Thread {
    #[inline]
    pub(crate) fn of(origin: Origin) -> Option<Self> {
        let Origin { block, block_size, thread, .. } = origin;
        if !block_size.contains(&0) {
            return Some(Self { block, flat: thread.into(), known: Known::BlockSize(block_size) });
        }
        let place = PrintedPlace::of(origin);
        place.block.or(place.thread).map(|_| Self {
            block: place.block.unwrap_or_default(),
            flat: place.thread.map_or(0, |[x, ..]| x),
            known: Known::Printed(place),
        })
    }

    /// Its index in the block, as x, y and z, or zeros if that is not [known](Self::known_index).
    pub fn index(&self) -> [u32; 3] {
        self.known_index().unwrap_or_default()
    }

    /// Its block, unless its record was read from text that does not show that.
    #[inline]
    pub fn known_block(&self) -> Option<[u32; 3]> {
        match self.known {
            Known::BlockSize(_) => Some(self.block),
            Known::Printed(place) => place.block,
        }
    }

    /// Its index, unless its record was read from text that does not show that. Text with no block
    /// may show an index in the whole grid.
    #[inline]
    pub fn known_index(&self) -> Option<[u32; 3]> {
        match self.known {
            Known::BlockSize(size) => {
                let [width, height] = size.map(u32::from);
                // Most blocks are one row, and need no division.
                if self.flat < width {
                    return Some([self.flat, 0, 0]);
                }
                Some([self.flat % width, self.flat / width % height, self.flat / width / height])
            }
            Known::Printed(place) => place.thread,
        }
    }

    /// [`flat`](Self::flat), if its index is known.
    #[inline]
    pub fn known_flat(&self) -> Option<u32> {
        match self.known {
            Known::BlockSize(_) => Some(self.flat),
            Known::Printed(place) => place.thread.map(|_| self.flat),
        }
    }

    /// Whether it was read from text.
    #[inline]
    pub(crate) fn is_printed(&self) -> bool {
        matches!(self.known, Known::Printed(_))
    }
}

impl fmt::Display for Thread {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.known_block(), self.known_index()) {
            (Some(block), Some(index)) => {
                write!(out, "block {} thread {}", Index(block), Index(index))
            }
            (Some(block), None) => write!(out, "block {}", Index(block)),
            (None, _) => write!(out, "thread {}", Index(self.index())),
        }
    }
}

/// Coordinates, without the zeros at their end.
pub struct Index(pub [u32; 3]);

impl Index {
    /// Appends it, quickly where it is one number.
    pub fn push_to(&self, out: &mut String) {
        match self.0 {
            [x, 0, 0] => out.push_str(itoa::Buffer::new().format(x)),
            _ => out.push_str(&self.to_string()),
        }
    }
}

impl fmt::Display for Index {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            [x, 0, 0] => write!(out, "{x}"),
            [x, y, 0] => write!(out, "({x}, {y})"),
            [x, y, z] => write!(out, "({x}, {y}, {z})"),
        }
    }
}
