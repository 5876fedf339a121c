//! Records as a Parquet file, in which every column and member may be null.

mod leaves;

use std::fs::File;
use std::sync::Arc;

use anyhow::{Context, Result};
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{Type, TypePtr};
use trommel_schema::DataType;

use self::leaves::{Leaf, Place, add_members, leaf_count};
use crate::options::Column;
use crate::typed::require_columns;

/// A row group is held in memory until its records come to this much JSON.
const GROUP_BYTES: usize = 16 << 20;

pub(crate) struct Parquet {
    writer: SerializedFileWriter<File>,
    columns: Vec<(String, DataType)>,
    leaves: Vec<Leaf>,
    held: usize,
}

impl Parquet {
    pub(crate) fn new(file: File, columns: &[Column]) -> Result<Self> {
        require_columns(columns)?;
        let columns: Vec<_> = columns.iter().map(|it| (it.name.clone(), it.ty.clone())).collect();
        let schema =
            Type::group_type_builder("schema").with_fields(declare_all(&columns)?).build()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let leaves = columns.iter().map(|(_, ty)| leaf_count(ty)).sum();
        Ok(Self {
            writer: SerializedFileWriter::new(file, schema.into(), properties.into())?,
            leaves: std::iter::repeat_with(Leaf::default).take(leaves).collect(),
            columns,
            held: 0,
        })
    }

    pub(crate) fn rows_in(file: &File) -> Result<u64> {
        let metadata = ParquetMetaDataReader::new().parse_and_finish(file)?;
        Ok(metadata.file_metadata().num_rows().unsigned_abs())
    }

    pub(crate) fn write(&mut self, lines: &str) -> Result<()> {
        for record in lines.lines() {
            add_members(&self.columns, record, &mut self.leaves, Place::default())?;
        }
        self.held += lines.len();
        if self.held >= GROUP_BYTES { self.end_group() } else { Ok(()) }
    }

    fn end_group(&mut self) -> Result<()> {
        let mut group = self.writer.next_row_group()?;
        for leaf in &mut self.leaves {
            let mut column = group.next_column()?.context("each leaf has a column")?;
            std::mem::take(leaf).write(column.untyped())?;
            column.close()?;
        }
        self.held = 0;
        Ok(group.close().map(drop)?)
    }

    pub(crate) fn finish(&mut self) -> Result<()> {
        if self.held > 0 {
            self.end_group()?;
        }
        Ok(self.writer.finish().map(drop)?)
    }
}

fn declare_all(members: &[(String, DataType)]) -> Result<Vec<TypePtr>> {
    members.iter().map(|(name, ty)| declare(name, ty)).collect()
}

fn declare(name: &str, ty: &DataType) -> Result<TypePtr> {
    let leaf = |physical, logical| {
        Type::primitive_type_builder(name, physical).with_logical_type(logical).build()
    };
    let group = |members| {
        Type::group_type_builder(name).with_repetition(Repetition::OPTIONAL).with_fields(members)
    };
    Ok(Arc::new(match ty {
        DataType::Text | DataType::Json => leaf(Physical::BYTE_ARRAY, Some(LogicalType::String)),
        DataType::Integer => leaf(Physical::INT64, None),
        DataType::Number => leaf(Physical::DOUBLE, None),
        DataType::Boolean => leaf(Physical::BOOLEAN, None),
        DataType::Date => leaf(Physical::INT32, Some(LogicalType::Date)),
        DataType::Timestamp => {
            leaf(Physical::INT64, Some(LogicalType::timestamp(true, TimeUnit::MICROS)))
        }
        DataType::Struct(members) => group(declare_all(members)?).build(),
        DataType::List(item) => {
            let list = Type::group_type_builder("list").with_repetition(Repetition::REPEATED);
            let list = list.with_fields(vec![declare("element", item)?]).build()?;
            group(vec![list.into()]).with_logical_type(Some(LogicalType::List)).build()
        }
    }?))
}
