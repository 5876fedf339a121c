use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let page = input.html();
    out.emit(record! { "pages": page.all("section").len(), "text": page.text("body") })
}
