use trommel_sdk::prelude::*;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    letters: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Tree {
    name: String,
    children: Vec<Tree>,
}

pub fn grow(Arguments { letters }: Arguments) -> Result<Tree> {
    let leaf = Tree { name: "é".repeat(letters), children: Vec::new() };
    Ok(Tree { name: "root".into(), children: vec![leaf] })
}
