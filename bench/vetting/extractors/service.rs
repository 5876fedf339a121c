use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let line = regex!(r"^(\S+ \S+) (\w+) +\[([^\]]+)\] ([\w.]+)(?:\[(\d+)\])?: (.*)$");
    let parts = line.captures(input.text()).context("not a log line")?;
    let pid = parts.get(5).map(|pid| pid.as_str().parse::<u32>()).transpose()?;
    out.emit(record! {
        "time": &parts[1],
        "level": &parts[2],
        "thread": &parts[3],
        "logger": &parts[4],
        "pid": pid,
        "message": &parts[6],
    })
}
