//! `--install`, against small libraries on PyPI and npm.

use super::{check, project};

#[test]
fn a_wrong_call_into_a_library_on_pypi_is_caught_only_with_install() {
    let wrong = "import humanize\nhumanize.naturalsise(1)\nhumanize.intcomma()\n";
    check("a.py", wrong, "").exits(0).prints("unchecked").says("--install");
    let ran = check("a.py", wrong, "--install").exits(1).prints("installed humanize ");
    ran.prints("pyright: 2 errors")
        .prints("mypy: 2 errors")
        .prints("naturalsise")
        .prints("a.py:3:");

    let right = "import humanize\nprint(humanize.intcomma(1234567))\n";
    let ran = check("a.py", right, "--run").exits(0).prints("1,234,567");
    assert!(!ran.stderr.contains("installing") && !ran.stdout.contains("unchecked"), "{ran}");
}

#[test]
fn a_wrong_call_into_a_library_on_npm_is_caught_only_with_install() {
    let wrong = "import mitt from 'mitt';\nmitt().emmit('a');\nmitt().on();\n";
    check("a.ts", wrong, "").exits(0).prints("unchecked");
    let ran = check("a.ts", wrong, "--install").exits(1).prints("mitt 3.");
    ran.prints("tsc: 2 errors").prints("emmit").prints("a.ts:3:");

    let right = "import mitt from 'mitt';\nconst bus = mitt<{ n: number }>();\n\
                 bus.on('n', (n) => process.stdout.write(`got ${n}`));\nbus.emit('n', 7);\n";
    check("a.ts", right, "--run").exits(0).prints("got 7");
}

#[test]
fn a_package_is_found_under_its_other_name() {
    let python = "from dotenv import load_dotenv\nload_dotenv(nothing=1)\n";
    check("a.py", python, "--install")
        .exits(1)
        .prints("installed python_dotenv ")
        .prints("a.py:2:");
    let typescript = "import ms from 'ms';\nms(true);\n";
    check("a.ts", typescript, "--install").exits(1).prints("@types/ms ").prints("a.ts:2:");
}

#[test]
fn a_package_that_does_not_exist_is_a_finding_and_the_rest_are_installed() {
    let python = "import humanize\nimport trommel_no_such_package\n";
    let ran = check("a.py", python, "--install").exits(1).prints("installed humanize");
    ran.prints("PyPI has no package `trommel-no-such-package`").prints("a.py:2:");
    let typescript = "import 'mitt';\nimport 'trommel-no-such-package';\nimport '--global';\n";
    let ran = check("a.ts", typescript, "--install").exits(1).prints("mitt 3.");
    ran.prints("npm has no package `trommel-no-such-package`")
        .prints("`--global` cannot be the name");
}

#[test]
fn a_module_beside_the_file_is_not_taken_for_a_package() {
    let project = project();
    project.write("src/a.py", "import humanize\n").write("src/humanize.py", "");
    let ran = project.run("check src/a.py --install").exits(0).prints("unchecked");
    assert!(!ran.stdout.contains("install:"), "{ran}");
}

#[test]
fn a_library_without_types_is_checked_by_its_stubs_and_not_by_guesswork() {
    let code = "import yaml\nprint(yaml.safe_load('n: 3')['n'] + 1)\nyaml.safe_lod('')\n";
    check("a.py", code, "--install").exits(1).prints("pyright: 1 error\n").prints("a.py:3:");
}

#[test]
fn a_syntax_error_in_one_block_does_not_stop_the_install() {
    let text = "```python\nimport humanize\nhumanize.naturalsise(1)\n```\n```python\ndef (:\n```\n";
    check("a.md", text, "--install").exits(1).prints("installed humanize ").prints("naturalsise");
}
