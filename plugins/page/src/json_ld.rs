//! JSON-LD as publishers really write it.

use serde_json::{Deserializer, Value};

use crate::parse::entities::{self, Place};

/// Adds the objects in a script's `code`, with arrays and `@graph`s unpacked.
pub(crate) fn read(code: &str, objects: &mut Vec<Value>) {
    if let Ok(value) = serde_json::from_str(code) {
        return unpack(value, objects);
    }
    let mut code =
        if code.contains('"') { code.to_owned() } else { entities::decode(code, Place::Text) };
    // What it cannot strip, the parser refuses below.
    let _ = json_strip_comments::strip(&mut code);
    // Strings are left with raw line breaks in them.
    let code = code.replace(|c: char| c.is_ascii_control(), " ");
    let mut rest = code.as_str();
    while let Some(start) = rest.find('{') {
        let mut values = Deserializer::from_str(&rest[start..]).into_iter();
        rest = match values.next() {
            Some(Ok(value)) => {
                unpack(value, objects);
                &rest[start + values.byte_offset()..]
            }
            // A piece of a broken object must not pass for a whole one, but a comment may precede.
            _ => rest[start..].split_once("-->").map_or("", |(_, after)| after),
        };
    }
}

fn unpack(value: Value, objects: &mut Vec<Value>) {
    match value {
        Value::Array(items) => items.into_iter().for_each(|item| unpack(item, objects)),
        Value::Object(mut object) => {
            let graph = object.shift_remove("@graph");
            if object.keys().any(|key| key != "@context") {
                objects.push(Value::Object(object));
            }
            unpack(graph.unwrap_or_default(), objects);
        }
        _ => {}
    }
}
