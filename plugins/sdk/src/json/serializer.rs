//! A serializer that writes what serde_json does, except that it escapes strings with SIMD and
//! refuses the numbers that serde_json would turn into `null`.

use serde::ser::{self, Error as _, Serialize};
use serde_json::{Error, Result};

use super::escape::write_string;

/// The struct name by which serde_json's `RawValue` asks for its text to be written as it is.
pub(super) const RAW: &str = "$serde_json::private::RawValue";

/// Appends `value` as JSON.
#[inline]
pub(crate) fn write<T: Serialize + ?Sized>(out: &mut Vec<u8>, value: &T) -> Result<()> {
    value.serialize(Json { out, raw: false })
}

struct Json<'a> {
    out: &'a mut Vec<u8>,
    /// Whether a string is JSON already.
    raw: bool,
}

/// An open array or object.
struct Members<'a> {
    out: &'a mut Vec<u8>,
    empty: bool,
    /// What ends it. Nothing ends a raw value.
    closing: &'static str,
}

impl<'a> Json<'a> {
    #[inline]
    fn put(self, json: &str) -> Result<()> {
        self.out.extend_from_slice(json.as_bytes());
        Ok(())
    }

    #[inline]
    fn open(self, opening: &str, closing: &'static str) -> Result<Members<'a>> {
        self.out.extend_from_slice(opening.as_bytes());
        Ok(Members { out: self.out, empty: true, closing })
    }

    /// Starts the object that names an enum's variant.
    fn tagged(self, variant: &str) -> Self {
        self.out.push(b'{');
        write_string(self.out, variant);
        self.out.push(b':');
        self
    }
}

macro_rules! integers {
    ($($method:ident: $type:ty),*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<()> {
            self.put(itoa::Buffer::new().format(value))
        }
    )*};
}

macro_rules! floats {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, value: $type) -> Result<()> {
            if !value.is_finite() {
                return Err(Error::custom(format_args!("{value} is not a finite number")));
            }
            self.put(zmij::Buffer::new().format_finite(value))
        }
    )*};
}

impl<'a> ser::Serializer for Json<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Members<'a>;
    type SerializeTuple = Members<'a>;
    type SerializeTupleStruct = Members<'a>;
    type SerializeTupleVariant = Members<'a>;
    type SerializeMap = Members<'a>;
    type SerializeStruct = Members<'a>;
    type SerializeStructVariant = Members<'a>;

    integers! { serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64 }
    integers! { serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64 }
    integers! { serialize_i128: i128, serialize_u128: u128 }
    floats! { serialize_f32: f32, serialize_f64: f64 }

    #[inline]
    fn serialize_bool(self, value: bool) -> Result<()> {
        self.put(if value { "true" } else { "false" })
    }

    fn serialize_char(self, value: char) -> Result<()> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<()> {
        if self.raw {
            return self.put(value);
        }
        write_string(self.out, value);
        Ok(())
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<()> {
        self.collect_seq(value)
    }

    #[inline]
    fn serialize_unit(self) -> Result<()> {
        self.put("null")
    }

    #[inline]
    fn serialize_none(self) -> Result<()> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_unit_struct(self, _: &str) -> Result<()> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<()> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T>(self, _: &str, _: u32, variant: &str, value: &T) -> Result<()>
    where
        T: Serialize + ?Sized,
    {
        self.collect_map([(variant, value)])
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Members<'a>> {
        self.open("[", "]")
    }

    fn serialize_tuple(self, _: usize) -> Result<Members<'a>> {
        self.open("[", "]")
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Members<'a>> {
        self.open("[", "]")
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, tag: &str, _: usize) -> Result<Members<'a>> {
        self.tagged(tag).open("[", "]}")
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Members<'a>> {
        self.open("{", "}")
    }

    #[inline]
    fn serialize_struct(self, name: &str, _: usize) -> Result<Members<'a>> {
        if name == RAW { self.open("", "") } else { self.open("{", "}") }
    }

    fn serialize_struct_variant(self, _: &str, _: u32, tag: &str, _: usize) -> Result<Members<'a>> {
        self.tagged(tag).open("{", "}}")
    }
}

impl Members<'_> {
    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        if !std::mem::take(&mut self.empty) {
            self.out.push(b',');
        }
        write(self.out, value)
    }

    fn value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.out.push(b':');
        write(self.out, value)
    }

    #[inline]
    fn field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result<()> {
        if self.closing.is_empty() {
            return value.serialize(Json { out: self.out, raw: true });
        }
        self.item(name)?;
        self.value(value)
    }

    #[inline]
    fn close(self) -> Result<()> {
        self.out.extend_from_slice(self.closing.as_bytes());
        Ok(())
    }
}

macro_rules! members {
    ($($trait:ident::$method:ident($($name:ident)?) => $write:ident;)*) => {$(
        impl ser::$trait for Members<'_> {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &str,)? value: &T) -> Result<()> {
                self.$write($($name,)? value)
            }

            #[inline]
            fn end(self) -> Result<()> {
                self.close()
            }
        }
    )*};
}

members! {
    SerializeSeq::serialize_element() => item;
    SerializeTuple::serialize_element() => item;
    SerializeTupleStruct::serialize_field() => item;
    SerializeTupleVariant::serialize_field() => item;
    SerializeStruct::serialize_field(name) => field;
    SerializeStructVariant::serialize_field(name) => field;
}

impl ser::SerializeMap for Members<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        let start = self.out.len() + usize::from(!self.empty);
        self.item(key)?;
        match self.out[start] {
            b'"' => {}
            b'[' | b'{' | b'n' => return Err(Error::custom("a key must be a string or a number")),
            _ => {
                self.out.insert(start, b'"');
                self.out.push(b'"');
            }
        }
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.value(value)
    }

    fn end(self) -> Result<()> {
        self.close()
    }
}
