//! The bytes that name things in a site descriptor, and the limits on a record.
//!
//! Saved captures hold these bytes, so a tag never changes its meaning.

/// The first bytes of every site descriptor.
pub const SITE_MAGIC: &str = "gpu-printf-site-1\0";
/// The first bytes of every kernel descriptor.
pub const KERNEL_MAGIC: &str = "gpu-printf-kernel-1\0";

/// The most sites in one module. On the CPU, in one process.
pub const MAX_SITES: usize = 1 << 15;
/// The most bytes of one string that a record carries. The rest is reported as left out.
pub const MAX_STRING: usize = 1 << 16;
/// The most elements of one slice that a record carries. The rest is reported as left out.
pub const MAX_SLICE: usize = 1 << 10;
/// The most rows, and the most columns, of one grid that a record carries.
pub const MAX_GRID_SIDE: usize = 128;
/// The deepest nesting of types in one argument.
pub const MAX_NESTING: usize = 64;

/// Starts the name of a struct that is one of `core`'s ranges, which prints as `1..3`.
pub const RANGE_PREFIX: &str = "ops::";
/// Starts the name of a struct that is one of glam's types, which prints as glam prints it.
pub const GLAM_PREFIX: &str = "glam::";

/// Declares an enum whose discriminants are ASCII tags, with a conversion from the byte.
macro_rules! tags {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $tag:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum $name { $($(#[$variant_doc])* $variant = $tag,)* }

        impl $name {
            /// Every variant, in order of declaration.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The variant that `tag` names.
            pub fn from_tag(tag: u8) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| *variant as u8 == tag)
            }
        }
    };
}

tags! {
    /// What a site is for. `Printf` has a C format, and the others a brace format.
    Kind {
        /// `gpu_printf!`.
        Printf = b'c',
        /// `gpu_print!`, `gpu_println!` and the macros named after levels.
        Print = b'p',
        /// `gpu_dbg!`.
        Dbg = b'd',
        /// A failed `gpu_assert!` or `gpu_assert_eq!`.
        Assert = b'a',
        /// A place that can panic, or `gpu_panic!`.
        Panic = b'!',
        /// `gpu_check!` saw a bad value come from good operands.
        CheckMade = b'm',
        /// `gpu_check!` saw a bad value come from a bad operand.
        CheckPassed = b'n',
        /// `gpu_tile!`: a whole matrix from one thread.
        Tile = b't',
        /// `gpu_cell!`: one cell of a matrix from each thread.
        Cell = b'e',
        /// `gpu_mark!`: overwrites its warp's slot and never enters the ring.
        Mark = b'k',
        /// The CPU saw two threads access one element, with nothing to order them.
        Race = b'r',
        /// The CPU saw a read of an element of shared memory that no thread had written.
        Unwritten = b'u',
    }
}

impl Kind {
    /// Whether a record of this kind fails its launch.
    pub const fn is_failure(self) -> bool {
        matches!(self, Self::Assert | Self::Panic)
    }

    /// Whether the site counts its hits and reports only that of its lowest thread.
    pub const fn is_tallied(self) -> bool {
        self.is_failure() || self.is_race() || matches!(self, Self::CheckMade | Self::CheckPassed)
    }

    /// Whether it is a finding of the CPU's race check. No macro makes such a site.
    pub const fn is_race(self) -> bool {
        matches!(self, Self::Race | Self::Unwritten)
    }
}

tags! {
    /// What a thread does to an element of a buffer or of shared memory.
    Operation {
        /// `set`.
        Write = b'w',
        /// `atomic_store`.
        AtomicStore = b's',
        /// An atomic operation that reads and writes, such as `atomic_add`.
        AtomicUpdate = b'u',
        /// `get`.
        Read = b'r',
        /// `atomic_load`.
        AtomicLoad = b'l',
        /// A print or a check that was given the whole array.
        Print = b'p',
    }
}

impl Operation {
    /// Whether it can change the element.
    #[inline]
    pub const fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicStore | Self::AtomicUpdate)
    }

    /// Whether it computes with the element's value, which must then have been written. A print may
    /// show elements that nothing has written.
    #[inline]
    pub const fn needs_value(self) -> bool {
        matches!(self, Self::Read | Self::AtomicLoad | Self::AtomicUpdate)
    }

    /// Whether it is atomic.
    #[inline]
    pub const fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicStore | Self::AtomicUpdate | Self::AtomicLoad)
    }

    /// What a finding calls it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Write => "a write",
            Self::AtomicStore => "an atomic store",
            Self::AtomicUpdate => "an atomic update",
            Self::Read => "a read",
            Self::AtomicLoad => "an atomic load",
            Self::Print => "a print",
        }
    }
}

tags! {
    /// A site's log level. Plain prints are `Info`.
    Level {
        /// Every step.
        Trace = b'1',
        /// Detail for whoever debugs the kernel.
        Debug = b'2',
        /// Ordinary output.
        Info = b'3',
        /// Something that looks wrong.
        Warn = b'4',
        /// Something that is wrong. It waits for room even if the ring is set to drop records.
        Error = b'5',
    }
}

impl Level {
    /// The level's name in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Trace => "trace",
            Self::Debug => "debug",
            Self::Info => "info",
            Self::Warn => "warn",
            Self::Error => "error",
        }
    }
}

tags! {
    /// A type with no parts. In a payload it is its little-endian bytes.
    Scalar {
        /// `i8`.
        I8 = b'b',
        /// `i16`.
        I16 = b'h',
        /// `i32`.
        I32 = b'i',
        /// `i64`.
        I64 = b'l',
        /// `i128`.
        I128 = b'q',
        /// `isize`, as 64 bits.
        Isize = b'z',
        /// `u8`.
        U8 = b'B',
        /// `u16`.
        U16 = b'H',
        /// `u32`.
        U32 = b'I',
        /// `u64`.
        U64 = b'L',
        /// `u128`.
        U128 = b'Q',
        /// `usize`, as 64 bits.
        Usize = b'Z',
        /// [`f8e4m3`](crate::fp8::f8e4m3).
        F8E4M3 = b'4',
        /// [`f8e5m2`](crate::fp8::f8e5m2).
        F8E5M2 = b'5',
        /// `half::f16`.
        F16 = b'e',
        /// `half::bf16`.
        Bf16 = b'E',
        /// `f32`.
        F32 = b'f',
        /// `f64`.
        F64 = b'd',
        /// `bool`, as one byte.
        Bool = b'?',
        /// `char`, as 32 bits.
        Char = b'c',
        /// Any pointer, as 64 bits.
        Pointer = b'p',
    }
}

impl Scalar {
    /// Its size in a payload, in bytes.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 | Self::F8E4M3 | Self::F8E5M2 | Self::Bool => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::F32 | Self::Char => 4,
            Self::I64 | Self::U64 | Self::Isize | Self::Usize | Self::F64 | Self::Pointer => 8,
            Self::I128 | Self::U128 => 16,
        }
    }

    /// Whether it is a float of any width.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F8E4M3 | Self::F8E5M2 | Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    /// Whether it is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::I128 | Self::Isize)
    }

    /// Its name in Rust.
    pub const fn name(self) -> &'static str {
        match self {
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::I128 => "i128",
            Self::Isize => "isize",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::U128 => "u128",
            Self::Usize => "usize",
            Self::F8E4M3 => "f8e4m3",
            Self::F8E5M2 => "f8e5m2",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::Bool => "bool",
            Self::Char => "char",
            Self::Pointer => "pointer",
        }
    }
}

tags! {
    /// A type with parts. Names end in NUL, and counts are little-endian `u32`.
    Compound {
        /// A string. Payload: its full length as `u32`, then at most [`MAX_STRING`] bytes.
        Str = b's',
        /// Text that the kernel formatted. Its payload is that of a string, but `{:?}` does not
        /// quote it.
        Text = b'x',
        /// Followed by the count and the element's shape. Payload: the elements.
        Array = b'[',
        /// Followed by the element's shape.
        /// Payload: its full length as `u64`, then at most [`MAX_SLICE`] elements.
        Slice = b'&',
        /// Followed by the element's shape. Payload: the full numbers of rows and of columns as
        /// `u32`, then the cells of at most [`MAX_GRID_SIDE`] of each, row by row.
        Grid = b'#',
        /// Followed by a name, the count, and each field's name and shape. Payload: the fields.
        /// Positional fields have empty names, and so has a tuple.
        Struct = b'{',
        /// Followed by a name, the count, and each variant as a `Struct` without its tag.
        /// Payload: the variant's index as `u16`, then its fields.
        Enum = b'|',
    }
}

tags! {
    /// How a kernel takes a parameter.
    Passing {
        /// A number, an array or a struct.
        Value = b'v',
        /// `&[T]`.
        Slice = b'&',
        /// `Global<T>`.
        Global = b'g',
        /// `*const T`.
        ConstPointer = b'c',
        /// `*mut T`.
        MutPointer = b'm',
        /// `Signal`.
        Signal = b's',
        /// `Texture<T>`.
        Texture = b't',
        /// `DynamicShared<T>`.
        DynamicShared = b'd',
    }
}

tags! {
    /// The kind of a panic's message, which the device crate passes to the builder's marker.
    PanicForm {
        /// A `fmt::Arguments`, whose literal text the builder reads.
        Message = b'm',
        /// A failed `assert_eq!`, which may have such a message.
        AssertEq = b'=',
        /// A failed `assert_ne!`, likewise.
        AssertNe = b'!',
        /// A failed `assert_matches!`, likewise.
        AssertMatches = b'~',
        /// Text that the record carries.
        Text = b't',
        /// An index out of bounds, whose values the record carries.
        Bounds = b'b',
    }
}
