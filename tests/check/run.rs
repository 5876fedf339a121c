//! `--run`, and what it keeps a program from doing.

use super::{check, project};
use crate::support::site::Site;
use crate::support::{CommandExt, Project};

#[test]
fn a_program_runs_in_each_language_and_a_crash_names_its_line() {
    check("a.rs", "fn main() { println!(\"{}\", 6 * 7); }", "--run").exits(0).prints("42");
    check("a.rs", "pub fn f() {}", "--run").exits(0).prints("skipped run: it has no `main`");
    let python = "So:\n```python\nprint('begun')\nint('x')\n```\n";
    check("a.md", python, "--run").exits(1).prints("begun").prints("line 4").prints("ValueError");
    let typescript = "interface A {\n  n: number;\n}\nthrow new Error('no');\n";
    check("a.ts", typescript, "--run").exits(1).prints("exited with code 1").prints("main.ts:4");
}

#[test]
fn a_loop_is_stopped() {
    let code = "import time\nwhile True:\n    time.sleep(1)\n";
    check("a.py", code, "--run --timeout 1s").exits(1).prints("stopped at the time limit of 1s");
}

#[test]
fn too_many_processes_are_stopped() {
    let code = "import subprocess\nall = [subprocess.Popen(['sleep', '60']) for _ in range(100)]\n";
    check("a.py", code, "--run --timeout 2m")
        .exits(1)
        .prints("stopped at the limit of 64 processes");
}

#[test]
fn filling_memory_is_stopped_in_one_process_or_across_several() {
    let one = "data = [b'x' * 2**20 + bytes(n) for n in range(400)]\n";
    let several =
        "import os, time\nos.fork()\nos.fork()\ndata = b'x' * (60 << 20)\ntime.sleep(200)\n";
    for code in [one, several] {
        let ran = check("a.py", code, "--run --memory 128MiB --timeout 2m");
        ran.exits(1).prints("stopped at the memory limit of 128");
    }
}

#[test]
fn a_flood_of_output_is_stopped_and_cannot_steer_the_terminal() {
    let ran = check("a.py", "while True:\n    print('\\x1b[2J' * 999)\n", "--run --timeout 2m");
    let ran = ran.exits(1).prints("stopped at the output limit");
    assert!(ran.stdout.len() < 10_000 && !ran.stdout.contains('\x1b'), "{ran}");
}

#[test]
fn a_program_has_its_folder_and_no_other_file_variable_or_network() {
    let (project, site) = (project(), Site::start());
    site.page("/", "reached");
    let (outside, url) =
        (project.write("private.txt", "s3cret").path("private.txt"), site.url("/"));
    let code = format!(
        "import os, urllib.request\n\
         open('own.txt', 'w').write('mine')\n\
         print(open('own.txt').read(), {{'HOME', 'PATH', 'TOKEN'}} & set(os.environ))\n\
         try:\n    urllib.request.urlopen({url:?})\nexcept OSError:\n    print('offline')\n\
         print(open({outside:?}).read())\n"
    );

    let ran = project.write("a.py", code).command("check a.py --run").env("TOKEN", "1").ran();

    let ran = ran.exits(1).prints("mine set()").prints("offline").prints("FileNotFoundError");
    assert!(!ran.stdout.contains("s3cret") && site.visits().is_empty(), "{ran}");
    assert!(!project.path("own.txt").exists());
}

#[test]
fn without_bubblewrap_nothing_is_run() {
    let project = Project::new();
    let marker = project.path("ran");
    project.write("a.py", format!("open({marker:?}, 'w')\n"));
    let ran = project.command("check a.py --run").env("PATH", project.path("")).ran();
    ran.exits(1).says("`bwrap`, from bubblewrap, is not on the `PATH`").says("hint: install");
    assert!(!marker.exists());
}

#[test]
fn a_session_must_print_what_it_shows() {
    let session = |sum| {
        format!(
            "```python\nn = 1\n```\n\n```pycon\n>>> n\n>>> n + 1\n{sum}\n>>> int('x')\nTraceback (most recent call last):\nValueError: no\n```\n"
        )
    };
    check("a.md", &session(2), "--run").exits(0);
    check("a.md", &session(3), "--run").exits(1).prints("line 7").prints("Expected:");
    let after_exit = |sum| session(sum).replace("n = 1\n", "n = 1\nif n:\n    exit(0)\n");
    check("a.md", &after_exit(2), "--run").exits(0);
    check("a.md", &after_exit(3), "--run").exits(1).prints("Expected:");
    let documented = |sum| {
        format!(
            "import sys\ndef f() -> int:\n    \"\"\"\n    >>> f()\n    {sum}\n    \"\"\"\n    return 2\nsys.exit(0)\n"
        )
    };
    check("a.py", &documented(2), "--run").exits(0);
    check("a.py", &documented(3), "--run").exits(1).prints("line 4");
}

#[test]
fn a_block_that_is_marked_is_left_out() {
    let text = |mark| format!("```python\nprint(1)\n```\n```python{mark}\ndef (:\n```\n");
    check("a.md", &text(""), "--run").exits(1);
    for mark in [" ignore", ",ignore"] {
        check("a.md", &text(mark), "--run").exits(0).says("left out 1 block");
    }
}
