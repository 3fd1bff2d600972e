//! The renderer on one thread, into memory, beside glibc, the fastest C++ and `write!`.

mod cpp;
mod rust;
mod wide;
pub mod workload;

use std::ffi::CString;

use anyhow::Result;
use gpu_printf_spec::render::{Columns, Pending, Plan, Text};

use crate::harness::{Bench, Case, Outcome, Sample, timed};
use workload::{FORMATS, Input, Row, WORKLOADS};

pub fn cases(bench: &mut Bench) {
    wide::cases(bench);
    for workload in WORKLOADS {
        bench.case(&format!("render/glibc/{}", workload.name), |case| {
            let formats = FORMATS.map(|format| CString::new(format).expect("a format has no NUL"));
            let input = workload.generate(case)?;
            beside(case, &input, "snprintf", |rows, out| snprintf(&formats, rows, out))
        });
    }
    for workload in WORKLOADS {
        bench.case(&format!("render/fastest/{}", workload.name), |case| {
            cpp::beside_the_faster(case, workload)
        });
    }
    rust::cases(bench);
}

/// Times our renderer, as a capture uses it. A record's site is the index of its plan.
/// The records' payloads lie one after another in `payloads`.
pub fn ours(
    plans: &[Plan],
    payloads: &[u8],
    records: &[Pending],
    text: &mut Text,
) -> Result<Sample<Vec<u8>>> {
    text.clear();
    let mut columns = Columns::new(plans.len(), false);
    let mut records = records.iter();
    let sample = timed(|| {
        while let Some(next) = records.as_slice().first() {
            let start = next.payload.as_ptr().addr() - payloads.as_ptr().addr();
            columns.fill(&payloads[start..], records.by_ref().copied());
            columns.render(&|site| plans.get(usize::from(site)));
            while let Some(Pending { site, payload }) = columns.write(text, drop) {
                plans[usize::from(site)].render(payload, text)?;
            }
        }
        anyhow::Ok(())
    });
    Ok(sample.transpose()?.with_output(text.as_bytes().to_vec()))
}

/// Compares our renderer with `peer`, which writes all the rows into a buffer that is large enough
/// and returns the length of the text.
fn beside(
    case: &Case,
    input: &Input,
    name: &str,
    peer: impl Fn(&[Row], &mut [u8]) -> usize,
) -> Result<Outcome> {
    let records = input.records();
    let mut text = Text::new();
    let length = ours(&input.plans, &input.payloads, &records, &mut text)?.output.len();
    let mut buffer = vec![1; length + 4096];
    let peer = || {
        let sample = timed(|| peer(&input.rows, &mut buffer));
        let output = buffer[..sample.output].to_vec();
        Ok(sample.with_output(output))
    };
    case.compare(
        records.len(),
        "record",
        name,
        || ours(&input.plans, &input.payloads, &records, &mut text),
        peer,
    )
}

fn snprintf(formats: &[CString], rows: &[Row], out: &mut [u8]) -> usize {
    rows.iter().fold(0, |length, row| {
        let rest = &mut out[length..];
        let format = formats[row.format].as_ptr();
        let at = rest.as_mut_ptr().cast();
        let size = rest.len();
        let [a, b, c, d] = row.integers;
        let [x, y, z] = row.floats;
        // SAFETY: the size is the buffer's, each arm passes what its format takes, and a name
        // ends in NUL.
        let written = unsafe {
            match row.format {
                workload::INTEGERS => {
                    libc::snprintf(at, size, format, a as i32, b as u32, c, d as u32)
                }
                workload::COUNTERS => {
                    libc::snprintf(at, size, format, a as i32, b as i32, c as i32)
                }
                workload::FLOATS => libc::snprintf(at, size, format, x, y, z),
                workload::ROUND_TRIP => libc::snprintf(at, size, format, x, y),
                _ => libc::snprintf(at, size, format, a as i32, b as i32, row.name, x),
            }
        };
        length + written as usize
    })
}
