//! Compares two captures by their values.

mod align;
mod difference;
mod judge;
mod launches;
mod parts;
mod printed;
mod rules;
mod sequence;
#[cfg(test)]
mod tests;
mod text;
mod thread;
mod unordered;

pub use difference::{ArgumentDifference, Difference, Parting, SiteDifference};
pub use rules::{Gap, Rules};
