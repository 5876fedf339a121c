"""The text of each PDF in a folder.

Usage: pdf_plumber.py FOLDER
"""

import json
import sys
from pathlib import Path

import pdfplumber

for path in sorted(Path(sys.argv[-1]).iterdir()):
    with pdfplumber.open(path) as pdf:
        texts = []
        for page in pdf.pages:
            texts.append(page.extract_text())
            page.close()
        print(json.dumps({"pages": len(texts), "text": "\n".join(texts)}))
