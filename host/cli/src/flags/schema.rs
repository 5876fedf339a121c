//! What the records must look like.

use std::path::PathBuf;

use trommel_session::SchemaSource;

#[derive(clap::Args, Clone, Debug, Default)]
pub(crate) struct SchemaFlags {
    /// A JSON Schema, as JSON or YAML; or a Pydantic model, as `models.py:Name`
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// A schema in short, such as 'title, price:number, in_stock:bool, tags:list, note?'
    #[arg(long, value_name = "LIST", conflicts_with = "schema")]
    fields: Option<String>,
}

impl SchemaFlags {
    pub(crate) fn source(&self) -> Option<SchemaSource> {
        let fields = || self.fields.clone().map(SchemaSource::Fields);
        self.schema.clone().map(SchemaSource::File).or_else(fields)
    }
}
