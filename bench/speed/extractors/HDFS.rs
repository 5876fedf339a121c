use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let line = regex!(r"^(\d{6}) (\d{6}) (\d+) (\w+) ([^\s:]+): (.*)$");
    let Some(parts) = line.captures(input.text()) else {
        bail!("expected a date, a time, a pid, a level and a component");
    };
    out.emit(record! {
        "Date": &parts[1],
        "Time": &parts[2],
        "Pid": parts[3].parse::<u64>()?,
        "Level": &parts[4],
        "Component": &parts[5],
        "Content": parts[6].trim(),
    })
}
