use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    input.html().texts("li").iter().try_for_each(|name| out.emit(record! { "name": name }))
}
