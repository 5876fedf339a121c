//! Code that has passed.

use trommel_vet::Profile;

use crate::Note;
use crate::example::Example;

/// Code that is fit to be saved, with what was learnt about it.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub(crate) source: String,
    pub(crate) component: Vec<u8>,
    pub(crate) judged: Vec<String>,
    pub(crate) examples: Vec<Example>,
    pub(crate) profile: Profile,
    pub(crate) notes: Vec<Note>,
    /// Some of its records, for a person to look at.
    pub(crate) preview: Vec<serde_json::Value>,
    /// The sites that it was tried on.
    pub(crate) groups: Vec<crate::sites::Group>,
}
