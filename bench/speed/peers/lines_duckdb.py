"""`extractors/HDFS.rs` as one query, with no validation. Usage: lines_duckdb.py LOG"""

import sys

import duckdb
from hdfs import LINE

QUERY = """
COPY (
    SELECT p.Date, p.Time, p.Pid::UBIGINT AS Pid, p.Level, p.Component, trim(p.Content) AS Content
    FROM (
        SELECT regexp_extract(
            line, $pattern, ['Date', 'Time', 'Pid', 'Level', 'Component', 'Content']
        ) AS p
        FROM read_csv(
            $log, columns = {'line': 'VARCHAR'}, delim = '\x01', quote = '', auto_detect = false
        )
    )
) TO '/dev/stdout' (FORMAT json, USE_TMP_FILE false)
"""

if __name__ == "__main__":
    database = duckdb.connect(config={"threads": 1})
    database.execute("SET enable_progress_bar = false")
    database.execute(QUERY, {"pattern": LINE.pattern, "log": sys.argv[1]})
