//! Nested values as flat columns, with the levels from which a reader puts them together again.

use anyhow::{Context, Result, bail};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use serde_json::value::RawValue;
use trommel_schema::DataType;

use crate::record::Cell;
use crate::typed;

/// The values of one column. Only the list of its type is filled.
#[derive(Default)]
pub(super) struct Leaf {
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    texts: Vec<ByteArray>,
    days: Vec<i32>,
    integers: Vec<i64>,
    numbers: Vec<f64>,
    booleans: Vec<bool>,
}

/// Where in a record a value stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// How many of the levels above it are not null or empty.
    definition: i16,
    /// Which of the lists around it goes on to a further item with it; 0 starts a row.
    repetition: i16,
    lists: i16,
}

pub(super) fn leaf_count(ty: &DataType) -> usize {
    match ty {
        DataType::List(item) => leaf_count(item),
        DataType::Struct(members) => members.iter().map(|(_, ty)| leaf_count(ty)).sum(),
        _ => 1,
    }
}

pub(super) fn add_members(
    members: &[(String, DataType)],
    object: &str,
    mut leaves: &mut [Leaf],
    place: Place,
) -> Result<()> {
    let values = typed::row(members.iter().map(|(name, _)| name.as_str()), object)?;
    for ((name, ty), value) in members.iter().zip(values) {
        let own = leaves.split_off_mut(..leaf_count(ty)).unwrap_or_default();
        add(ty, value, own, place).with_context(|| format!("in `{name}`"))?;
    }
    Ok(())
}

fn add(ty: &DataType, value: &RawValue, leaves: &mut [Leaf], place: Place) -> Result<()> {
    let inside = Place { definition: place.definition + 1, ..place };
    match (ty, Cell::of(value)?) {
        (_, Cell::Null) => leaves.iter_mut().for_each(|leaf| leaf.note(place)),
        (DataType::Struct(members), Cell::Object(json)) => {
            add_members(members, json, leaves, inside)?
        }
        (DataType::List(item), Cell::List(json)) => {
            let items: Vec<&RawValue> = serde_json::from_str(json)?;
            if items.is_empty() {
                leaves.iter_mut().for_each(|leaf| leaf.note(inside));
            }
            let mut next =
                Place { definition: place.definition + 2, lists: place.lists + 1, ..place };
            for value in items {
                add(item, value, leaves, next)?;
                next.repetition = next.lists;
            }
        }
        (_, cell) => {
            leaves[0].push(ty, cell, value)?;
            leaves[0].note(inside);
        }
    }
    Ok(())
}

impl Leaf {
    fn note(&mut self, place: Place) {
        self.definitions.push(place.definition);
        self.repetitions.push(place.repetition);
    }

    fn push(&mut self, ty: &DataType, cell: Cell<'_>, value: &RawValue) -> Result<()> {
        match (ty, cell) {
            (DataType::Json, _) => self.texts.push(value.get().into()),
            (DataType::Text, Cell::Text(text)) => self.texts.push(text.as_ref().into()),
            (DataType::Date, Cell::Text(text)) => self.days.push(typed::days(&text)?),
            (DataType::Timestamp, Cell::Text(text)) => {
                self.integers.push(typed::microseconds(&text)?)
            }
            (DataType::Integer, Cell::Number(digits)) => {
                self.integers.push(typed::integer(digits)?)
            }
            (DataType::Number, Cell::Number(digits)) => self.numbers.push(digits.parse()?),
            (DataType::Boolean, Cell::Boolean(boolean)) => self.booleans.push(boolean),
            _ => bail!("a value is not of its column's type"),
        }
        Ok(())
    }

    pub(super) fn write(self, column: &mut ColumnWriter<'_>) -> Result<()> {
        let (defined, repeated) = (Some(&self.definitions[..]), Some(&self.repetitions[..]));
        match column {
            ColumnWriter::ByteArrayColumnWriter(it) => {
                it.write_batch(&self.texts, defined, repeated)
            }
            ColumnWriter::Int32ColumnWriter(it) => it.write_batch(&self.days, defined, repeated),
            ColumnWriter::Int64ColumnWriter(it) => {
                it.write_batch(&self.integers, defined, repeated)
            }
            ColumnWriter::DoubleColumnWriter(it) => {
                it.write_batch(&self.numbers, defined, repeated)
            }
            ColumnWriter::BoolColumnWriter(it) => it.write_batch(&self.booleans, defined, repeated),
            _ => unreachable!("no column has another type"),
        }?;
        Ok(())
    }
}
