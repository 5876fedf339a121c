use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let pattern = regex!(r#"^(\S+) \S+ \S+ \[([^\]]+)\] "(\S+) (\S+) [^"]*" (\d{3}) (\d+) "#);
    let parts = pattern.captures(input.text()).context("not a request")?;
    out.emit(record! {
        "time": &parts[2],
        "client": &parts[1],
        "method": &parts[3],
        "path": &parts[4],
        "status": parts[5].parse::<u16>()?,
        "bytes": parts[6].parse::<u64>()?,
    })
}
