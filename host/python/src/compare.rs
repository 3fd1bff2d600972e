//! Comparing two captures, or a capture and its stored snapshot.

use anyhow::Context;
use gpu_printf_capture::internal::asserted_text;
use gpu_printf_capture::{Difference, SiteDifference};
use gpu_printf_cli::Status;
use gpu_printf_cli::comparing::{self, RuleOptions, checked_tolerance};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::capture::Capture;
use crate::errors::Result;
use crate::records::{RecordParts, SiteParts};

/// Tolerances and redactions.
#[pyclass(frozen, module = "_gpu_printf.native")]
pub struct Rules(RuleOptions);

#[pymethods]
impl Rules {
    #[new]
    fn new(
        ulp: Option<i64>,
        relative: Option<f64>,
        absolute: Option<f64>,
        redact: Vec<String>,
        host_lines: bool,
    ) -> Result<Self> {
        let checked = |name: &str, number: Option<f64>| {
            number.map(checked_tolerance).transpose().with_context(|| format!("invalid {name}"))
        };
        checked("ulp", ulp.map(|steps| steps as f64))?;
        Ok(Self(RuleOptions {
            ulp: ulp.map(i64::unsigned_abs),
            relative: checked("relative", relative)?,
            absolute: checked("absolute", absolute)?,
            redact,
            host_lines,
        }))
    }

    fn diff(&self, py: Python, first: &Capture, second: &Capture) -> Result<Py<PyAny>> {
        let both = comparing::numbered_alike(first.0.clone(), second.0.clone());
        let rules = self.0.for_captures(&both)?;
        let difference = py.detach(|| both[0].compare(&both[1], &rules));
        Ok(DifferenceParts::of(&both, &difference).into_py_any(py)?)
    }

    fn snapshot(&self, py: Python, capture: &Capture) -> Result<String> {
        let rules = self.0.for_captures(std::slice::from_ref(&capture.0))?;
        Ok(py.detach(|| asserted_text(&capture.0, &rules).map(|text| text.to_string()))?)
    }

    fn snapshots_match(&self, stored: &str, new: &str) -> bool {
        let rules = self.0.rules();
        if rules.is_tolerant() { rules.snapshots_match(stored, new) } else { stored == new }
    }
}

#[derive(IntoPyObject)]
struct DifferenceParts<'a> {
    matches: bool,
    text: String,
    remarks: Vec<String>,
    first: Option<[Option<RecordParts<'a>>; 2]>,
    sites: Vec<SiteDifferenceParts<'a>>,
}

#[derive(IntoPyObject)]
struct SiteDifferenceParts<'a> {
    site: SiteParts,
    paired: u64,
    differing: u64,
    unpaired: (u64, u64),
    arguments: Vec<ArgumentDifferenceParts<'a>>,
}

#[derive(IntoPyObject)]
struct ArgumentDifferenceParts<'a> {
    name: &'a str,
    differing: u64,
    ulp: u64,
    relative: f64,
    absolute: f64,
    not_finite: u64,
}

impl<'a> DifferenceParts<'a> {
    fn of(both: &[gpu_printf_capture::Capture; 2], difference: &Difference<'a>) -> Self {
        let names = ["the first capture", "the second capture"].map(String::from);
        let first = difference.first.as_ref();
        Self {
            matches: comparing::status(both, difference) == Status::Success,
            text: difference.to_string(),
            remarks: comparing::remarks(both, names, difference),
            first: first.map(|parting| parting.records.map(|record| record.map(RecordParts::of))),
            sites: difference.sites.iter().map(SiteDifferenceParts::of).collect(),
        }
    }
}

impl<'a> SiteDifferenceParts<'a> {
    fn of(difference: &SiteDifference<'a>) -> Self {
        let SiteDifference { site, paired, differing, unpaired, ref arguments } = *difference;
        let arguments =
            site.arguments.iter().zip(arguments).map(|(field, argument)| ArgumentDifferenceParts {
                name: &field.name,
                differing: argument.differing,
                ulp: argument.gap.ulp,
                relative: argument.gap.relative,
                absolute: argument.gap.absolute,
                not_finite: argument.gap.not_finite,
            });
        Self {
            site: SiteParts::of(site),
            paired,
            differing,
            unpaired: unpaired.into(),
            arguments: arguments.collect(),
        }
    }
}
