//! Spreadsheets, read as the text that their cells show.

#[cfg(feature = "spreadsheets")]
mod container;
#[cfg(feature = "spreadsheets")]
mod display;
#[cfg(feature = "spreadsheets")]
mod grid;
#[cfg(feature = "spreadsheets")]
mod ods;
#[cfg(all(test, feature = "spreadsheets"))]
mod tests;
#[cfg(feature = "spreadsheets")]
mod xls;
#[cfg(feature = "spreadsheets")]
mod xlsx;

use std::path::Path;

/// How the error starts for a sheet beyond the last.
pub(crate) const NO_SUCH_SHEET: &str = "there is no sheet";

/// The cells of a sheet, counted from 0, of an XLS, XLSX or ODS file, whatever its extension.
///
/// Index 0 is row 1 and column A, even if those are empty. Empty cells and rows at the end are dropped.
#[cfg(feature = "spreadsheets")]
pub(crate) fn read(path: &Path, sheet: usize) -> Result<Vec<Vec<String>>, String> {
    let bytes = container::load(path)?;
    // The libraries index and do sums with what the file says.
    gatf_harness::panic::catch(|| container::read(&bytes, sheet)).unwrap_or_else(|panic| Err(container::damaged(panic)))
}

#[cfg(not(feature = "spreadsheets"))]
pub(crate) fn read(_: &Path, _: usize) -> Result<Vec<Vec<String>>, String> {
    Err("a spreadsheet needs gatf's feature `spreadsheets`: \
         in Cargo.toml, give the gatf dependency `features = [\"spreadsheets\"]`"
        .into())
}
