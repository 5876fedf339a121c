"""Prints mypy's errors in a file as one JSON array."""

import json
import re
import sys
from pathlib import Path

file, mypy_folder, *sites = sys.argv[1:]
sys.path.insert(0, mypy_folder)

from mypy import api, pyinfo  # noqa: E402

# mypy would look along `sys.path`, but what is there could also be imported, and so run.
pyinfo.getsearchdirs = lambda: (sites, sites)

# A relative import outside a package would end the check. A missing module does not.
text = re.sub(r"\bfrom +\.+ *import\b", "from __own__ import", Path(file).read_text())
Path(file).write_text(re.sub(r"\bfrom +\.+(?=[\w.]+ +import\b)", "from __own__.", text))

flags = "--output=json --config-file= --cache-dir=/dev/null --follow-imports=silent"
# The last two let pass what is sound when it runs.
rules = "--check-untyped-defs --allow-redefinition --disable-error-code=var-annotated"
output, log, status = api.run([*flags.split(), *rules.split(), file])
entries = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
errors = [it for it in entries if it["severity"] == "error" and it["file"] == file]
if status and not errors:
    sys.exit(log + output)
print(re.sub(r"__own__\.?", ".", json.dumps(errors)))
