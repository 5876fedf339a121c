//! Where a schema comes from.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;
use trommel_compile::PydanticModel;
use trommel_error::usage;
use trommel_schema::Schema;

use crate::session::Session;

#[derive(Clone, Debug)]
pub enum SchemaSource {
    /// JSON or YAML, or a Pydantic model as `models.py:Name`.
    File(PathBuf),
    Fields(String),
    Json(Value),
}

impl Session {
    pub async fn schema(&self, source: Option<SchemaSource>) -> Result<Option<Schema>> {
        let schema = match source {
            None => return Ok(None),
            Some(SchemaSource::File(path)) => {
                let path = self.root.join(path);
                match path.to_str().and_then(PydanticModel::parse) {
                    Some(model) => Schema::from_value(model.schema().await?),
                    None => Schema::from_file(&path),
                }
            }
            Some(SchemaSource::Fields(fields)) => Schema::from_fields(&fields).map_err(usage),
            Some(SchemaSource::Json(json)) => Schema::from_value(json),
        };
        schema.map(Some)
    }
}
