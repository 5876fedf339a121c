trommel := "target/debug/trommel"

# Run the tests
test *filter:
    scripts/cargo test --workspace {{ filter }}

# Check formatting, lints and types
lint:
    scripts/lint

[private]
build:
    scripts/cargo build

# Build a tarball that needs no Rust
dist:
    scripts/dist

# Build a wheel with the command and the Python API
wheel profile="release":
    scripts/wheel {{ profile }}

# Test the Python API, as it is installed from its wheel
test-python *flags:
    scripts/test-python {{ flags }}

# Compare speed and memory with Python, DuckDB and native Rust. docs/accuracy.md describes CORPUS
bench corpus *rows:
    scripts/cargo build --release
    python3 bench/speed/run.py target/release/trommel {{ quote(corpus) }} {{ rows }}

# Score the feed reader on every feed of CORPUS
corpus corpus: build
    python3 scripts/score-feeds.py {{ trommel }} {{ quote(corpus) }}

# Have MODEL write an extractor for each log, page and document task of CORPUS, and score them
accuracy corpus model *flags: build
    python3 bench/accuracy/run.py {{ trommel }} {{ quote(corpus) }} {{ quote(model) }} "$(mktemp -d)" {{ flags }}

# Count the valid but wrong extractors that vetting catches
vetting: build
    python3 bench/vetting/run.py {{ trommel }}

# Run three whole jobs: 40 blogs, 5,000 pages and a 10 GB log
jobs: build
    python3 bench/jobs/run.py {{ trommel }}

# Simulate 500 nightly jobs for 20 nights each, against an oracle
nights seeds="0..500":
    TROMMEL_SEEDS={{ seeds }} scripts/cargo test --workspace --test trommel nights -- --nocapture

# Test with componentize-py, jco, the official MCP servers and conformance suite, and new projects' own tests
ecosystem *parts: build
    scripts/cargo +env python3 tests/ecosystem/run.py {{ trommel }} {{ parts }}

# Test the providers against a real Ollama server
ollama: build
    scripts/test-ollama {{ trommel }}

# Test the Spark recipe on a cluster on loopback
spark: build
    "$(scripts/venv spark pyspark==4.3.0)/python" examples/spark/verify.py {{ trommel }}
