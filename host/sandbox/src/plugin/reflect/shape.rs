//! The WIT types that have a JSON form, with their doc comments.

use std::ops::RangeInclusive;

use wit_parser::{
    InterfaceId, Resolve, Type, TypeDef, TypeDefKind, TypeOwner, WorldItem, WorldKey,
};

use super::docs::Docs;

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Bool,
    Integer(Integer),
    F32,
    F64,
    Char,
    String,
    List(Box<Shape>),
    Tuple(Vec<Shape>),
    Record(Vec<Member<Shape>>),
    Variant(Vec<Member<Option<Shape>>>),
    Enum(Vec<Member<()>>),
    Flags(Vec<Member<()>>),
    Option(Box<Shape>),
    Result { ok: Option<Box<Shape>>, err: Option<Box<Shape>> },
}

/// A field, a case or a flag.
#[derive(Clone, Debug)]
pub(super) struct Member<T> {
    pub(super) name: String,
    pub(super) docs: Option<String>,
    pub(super) shape: T,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Integer {
    U8,
    U16,
    U32,
    U64,
    S8,
    S16,
    S32,
    S64,
}

impl Integer {
    pub(super) fn range(self) -> RangeInclusive<i128> {
        let unsigned = |bits: u32| 0..=(1 << bits) - 1;
        let signed = |bits: u32| -(1 << (bits - 1))..=(1 << (bits - 1)) - 1;
        match self {
            Self::U8 => unsigned(8),
            Self::U16 => unsigned(16),
            Self::U32 => unsigned(32),
            Self::U64 => unsigned(64),
            Self::S8 => signed(8),
            Self::S16 => signed(16),
            Self::S32 => signed(32),
            Self::S64 => signed(64),
        }
    }
}

/// Makes shapes from the types of one component.
pub(super) struct Shapes<'a> {
    pub(super) resolve: &'a Resolve,
    pub(super) docs: &'a Docs,
}

/// A shape, or the kind of type that has none.
type Shaped<T = Shape> = Result<T, &'static str>;

impl Shapes<'_> {
    pub(super) fn of(&self, ty: Type) -> Shaped {
        Ok(match ty {
            Type::Bool => Shape::Bool,
            Type::U8 => Shape::Integer(Integer::U8),
            Type::U16 => Shape::Integer(Integer::U16),
            Type::U32 => Shape::Integer(Integer::U32),
            Type::U64 => Shape::Integer(Integer::U64),
            Type::S8 => Shape::Integer(Integer::S8),
            Type::S16 => Shape::Integer(Integer::S16),
            Type::S32 => Shape::Integer(Integer::S32),
            Type::S64 => Shape::Integer(Integer::S64),
            Type::F32 => Shape::F32,
            Type::F64 => Shape::F64,
            Type::Char => Shape::Char,
            Type::String => Shape::String,
            Type::ErrorContext => return Err("an error context"),
            Type::Id(id) => self.of_definition(&self.resolve.types[id])?,
        })
    }

    /// The comment on `ty`, or on what it is another name for.
    pub(super) fn docs_of(&self, ty: Type) -> Option<String> {
        let Type::Id(id) = ty else { return None };
        let ty = &self.resolve.types[id];
        self.docs.get(&self.path(ty)).or_else(|| match ty.kind {
            TypeDefKind::Type(inner) | TypeDefKind::Option(inner) => self.docs_of(inner),
            _ => None,
        })
    }

    fn of_definition(&self, ty: &TypeDef) -> Shaped {
        let optional = |ty: Option<Type>| ty.map(|ty| self.of(ty)).transpose();
        Ok(match &ty.kind {
            TypeDefKind::Type(aliased) => self.of(*aliased)?,
            TypeDefKind::List(item) => Shape::List(self.of(*item)?.into()),
            TypeDefKind::Option(inner) => Shape::Option(self.of(*inner)?.into()),
            TypeDefKind::Tuple(tuple) => {
                Shape::Tuple(tuple.types.iter().map(|ty| self.of(*ty)).collect::<Shaped<_>>()?)
            }
            TypeDefKind::Result(result) => Shape::Result {
                ok: optional(result.ok)?.map(Box::new),
                err: optional(result.err)?.map(Box::new),
            },
            TypeDefKind::Record(record) => {
                let fields = record.fields.iter().map(|field| {
                    let member = self.member(ty, &field.name, self.of(field.ty)?);
                    Ok(Member { docs: member.docs.or_else(|| self.docs_of(field.ty)), ..member })
                });
                Shape::Record(fields.collect::<Shaped<_>>()?)
            }
            TypeDefKind::Variant(variant) => {
                let cases = variant.cases.iter();
                let cases = cases.map(|case| Ok(self.member(ty, &case.name, optional(case.ty)?)));
                Shape::Variant(cases.collect::<Shaped<_>>()?)
            }
            TypeDefKind::Enum(cases) => Shape::Enum(
                cases.cases.iter().map(|case| self.member(ty, &case.name, ())).collect(),
            ),
            TypeDefKind::Flags(flags) => Shape::Flags(
                flags.flags.iter().map(|flag| self.member(ty, &flag.name, ())).collect(),
            ),
            TypeDefKind::Resource | TypeDefKind::Handle(_) => return Err("a resource"),
            TypeDefKind::Future(_) | TypeDefKind::Stream(_) => return Err("a future or a stream"),
            _ => return Err("a type that is newer than WASI 0.2"),
        })
    }

    fn member<T>(&self, owner: &TypeDef, name: &str, shape: T) -> Member<T> {
        let [scope, owner] = self.path(owner);
        Member { name: name.into(), docs: self.docs.get(&[scope, owner, name]), shape }
    }

    fn path<'a>(&'a self, ty: &'a TypeDef) -> [&'a str; 2] {
        let scope = match ty.owner {
            TypeOwner::Interface(id) => interface_name(self.resolve, id),
            _ => "",
        };
        [scope, ty.name.as_deref().unwrap_or_default()]
    }
}

/// The name of an interface without its package, or the name a world gives an inline one.
pub(super) fn interface_name(resolve: &Resolve, interface: InterfaceId) -> &str {
    let inline = || {
        resolve.worlds.iter().flat_map(|(_, world)| &world.exports).find_map(
            |export| match export {
                (WorldKey::Name(name), WorldItem::Interface { id, .. }) if *id == interface => {
                    Some(name)
                }
                _ => None,
            },
        )
    };
    resolve.interfaces[interface].name.as_ref().or_else(inline).map_or("", String::as_str)
}
