//! The table as batches of columns in memory, laid out as Apache Arrow's columnar format has them.
//!
//! The columns and their types are those of the Parquet file. Handing a batch to another library
//! takes only pointers to its buffers, through Arrow's C data interface.

mod batch;
mod builder;
mod texts;

use std::ops::ControlFlow;

use self::batch::{Batch, Plan, Streak};
use super::schema::{SITE, Schema, SchemaOptions, Type};
use super::{ExportError, Flaws, Table};
use crate::capture::{AsPrinted, Part, Texts};
use crate::columns::Layout;
use crate::parallel::in_order;
use crate::{Capture, Scalar};

/// The bytes of records that one job turns into rows.
const PART_SIZE: usize = 512 << 10;
/// About the most bytes that one batch takes. A part with wide rows gives several.
const BATCH_SIZE: usize = 8 << 20;

/// A capture as one table, which gives its rows a batch at a time.
///
/// ```
/// use std::ops::ControlFlow;
///
/// use gpu_printf_capture::export::arrow::{ArrowTable, Buffer};
/// use gpu_printf_capture::scan::{Formats, Log};
///
/// let mut log = Log::new(&Formats::new(["step %d\n"])?)?;
/// std::io::copy(&mut &b"step 1\nstep 2\n"[..], &mut log)?;
/// let table = ArrowTable::new(log.finish()?, false)?;
/// assert_eq!(table.field().children[7].name, "arg0");
/// table.each_batch(&mut |batch| {
///     assert_eq!(batch.children[7].buffers, [Buffer::U32(vec![1, 2])]);
///     ControlFlow::Continue(())
/// });
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ArrowTable {
    capture: Capture,
    schema: Schema,
    has_text: bool,
}

/// The name and the type of a column, of a list's elements, or of the whole table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its type, as a format string of the C data interface.
    pub format: &'static str,
    /// A table's columns, or a list's elements.
    pub children: Vec<Field>,
}

/// The values of a [`Field`] in one batch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Array {
    /// How many values it has, with the nulls.
    pub len: usize,
    /// How many of them are null.
    pub null_count: usize,
    /// A bit for each value, set unless that is null. It is `None` if none is.
    pub validity: Option<Vec<u8>>,
    /// The type's other buffers, in Arrow's order.
    pub buffers: Vec<Buffer>,
    /// One for each child of the field.
    pub children: Vec<Array>,
}

/// Memory that is aligned for its elements. Floats and signed numbers are held as their bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Buffer {
    /// Bytes, or eight bits to a byte.
    U8(Vec<u8>),
    /// Elements of 16 bits.
    U16(Vec<u16>),
    /// Elements of 32 bits.
    U32(Vec<u32>),
    /// Elements of 64 bits.
    U64(Vec<u64>),
}

impl Field {
    fn new(name: &str, kind: Type) -> Self {
        let mut children = Vec::new();
        let format = match kind {
            Type::List(scalar, depth) => {
                let inner =
                    if depth > 1 { Type::List(scalar, depth - 1) } else { Type::Number(scalar) };
                children.push(Self::new("item", inner));
                "+L"
            }
            Type::Text | Type::Json => "vu",
            Type::Number(Scalar::Bool) => "b",
            Type::Number(Scalar::I8) => "c",
            Type::Number(Scalar::I16) => "s",
            Type::Number(Scalar::I32) => "i",
            Type::Number(Scalar::I64) => "l",
            Type::Number(Scalar::U8) => "C",
            Type::Number(Scalar::U16) => "S",
            Type::Number(Scalar::U32) => "I",
            Type::Number(Scalar::U64) => "L",
            Type::Number(Scalar::F64) => "g",
            // Not every engine reads narrower floats, and an `f32` holds each of them exactly.
            Type::Number(_) => "f",
        };
        Self { name: name.into(), format, children }
    }
}

impl ArrowTable {
    /// `has_text` adds a column with each record's text.
    pub fn new(capture: Capture, has_text: bool) -> Result<Self, ExportError> {
        let has_kernel = !capture.kernels().is_empty();
        let options = SchemaOptions { has_text, has_kernel, is_typed: true };
        let schema = Schema::new(&capture, &Layout::all(&capture), options)?;
        Ok(Self { capture, schema, has_text })
    }

    /// The table's type: a struct of its columns.
    pub fn field(&self) -> Field {
        let columns = self.schema.columns.iter();
        let children = columns.map(|column| Field::new(&column.name, column.kind)).collect();
        Field { name: String::new(), format: "+s", children }
    }

    /// How many records the batches will not give whole.
    pub fn flaws(&self) -> Flaws {
        let layouts = Layout::all(&self.capture);
        if self.plans(&layouts).iter().flatten().all(|plan| plan.copies.is_some()) {
            return Flaws::default();
        }
        let table =
            Table { capture: &self.capture, layouts, schema: &self.schema, has_text: false };
        table.each_row("checking", &mut (), |_| Ok(())).expect("only the visitor can fail")
    }

    /// Calls `visit` with one batch of rows after another, until it breaks. Every core makes
    /// batches meanwhile, and at most 16 are under way.
    pub fn each_batch(&self, visit: &mut dyn FnMut(Array) -> ControlFlow<()>) {
        let layouts = Layout::all(&self.capture);
        let plans = self.plans(&layouts);
        let mut runs = self.capture.runs();
        let _ = in_order(
            || Job {
                part: Part::new(&self.capture),
                texts: self.has_text.then(|| Texts::new(&self.capture.sites, &AsPrinted)),
                batch: Batch::new(&self.schema),
            },
            |job| {
                let has_any = job.part.refill(&mut runs, PART_SIZE);
                job.texts.iter_mut().for_each(|texts| texts.start(&job.part));
                has_any
            },
            |job| self.add_rows(&plans, job),
            |job| {
                while job.batch.rows > 0 {
                    visit(job.batch.take()).continue_value().ok_or(())?;
                    self.add_rows(&plans, job);
                }
                Ok::<_, ()>(())
            },
        );
    }

    /// Moves records from a job's part to its batch, until the part is empty or the batch is full.
    fn add_rows(&self, plans: &[Option<Plan>], Job { part, texts, batch }: &mut Job) {
        let mut values = Vec::new();
        let mut streak = Streak::default();
        // The text has the first column after those of the arguments.
        let text_column = self.schema.columns.len()
            - usize::from(self.has_text)
            - self.schema.prefix.iter().chain(&self.schema.kernel).count();
        for record in part {
            let text = texts.as_mut().map(Texts::next);
            let Some(plan) = &plans[record.site_number()] else { continue };
            let row = batch.rows;
            let payload = record.payload();
            if plan.copies.is_some() && payload.len() >= plan.size {
                streak.push(plan, payload, batch);
            } else if plan.layout.read(&record, &mut values, 0).is_ok() {
                streak.flush(batch);
                batch.push_text(SITE, plan.name);
                for (&column, value) in plan.columns.iter().zip(&values) {
                    batch.size += batch.columns[column].push_value(row, value);
                }
            } else {
                continue;
            }
            batch.push_place(&record);
            if let Some(text) = text {
                batch.push_text(text_column, &String::from_utf8_lossy(text));
            }
            if let Some(column) = self.schema.prefix {
                batch.push_text(column, &String::from_utf8_lossy(record.prefix().unwrap_or(&[])));
            }
            batch.rows += 1;
            batch.size += size_of::<u64>() * batch.columns.len();
            if batch.size >= BATCH_SIZE {
                break;
            }
        }
        streak.flush(batch);
    }

    /// By site number. `None` for a site that has no records.
    fn plans<'a>(&'a self, layouts: &'a [Layout<'a>]) -> Vec<Option<Plan<'a>>> {
        let sites = self.schema.sites.iter().zip(layouts);
        sites.map(|(site, layout)| Some(Plan::new(site.as_ref()?, layout))).collect()
    }
}

/// One thread's share of the work.
struct Job<'a> {
    part: Part<'a>,
    texts: Option<Texts<'a>>,
    batch: Batch<'a>,
}
