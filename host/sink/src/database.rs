use anyhow::Result;

use crate::respelling::Respelling;
use crate::sink::Changes;

/// The column in which an incremental run notes the input that each row came from.
pub(crate) const INPUT: &str = "_input";

/// One table of a database, open in a transaction, with a column for each field.
///
/// Its progress is a row of `_trommel_progress` for each job that adds to it, named `TABLE` or
/// `TABLE/IDENTITY`. That lets a checkpoint recognise its table, and notice one restored from an
/// older backup.
pub(crate) trait Database: Send {
    /// Starts a transaction, unless one is open.
    fn begin(&mut self) -> Result<()>;
    fn commit(&mut self) -> Result<()>;
    fn finish(&mut self) -> Result<()> {
        self.commit()
    }

    /// As [`Sink::check`](crate::Sink::check).
    fn check(&self, _record: &str) -> Result<()> {
        Ok(())
    }
    /// As [`Sink::respelling`](crate::Sink::respelling).
    fn respelling(&self) -> Option<&Respelling> {
        None
    }

    /// Adds a row, or updates the one with its key, by the next [`flush`](Self::flush).
    fn add(&mut self, input: &str, record: &str, changes: &mut Changes) -> Result<()>;
    fn flush(&mut self, _changes: &mut Changes) -> Result<()> {
        Ok(())
    }
    fn update(&mut self, row: i64, input: &str, record: &str) -> Result<()>;
    fn delete(&mut self, row: i64) -> Result<()>;

    /// Visits the number, record and input of each of `rows`, oldest first.
    fn each_row(&mut self, rows: Rows<'_>, visit: VisitRow<'_>) -> Result<()>;
    /// Lets the rows of an input be found. Most jobs never look for them.
    fn index_inputs(&mut self) -> Result<()>;
    /// `None` with a key, as such a table may have no row numbers.
    fn last_row(&mut self) -> Result<Option<u64>>;

    /// The columns that records fill, or once did.
    fn record_columns(&self) -> Vec<String>;
    /// Counts the columns `written` among those of a row's record.
    fn recall_columns(&mut self, written: &[String]) -> Result<()>;

    /// The number of the last commit of the job `identity`.
    fn commits(&mut self, identity: &str) -> Result<Option<u64>>;
    /// Counts one more, and gives its number.
    fn count_commit(&mut self, identity: &str) -> Result<u64>;
}

#[derive(Clone, Copy)]
pub(crate) enum Rows<'a> {
    After(i64),
    OfInput(Option<&'a str>),
    WithNull(&'a str),
}

impl Rows<'_> {
    pub(crate) const ALL: Self = Self::After(i64::MIN);
}

pub(crate) type VisitRow<'a> = &'a mut dyn FnMut(i64, &str, Option<&str>) -> Result<()>;

pub(crate) fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
