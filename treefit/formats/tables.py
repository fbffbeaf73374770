"""Tables."""

import csv, io
from treefit.formats.text import create_text, extension, open_text


def read_table(path):
    with open_text(path) as stream:
        return list(csv.DictReader(stream, delimiter="," if extension(path) == ".csv" else "\t"))


def table_text(rows, columns=None, delimiter="\t"):
    rows, text = list(rows), io.StringIO()
    columns = columns or list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(["NA" if row.get(c) is None else row[c] for c in columns] for row in rows)
    return text.getvalue()


def write_table(rows, path, columns=None):
    with create_text(path) as stream:
        stream.write(table_text(rows, columns, "," if extension(path) == ".csv" else "\t"))
