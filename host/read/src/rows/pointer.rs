//! Walks JSON of any size to the place that a JSON Pointer names.

use super::json::string_length;

pub(super) struct Pointer {
    path: Vec<String>,
    /// The objects and arrays on the path that are open.
    open: Vec<Container>,
    /// How many more are open that lie off it.
    aside: usize,
}

enum Container {
    Object { expects_key: bool, is_at_path: bool },
    Array { index: usize },
}

pub(super) enum Step {
    /// So many bytes lie before the place.
    Pass(usize),
    /// The bytes start with the array or object at the place.
    Arrived,
}

impl Pointer {
    pub(super) fn new(pointer: &str) -> Self {
        // To RFC 6901 a lone `/` is a key with no name, but people mean the top.
        let steps = pointer.strip_suffix('/').unwrap_or(pointer).split('/').skip(1);
        let path = steps.map(|step| step.replace("~1", "/").replace("~0", "~")).collect();
        Self { path, open: Vec::new(), aside: 0 }
    }

    /// Whether any object or array is still open.
    pub(super) fn is_inside(&self) -> bool {
        self.aside > 0 || !self.open.is_empty()
    }

    /// Takes the token that `bytes` starts with, if all of it is there.
    pub(super) fn step(&mut self, bytes: &[u8]) -> Option<Step> {
        let wanted = self.open.len().checked_sub(1).map(|depth| &self.path[depth]);
        let mut top = self.open.last_mut().zip(wanted).filter(|_| self.aside == 0);
        match (bytes[0], &mut top) {
            (b'"', top) => {
                let length = string_length(bytes)?;
                if let Some((
                    Container::Object { expects_key: expects @ true, is_at_path },
                    wanted,
                )) = top
                {
                    let key = serde_json::from_slice::<String>(&bytes[..length]);
                    (*expects, *is_at_path) = (false, key.is_ok_and(|key| key == **wanted));
                }
                return Some(Step::Pass(length));
            }
            (b',', Some((Container::Object { expects_key, .. }, _))) => *expects_key = true,
            (b',', Some((Container::Array { index }, _))) => *index += 1,
            (bracket @ (b'{' | b'['), top) => {
                let is_on_path = match top {
                    Some((Container::Object { is_at_path, .. }, _)) => *is_at_path,
                    Some((Container::Array { index }, wanted)) => wanted.parse() == Ok(*index),
                    None => self.aside == 0,
                };
                match bracket {
                    _ if !is_on_path => self.aside += 1,
                    _ if self.open.len() == self.path.len() => return Some(Step::Arrived),
                    b'{' => {
                        self.open.push(Container::Object { expects_key: true, is_at_path: false })
                    }
                    _ => self.open.push(Container::Array { index: 0 }),
                }
            }
            (b'}' | b']', _) if self.aside > 0 => self.aside -= 1,
            (b'}' | b']', _) => _ = self.open.pop(),
            _ => {}
        }
        Some(Step::Pass(1))
    }
}
