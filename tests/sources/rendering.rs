//! Pages that scripts fill: in Chromium, or from the data that they hold.

use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use super::*;
use crate::support::script::{Script, Task, extractor, fenced};
use crate::support::site::{Reply, Site};

/// A page whose script can `show` texts.
fn app(script: &str) -> String {
    let show = "const show = (...all) => all.forEach(it => list.innerHTML += '<li>' + it);";
    html(&format!("<ul id=list></ul><script>{show} {script}</script>"))
}

/// Whether there is a browser. CI installs one.
fn has_browser() -> bool {
    trommel_fetch::find_browser().inspect_err(|error| eprintln!("skipped: {error}")).is_ok()
}

/// The list items of all records.
fn items(ran: &Ran) -> Vec<String> {
    let items = |page: &String| {
        let page = trommel_read::parse_html(page);
        page.select("li").iter().map(|it| it.text().into()).collect::<Vec<_>>()
    };
    texts(ran).iter().flat_map(items).collect()
}

#[test]
fn a_rendered_page_has_what_its_scripts_fetch_and_serves_offline_with_no_browser() {
    if !has_browser() {
        return;
    }
    let (site, project) = (Site::start(), project());
    let page = app("alert('Hello'); fetch('/api').then(it => it.json()).then(it => show(...it))");
    site.serve("/", Reply::ok("text/html", page).header("set-cookie", "id=7; HttpOnly"));
    site.serve("/api", Reply::json(json!(["Säge", "Axe", "Awl"])));
    echo(&project, &site.url("/")).exits(3).says("`--render`");

    assert_eq!(items(&echo(&project, &site.url("/ --render")).exits(0)), ["Säge", "Axe", "Awl"]);
    assert_eq!(site.visits_to("/api")[0].headers["cookie"], "id=7");
    let without =
        |flags: &str| command(&project, &site.url(flags)).env("TROMMEL_CHROMIUM", "none").ran();
    assert_eq!(items(&without("/ --render --offline").exits(0)), ["Säge", "Axe", "Awl"]);
    without("/ --render").exits(1).says("`TROMMEL_CHROMIUM` names no program");

    site.serve("/api", Reply::status(503));
    echo(&project, &site.url("/ --render")).exits(3).says("/api` got 503");
}

#[test]
fn it_waits_clicks_and_scrolls() {
    if !has_browser() {
        return;
    }
    let (site, project) = (Site::start(), project());
    let more = "let n = 0; const more = () => n < 6 && show(n++, n++); more();";
    let button =
        "document.body.append(Object.assign(document.createElement('button'), {onclick}));";
    site.page("/late", &app("show(0, 1, 2, 3, 4); setTimeout(() => show('<b>5</b>'), 2500)"));
    site.page("/more", &app(&format!("{more} {{ const onclick = more; {button} }}")));
    let pager = "const onclick = () => { if (n < 6) list.innerHTML = ''; more() };";
    site.page("/pager", &app(&format!("{more} {{ {pager} {button} }}")));
    let tall = "<style>li { height: 900px }</style>";
    site.page("/endless", &(app(&format!("{more} onscroll = more")) + tall));
    for arguments in [
        "/late --wait 'li b'",
        "/more --click button",
        "/pager --click button",
        "/endless --scroll",
    ] {
        let ran = echo(&project, &site.url(arguments)).exits(0);
        assert_eq!(items(&ran), ["0", "1", "2", "3", "4", "5"], "{ran}");
    }
}

#[test]
fn each_row_that_a_step_shows_is_kept_once() {
    if !has_browser() {
        return;
    }
    let (site, project) = (Site::start(), project());
    let pager = "let n = 0; const turn = () => { list.innerHTML = ''; show(n++, n++);
        back.textContent = n > 2 ? 'Previous' : ''; next.disabled = n == 6 }; turn(); next.onclick = turn";
    let more = "let n = 0; show(n++, n++, n++); next.onclick = () => { show(n++); if (n == 6) next.remove() }";
    let lazy = "for (let n = 0; n < 6; n++) { const row = list.appendChild(document.createElement('li'));
        new IntersectionObserver(([it]) => it.isIntersecting && (row.textContent = n)).observe(row) }";
    let virtual_list = "list.style.height = '6000px'; onscroll = () => {
        const n = Math.floor(scrollY / 1000); list.innerHTML = ''; show(...[n, n + 1].filter(it => it < 6)) }; onscroll()";
    let counted = "let n = 0; show(n++, n++, n++, n++, n++); back.textContent = '5 of 6';
        next.onclick = () => { show(n++); next.remove(); back.remove() }";
    let round = "let n = 0; const turn = () => { list.innerHTML = ''; show(n++ % 6, n++ % 6) }; turn(); next.onclick = turn";
    let each = "next.remove(); for (let n = 0; n < 6; n += 2) list.before(Object.assign(document.createElement('button'),
        { textContent: 'Show', onclick() { this.onclick = null; show(n, n + 1) } }))";
    let shadow = "const root = back.attachShadow({ mode: 'open' }); let n = 0;
        next.onclick = () => { if (n < 6) root.innerHTML += `<li>${n++}</li><li>${n++}</li>` }";
    let clock = "show(0, 1, 2, 3, 4, 5); let n = 0; setInterval(() => back.textContent = `Tick ${n++}`, 700)";
    let around =
        "<style>li { height: 1000px }</style><div id=back></div><button id=next>More</button>";
    for (script, flag) in [
        (pager, "--click button"),
        (more, "--click button"),
        (counted, "--click button"),
        (round, "--click button"),
        (each, "--click button"),
        (shadow, "--click button"),
        (clock, "--scroll"),
        (lazy, "--scroll"),
        (virtual_list, "--scroll"),
    ] {
        site.page("/", &app(script).replace("<ul", &format!("{around}<ul")));
        let ran = echo(&project, &site.url(&format!("/ {flag}"))).exits(0);
        assert_eq!(items(&ran), ["0", "1", "2", "3", "4", "5"], "{script}");
    }
}

#[test]
fn routes_shadow_roots_and_frames_are_shown() {
    if !has_browser() {
        return;
    }
    let (site, project) = (Site::start(), project());
    let router =
        "location.hash ? show(location.hash) : show('<a href=#/a>A</a>', '<a href=#/b>B</a>')";
    site.page("/", &app(router));
    assert_eq!(items(&echo(&project, &site.url("/ --render --follow a")).exits(0)), ["#/a", "#/b"]);

    let shadow =
        "show('b'); host.attachShadow({ mode: 'open' }).innerHTML = '<li>a</li><slot></slot>'";
    let page = app(shadow).replace("<ul", "<iframe src=/frame></iframe><div id=host><ul");
    site.page("/parts", &page).page("/frame", &html("<ul><li>framed</li></ul>"));
    let folder = project.path(&"long".repeat(25));
    std::fs::create_dir(&folder).unwrap();
    let ran = command(&project, &site.url("/parts --render")).env("TMPDIR", folder).ran();
    assert_eq!(items(&ran.exits(0)), ["framed", "a", "b"]);
}

#[test]
fn scripts_reach_no_file_and_no_private_address_that_was_not_named() {
    if !has_browser() {
        return;
    }
    let (site, private, project) = (Site::start(), Site::start(), project());
    let file = project.write("private.js", "show('leak')").path("private.js");
    site.serve("/away", Reply::redirect(&private.url("/redirected")));
    let (host, file) = (private.host(), file.display());
    let script = format!(
        "show('a', 'b', 'c'); fetch('http://{host}/fetch'); fetch('/away'); new WebSocket('ws://{host}/');
         new Worker(URL.createObjectURL(new Blob([`fetch('http://{host}/worker')`]))); open('http://{host}/');"
    );
    let tags =
        format!("<iframe src=http://{host}/frame></iframe><script src='file://{file}'></script>");
    site.page("/", &(app(&script) + &tags));

    assert_eq!(items(&echo(&project, &site.url("/ --render")).says(&host)), ["a", "b", "c"]);
    assert!(private.visits().is_empty(), "{:?}", private.visits());
}

#[test]
fn the_browser_and_its_profile_are_gone_after_a_kill() {
    if !has_browser() {
        return;
    }
    let (site, project) = (Site::start(), project());
    let (arrived, arrival) = mpsc::channel();
    site.page("/", &app("fetch('/slow')")).otherwise(move |visit| match &*visit.path {
        "/slow" => arrived.send(()).map(|()| Reply::status(404).once_open(usize::MAX)).unwrap(),
        _ => Reply::status(404),
    });
    let folder = tempfile::tempdir().unwrap();
    let mut command = command(&project, &site.url("/ --render"));
    let mut child = command.env("TMPDIR", folder.path()).stderr(Stdio::null()).spawn().unwrap();
    let is_running = || Command::new("pgrep").arg("-f").arg(folder.path()).ran().code == Some(0);
    arrival.recv().unwrap();
    assert!(is_running());

    child.kill().and_then(|()| child.wait()).unwrap();
    let is_left = || is_running() || folder.path().read_dir().unwrap().next().is_some();
    let mut pauses = (0..600).map(|_| std::thread::sleep(Duration::from_millis(100)));
    assert!(pauses.any(|()| !is_left()));
}

#[test]
fn data_in_a_script_is_shown_to_the_author_and_needs_no_browser() {
    let project = project();
    let data =
        "var data = [{name: 'Saw', price: 9.5,}, /* new */ {name: \"Kid's axe\", price: 14}];";
    project.write("a.html", app(&format!("{data} data.forEach(it => show(it.name))")));
    let body = r#"let data = input.html().script_data("data").context("no data")?;
        data.as_array().into_iter().flatten().try_for_each(|it| out.emit(it))"#;
    let script = Script::new(&project);
    script.on(Task::Write, &[fenced(&extractor(body))]);

    let ran = project.run("extract a.html --fields name,price:number --cross-check 0").exits(0);

    assert_eq!(
        ran.records(),
        [json!({"name": "Saw", "price": 9.5}), json!({"name": "Kid's axe", "price": 14})]
    );
    script.was_told(Task::Write, 1, &["Kid's axe", "script_data"]);
}

#[test]
fn an_author_that_finds_no_data_is_asked_once() {
    let project = project();
    project.write(
        "a.html",
        html("<h1>Our shop</h1><p>The products are loading.</p><script src=a.js></script>"),
    );
    let script = Script::new(&project);
    script.on(Task::Write, &["DECLINE: a.js loads the products"]);
    project
        .run("extract a.html --fields name")
        .exits(1)
        .says("a.js loads the products")
        .says("`--render`");
    assert_eq!(script.prompts(Task::Write).len(), 1);
}
