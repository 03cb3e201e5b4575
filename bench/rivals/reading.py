"""pyarrow beside langevin, in reading CSV and Parquet."""

import harness
import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

rows, repeats = (10**5, 1) if harness.quick(__doc__) else (10**7, 3)
rng = np.random.default_rng(1)
x, y = 100 * rng.random(rows), rng.normal(size=rows)
exact, short = pa.table(dict(x=x, y=y)), pa.table(dict(x=x.round(4), y=y.round(5)))
sites = pa.array([f"site {i}" for i in range(100)]).take(x.astype(int))
times = pa.array((1.6e9 + 1e6 * x).astype("datetime64[s]"))


def read_labels(path):
    """Numbers the labels, as we do."""
    return csv.read_csv(path, convert_options=csv.ConvertOptions(column_types=dict(x=pa.dictionary(pa.int32(), pa.string()))))


def write_gzip(table, path):
    with pa.CompressedOutputStream(pa.OSFile(str(path), "w"), "gzip") as stream:
        csv.write_csv(table, stream)


FILES = [
    ("CSV, 6 digits", short, "data.csv", csv.write_csv, csv.read_csv, "a*x"),
    ("CSV, 17 digits", exact, "data.csv", csv.write_csv, csv.read_csv, "a*x"),
    ("CSV, quoted labels", short.set_column(0, "x", sites), "data.csv", csv.write_csv, read_labels, "a[x]"),
    ("CSV, dates and times", short.set_column(0, "x", times), "data.csv", csv.write_csv, csv.read_csv, "a*x"),
    ("CSV in gzip", short[: rows // 5], "data.csv.gz", write_gzip, csv.read_csv, "a*x"),
    ("Parquet with Snappy", exact, "data.parquet", parquet.write_table, parquet.read_table, "a*x"),
]

langevin = harness.build()
harness.heading(
    "Milliseconds to read two columns on all cores, with the CPU time in brackets. Ours are of a whole process that also\n"
    "binds a model and evaluates it once. pyarrow's are of the call alone, in a process that has made it before.",
    "File", "Rows", "Langevin", "pyarrow", "Ratio",
)
for title, table, name, write, read, model in FILES:
    path = harness.SCRATCH / name
    write(table, path)
    assert read(path).num_rows == len(table)
    ours = harness.fastest(lambda: langevin("run", f"y ~ {model}", path, "--method=gld", "--step-size=1", "--beta=1", "--steps=0"), repeats)
    theirs = harness.fastest(lambda: read(path), repeats)
    cells = (f"{1e3 * spent.wall:,.0f} ({1e3 * spent.cpu:,.0f})" for spent in (ours, theirs))
    harness.row(title, len(table), *cells, harness.lead(theirs.wall / ours.wall))
