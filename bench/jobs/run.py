"""Runs three scheduled jobs end to end, checks every record, and prints what each run took."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import access_log
import blogs
import shop
from harness import HEADER, Project


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trommel", type=Path, help="the binary")
    parser.add_argument(
        "log_mb", type=int, nargs="?", default=10_000, help="the log's size in MB (%(default)s)"
    )
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="trommel-jobs-") as folder:
        # The log, its CSV, and room to spare.
        needed_mb = arguments.log_mb * 3 // 2 + 1000
        if shutil.disk_usage(folder).free < needed_mb * 10**6:
            sys.exit(f"`{folder}` needs {needed_mb:,} MB free: set TMPDIR, or give a smaller size")
        shutil.copytree(Path(__file__).with_name("extractors"), Path(folder, "extractors"))
        project = Project(arguments.trommel.resolve(), Path(folder))
        print(HEADER)
        blogs.run(project)
        shop.run(project)
        access_log.run(project, arguments.log_mb * 10**6)
    print("every record is as expected")


if __name__ == "__main__":
    main()
