"""Parses pages, and reads no more than their titles. Usage: parse_selectolax.py FOLDER..."""

import json
import sys
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

for folder in sys.argv[1:]:
    for page in sorted(Path(folder).iterdir()):
        title = LexborHTMLParser(page.read_bytes()).css_first("title")
        print(json.dumps({"title": title.text() if title else None}))
