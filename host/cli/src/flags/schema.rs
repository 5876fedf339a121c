//! What the records must look like.

use std::path::PathBuf;

use anyhow::Result;
use trommel_compile::PydanticModel;
use trommel_error::usage;
use trommel_schema::Schema;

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
    pub(crate) async fn schema(&self) -> Result<Option<Schema>> {
        match (&self.schema, &self.fields) {
            (Some(path), _) => match path.to_str().and_then(PydanticModel::parse) {
                Some(model) => Schema::from_value(model.schema().await?).map(Some),
                None => Schema::from_file(path).map(Some),
            },
            (None, Some(fields)) => Schema::from_fields(fields).map(Some).map_err(usage),
            (None, None) => Ok(None),
        }
    }
}
