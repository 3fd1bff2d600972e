//! A capture as a web page. Records are summed into a fixed number of bins here, and
//! `page.js` draws those, so the page's size does not grow with the capture.

mod heat_map;
mod plot;
mod plots;
mod tiles;
mod ulp;

use serde_json::json;

use crate::Capture;
use crate::names::{named_format, notices, site_name, type_name};
use crate::progress::Progress;
use crate::stats::{SiteSummary, summarise};
use crate::values::rounded;
pub use ulp::Formula;

/// The most sites, columns of one site, and remarks that the page lists.
const MOST_LISTED: usize = 200;
/// The most characters of any one text.
const LONGEST_TEXT: usize = 2000;

/// Why a report cannot be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReportError {
    /// The text is not a [`Formula`].
    #[error("write RESULT = FUNCTION(INPUT, ...)")]
    NotFormula,
    /// No site has all the arguments that a formula names.
    #[error("no site prints `{result}` beside `{}`", inputs.join("` and `"))]
    NoSite {
        /// The formula's result.
        result: String,
        /// The formula's inputs.
        inputs: Vec<String>,
    },
    /// This input of a formula is not a single number.
    #[error("`{0}` is no number")]
    NotNumber(String),
    /// A formula's function is not known, or cannot be applied to these records.
    #[error(transparent)]
    Accuracy(#[from] crate::Error),
    /// The tiles' records are past the memory budget, and cannot be written to disk.
    #[error("cannot write a temporary file")]
    Storage(#[source] std::io::Error),
}

/// One self-contained HTML page, with a ULP plot for each of `formulas`.
///
/// `is_whole` says that no records were filtered out, so that a site with none was never reached.
pub fn page(
    capture: &Capture,
    is_whole: bool,
    title: &str,
    formulas: &[Formula],
    progress: &mut dyn Progress,
) -> Result<String, ReportError> {
    let mut sites = summarise(capture, is_whole, progress);
    let accuracy = ulp::plots(capture, &sites, formulas, progress)?;
    let site_count = sites.len();
    if site_count > MOST_LISTED {
        let mut order: Vec<_> = sites.into_iter().enumerate().collect();
        order.sort_by_key(|(_, site)| (!has_trouble(site), std::cmp::Reverse(site.records)));
        order.truncate(MOST_LISTED);
        order.sort_by_key(|(position, _)| *position);
        sites = order.into_iter().map(|(_, site)| site).collect();
    }
    let mut plots = plots::draw(capture, &sites, progress);
    let mut listed = Vec::new();
    for summary in &sites {
        let columns = summary.layout.columns.iter().zip(&summary.columns).enumerate();
        let columns = columns.take(plots::column_count(summary).min(MOST_LISTED)).map(
            |(index, (column, numbers))| {
                let end =
                    |end: usize| numbers.range.as_ref().map(|range| range[end].value.to_string());
                json!({
                    "name": short(&column.name),
                    "type": short(type_name(column.shape)),
                    "min": end(0),
                    "max": end(1),
                    "mean": numbers.mean().map(rounded),
                    "nans": numbers.nans,
                    "infinities": numbers.infinities,
                    "firstNan": numbers.first_nan(capture),
                    "plot": plots.remove(&(summary.number, index)),
                })
            },
        );
        listed.push(json!({
            "name": short(site_name(summary.site)),
            "format": short(named_format(summary.site).trim_end()),
            "level": summary.site.level.name(),
            "records": summary.records,
            "losses": summary.losses().trim_start_matches(", "),
            "columns": columns.collect::<Vec<_>>(),
        }));
    }
    let findings = capture.findings().take(MOST_LISTED).map(short);
    let mut notices: Vec<_> = notices(capture).take(MOST_LISTED).map(short).collect();
    if capture.findings().count().max(capture.notices().len()) > MOST_LISTED {
        notices.push("there are more findings or notices; `gpu-printf stats` has all".into());
    }
    let data = json!({
        "title": title,
        "records": capture.len(),
        "siteCount": site_count,
        "findings": findings.collect::<Vec<_>>(),
        "notices": notices,
        "sites": listed,
        "accuracy": accuracy,
        "tiles": tiles::first(capture)?,
    });
    // The data goes into a script element, which a printed `</script>` would end. In JSON a `<` can
    // only be within a string, where this escape means the same.
    let data = data.to_string().replace('<', "\\u003c");
    let style = include_str!("page.css");
    let script = include_str!("page.js");
    Ok(format!(include_str!("page.html"), style = style, data = data, script = script))
}

fn has_trouble(site: &SiteSummary) -> bool {
    site.dropped > 0 || site.columns.iter().any(|numbers| numbers.nans + numbers.infinities > 0)
}

fn short(text: impl ToString) -> String {
    let text = text.to_string();
    match text.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// Where a number lies between two others, from 0 to 1. If the range overflows, all are halved first.
#[inline]
fn share(number: f64, [least, most]: [f64; 2]) -> f64 {
    let span = most - least;
    match span {
        0.0 => 0.5,
        f64::INFINITY => (number / 2.0 - least / 2.0) / (most / 2.0 - least / 2.0),
        _ => (number - least) / span,
    }
}

/// Which of `count` equal bins a number is in.
#[inline]
fn bin(number: f64, range: [f64; 2], count: usize) -> usize {
    ((share(number, range) * f64::from(count as u32)) as u32 as usize).min(count - 1)
}
