use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let objects = input.html().json_ld();
    let recipe = objects.iter().find(|object| object["@type"] == "Recipe").context("no recipe")?;
    let lines = recipe["recipeIngredient"].as_array().context("no ingredients")?;
    out.emit(record! {
        "title": recipe["name"],
        "ingredients": lines.iter().filter_map(Value::as_str).map(str::trim).collect::<Vec<_>>(),
    })
}
