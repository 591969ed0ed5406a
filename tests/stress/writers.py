"""One table in every format, written by other libraries than those that read it."""

import csv
import gzip
import io

import openpyxl
import pandas as pd


def delimited(rows, separator=",", quoting=csv.QUOTE_MINIMAL, ending="\n", decimal="."):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending)
    for row in rows:
        writer.writerow(str(c).replace(".", decimal) if isinstance(c, float) else c for c in row)
    return text.getvalue()


def workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def parquet(rows):
    return pd.DataFrame(rows[1:], columns=rows[0]).to_parquet()


WRITERS = {
    "csv": lambda rows: delimited(rows).encode(),
    "quoted": lambda rows: delimited(rows, quoting=csv.QUOTE_ALL, ending="\r\n").encode(),
    "german": lambda rows: delimited(rows, ";", decimal=",").encode("utf-8-sig"),
    "pipes": lambda rows: delimited(rows, "|").encode(),
    "utf-16": lambda rows: delimited(rows, "\t", ending="\r\n").encode("utf-16"),
    "spaces": lambda rows: delimited(rows, " ", csv.QUOTE_NONNUMERIC).encode(),
    "gzip": lambda rows: gzip.compress(delimited(rows).encode(), mtime=0),
    "xlsx": workbook,
    "parquet": parquet,
}
