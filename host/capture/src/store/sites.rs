//! A capture's sites, each compiled once into what decoding and rendering need.

use std::sync::Arc;

use gpu_printf_spec::foreign::ForeignSite;
use gpu_printf_spec::render::{Plan, PlanError};
use gpu_printf_spec::wire::Header;

use crate::tensor_format::TensorFormat;
use crate::util::escape_braces;
use crate::{Kind, Site};

/// The sites by number. Cloning is cheap.
pub type Sites = Arc<Vec<Arc<Entry>>>;

/// A site, with what is needed to read and render its records.
#[derive(Debug)]
pub struct Entry {
    /// The site.
    pub site: Site,
    pub(crate) plan: Plan,
    /// Renders the site's [lead](Site::lead), if it has one.
    pub(crate) lead: Option<Plan>,
    /// For `gpu_dbg!`, a plan that has the call's place before the text.
    headed: Option<Plan>,
    /// Its format as one of Triton's, if it is one.
    pub(crate) tensor: Option<TensorFormat>,
    /// What more is known of the site, if its kernel was not written for the ring.
    pub foreign: Option<Box<ForeignSite>>,
    /// The number of 32-bit words in a payload, if that is the same for all its records.
    pub words: Option<usize>,
}

impl Entry {
    /// Compiles the site's format.
    pub fn new(site: Site) -> Result<Self, PlanError> {
        let mut sizes = site.arguments.iter().map(|argument| argument.shape.fixed_size());
        let bytes = sizes.try_fold(0usize, |sum, size| sum.checked_add(size?));
        let words = bytes.filter(|_| !site.is_scanned).map(|bytes| bytes.div_ceil(4));
        let lead = site.lead().and_then(|lead| Plan::new(&lead).ok());
        let is_headed = site.kind == Kind::Dbg && !site.is_scanned;
        Ok(Self {
            plan: Plan::new(&site)?,
            lead,
            headed: is_headed.then(|| Plan::new(&with_heading(&site))).transpose()?,
            tensor: TensorFormat::of(&site),
            words,
            site,
            foreign: None,
        })
    }

    /// The plan for its records' text. `is_stable` leaves out the place, which moves with the source.
    #[inline]
    pub(crate) fn text_plan(&self, is_stable: bool) -> &Plan {
        self.headed.as_ref().filter(|_| !is_stable).unwrap_or(&self.plan)
    }

    /// Whether it is a `gpu_cell!`.
    pub(crate) fn is_cell(&self) -> bool {
        self.site.kind == Kind::Cell
    }

    /// Whether its records are the cells of a tile, or of one of Triton's tensors.
    pub(crate) fn is_cell_or_element(&self) -> bool {
        self.is_cell() || self.tensor.is_some()
    }

    /// Whether a kernel could have written this header.
    pub fn is_sound(sites: &Sites, header: &Header) -> bool {
        let fits =
            |entry: &Arc<Self>| entry.words.is_none_or(|words| words == usize::from(header.words));
        header.lanes != 0 && sites.get(usize::from(header.site)).is_some_and(fits)
    }
}

fn with_heading(site: &Site) -> Site {
    let Site { file, line, column, format, .. } = site;
    Site { format: format!("[{}:{line}:{column}] {format}", escape_braces(file)), ..site.clone() }
}
