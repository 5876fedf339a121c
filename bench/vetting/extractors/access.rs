use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    if input.text().starts_with('#') {
        return out.skip("comment");
    }
    let line = regex!(r#"^(\S+) (\S+) \[(\S+)\] "(\w+) (\S+) \S+" (\d+) (\d+) rt=(\S+)$"#);
    let parts = line.captures(input.text()).context("not a request")?;
    let date = jiff::civil::Date::strptime("%d/%b/%Y", &parts[3])?;
    let (status, size) = (parts[6].parse::<u32>()?, parts[7].parse::<u32>()?);
    out.emit(record! {
        "client": &parts[1],
        "user": Some(&parts[2]).filter(|user| *user != "-"),
        "date": date.to_string(),
        "method": &parts[4],
        "path": &parts[5],
        "status": status,
        "size": size,
        "duration": parts[8].parse::<f64>()?,
    })
}
