//! Sorts pages by site or layout, and lines by shape.

use std::collections::HashMap;

use trommel_read::Kind;
use trommel_vet::{Layout, Shapes, site_of};

use super::KnownSites;

/// Past this many, a document has the nearest layout, however far that is.
const MOST_LAYOUTS: usize = 50;
const ALIKE_FROM: f64 = 0.5;

/// The inputs of one site.
#[derive(Clone)]
pub(crate) struct Group {
    pub(crate) site: String,
    /// Ascending.
    pub(crate) positions: Vec<usize>,
    pub(crate) is_checked: bool,
    /// The origin of an input that was read while the code was written.
    pub(crate) read: Option<String>,
}

pub(crate) struct Grouper {
    kind: Kind,
    /// Without it, only hosts are told apart, which costs next to nothing.
    is_thorough: bool,
    layouts: Vec<(String, Layout)>,
    shapes: Shapes,
}

impl Grouper {
    pub(crate) fn new(kind: Kind, known: Option<&KnownSites>) -> Self {
        let sites = || known.into_iter().flat_map(|known| &known.sites);
        let layouts = sites().filter_map(|(name, site)| Some((name.clone(), site.layout.clone()?)));
        let shapes =
            Shapes::new(sites().map(|(name, _)| name.clone()).filter(|_| kind == Kind::Lines));
        Self { kind, is_thorough: known.is_some(), layouts: layouts.collect(), shapes }
    }

    /// Whether inputs of this kind have sites.
    pub(crate) fn applies_to(kind: Kind) -> bool {
        matches!(kind, Kind::Page | Kind::Lines)
    }

    /// `inputs` have their position, URL and text. Groups come in the order of their first input.
    pub(crate) fn group<'a>(
        &mut self,
        inputs: impl Iterator<Item = (usize, Option<&'a str>, &'a str)>,
    ) -> Vec<Group> {
        match self.kind {
            Kind::Page => gather(
                inputs.filter_map(|(at, url, text)| Some((at, self.site(url, text)?))),
                String::clone,
            ),
            Kind::Lines if self.is_thorough => {
                let mut positions = Vec::new();
                let shapes = self
                    .shapes
                    .sort(inputs.inspect(|(at, ..)| positions.push(*at)).map(|(.., text)| text));
                let shaped =
                    positions.into_iter().zip(shapes).filter_map(|(at, shape)| Some((at, shape?)));
                gather(shaped, |shape| self.shapes.name(*shape).into())
            }
            _ => Vec::new(),
        }
    }

    /// That of a site which is a layout.
    pub(crate) fn layout(&self, site: &str) -> Option<Layout> {
        self.layouts.iter().find(|(name, _)| name == site).map(|(_, layout)| layout.clone())
    }

    fn site(&mut self, url: Option<&str>, text: &str) -> Option<String> {
        site_of(url, text)
            .or_else(|| self.is_thorough.then(|| self.nearest_layout(Layout::of(text))))
    }

    fn nearest_layout(&mut self, layout: Layout) -> String {
        let likenesses = self.layouts.iter().map(|(name, known)| (known.likeness(&layout), name));
        match likenesses.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(b.1))) {
            Some((likeness, name))
                if likeness >= ALIKE_FROM || self.layouts.len() >= MOST_LAYOUTS =>
            {
                name.clone()
            }
            _ => self.layouts.push_mut((layout.name(), layout)).0.clone(),
        }
    }
}

fn gather<K: Eq + std::hash::Hash>(
    keyed: impl Iterator<Item = (usize, K)>,
    name: impl Fn(&K) -> String,
) -> Vec<Group> {
    let (mut groups, mut places) = (Vec::<Group>::new(), HashMap::new());
    for (position, key) in keyed {
        let place = *places.entry(key).or_insert_with_key(|key| {
            groups.push(Group {
                site: name(key),
                positions: Vec::new(),
                is_checked: false,
                read: None,
            });
            groups.len() - 1
        });
        groups[place].positions.push(position);
    }
    groups
}
