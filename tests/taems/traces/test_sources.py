import gzip
import io
import json
import os
import random
import re
import sys

import numpy as np
import polars as pl
import pytest

from taems.errors import TaemsError
from taems.traces import limits
from taems.traces.reading import read_traces
from tests.support.logs import ANSWER, EVENTS, TABLE, episodes, read_text


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def semicolons(text):
    return text.replace(",", ";")


def decimal_commas(text):
    return semicolons(text).replace(".", ",")


def standard_headers(change):
    return lambda text: re.sub(
        r"episode_quality|episode|method|quality", lambda m: change(m[0]), text
    )


AS_SAVED = {
    "clean": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2),
    "no last line end": str.rstrip,
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "semicolons": semicolons,
    "decimal commas": decimal_commas,
    "thousands points": lambda text: decimal_commas(text).replace("120", "1.20"),
    "thousands spaces": lambda text: decimal_commas(text).replace("120", "1\u00a020"),
    "thousands commas": lambda text: re.sub(r"1(20[\d.]+)", r'"1,\1"', text),
    "quoted decimal commas": lambda text: re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', text),
    "currency": lambda text: text.replace("3.25", "$3.25"),
    "typographic minus": lambda text: text.replace("-", "\u2212"),
    "full width": lambda text: text.replace("3.25", "\uff13.\uff12\uff15"),
    "quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "quoted and spaced": each_line(lambda line: '"' + line.replace(",", '", "') + '"'),
    "spaced": lambda text: text.replace(",", " , "),
    "trailing separator": each_line(lambda line: line + ","),
    "trailing separator on rows": lambda text: text.replace("\n", ",\n").replace(",\n", "\n", 1),
    "title": lambda text: "Results, March\n\n" + text,
    "padded title": lambda text: "Results,,\n,,\n" + text,
    "title and decimal commas": lambda text: "Results\n\n" + decimal_commas(text),
    "details": lambda text: "Exported,2024-03-01\nmethod,random\n\n" + text,
    "sep line": lambda text: "sep=;\n" + semicolons(text),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n  \n,,\n"),
    "capitals": standard_headers(str.upper),
    "words": standard_headers(lambda name: f" {name.replace('_', ' ').title()} "),
    "decomposed accents": lambda text: text.replace("ö", "o\u0308", 1),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-le"),
    "windows": lambda text: decimal_commas(text).encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("log", [EVENTS, TABLE], ids=["events", "table"])
@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, log, form):
    assert episodes(read_text(tmp_path, AS_SAVED[form](log))) == ANSWER


@pytest.mark.parametrize("name", ["83 ℃ µ ✅", "质量", "Люди", "¤§¶±", "a\x1b[0m", "é"])
def test_utf8_is_never_taken_for_a_code_page(tmp_path, name):
    assert read_text(tmp_path, f"{name},quality\n1,2\n").methods == (name,)


@pytest.mark.parametrize("name", ["año", "coût €", "durée à", "it\u2019s"])
@pytest.mark.parametrize("rows", [1, 40_000])
def test_windows_text_is_found_wherever_it_stands(tmp_path, name, rows):
    start = "".join(f"{e},a,1,1\n" for e in range(rows))
    log = f"episode,method,quality,episode_quality\n{start}0,{name},2,1\n"
    traces = read_text(tmp_path, log.encode("cp1252"))
    assert set(traces.methods) == {"a", name}
    assert "read as cp1252" in traces.notes[0]


def test_encoding_and_separator_can_be_given(tmp_path):
    data = "Люди:b:quality\n1:2:3\n".encode("cp1251")
    assert read_text(tmp_path, data, encoding="cp1251", separator=":").methods == ("Люди", "b")
    assert read_text(tmp_path, "a;b\tquality\n1\t2\n", separator="tab").methods == ("a;b",)


def test_rows_of_several_lengths(tmp_path):
    traces = read_text(tmp_path, "quality;a;b;c\n1,5;1,5\n2;1;1\n3\n4;1;1;2\n")
    assert episodes(traces)[:3] == [({"a": 1.5}, 1.5), ({"a": 1, "b": 1}, 2), ({}, 3)]


@pytest.mark.parametrize("stray", ["", '5" disc'])
def test_labels_are_the_lines_that_an_editor_shows(tmp_path, stray):
    log = f'Title\n\n"a\nb",note,quality\n1,{stray},1\n\n2,"two\nlines",2\n3,{stray},3\n'
    traces = read_text(tmp_path, log)
    assert (traces.label_kind, traces.labels.tolist()) == ("line", [5, 7, 9])
    assert "skipped 2 lines above the header" in traces.notes[0]
    assert "skipped 1 row without any value (line 6)" in traces.notes[1]


@pytest.mark.parametrize("name", ["run [1].csv", "a b (2).CSV", "*.csv", "~", "质量.tsv", "x.gz"])
def test_paths_are_literal(tmp_path, name, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run 1.csv").write_text("a,quality\n1,1\n")
    (tmp_path / name).write_bytes(TABLE.encode())
    assert episodes(read_traces(name)) == ANSWER


def in_format(form):
    frame, buffer = pl.read_csv(EVENTS.encode()), io.BytesIO()
    getattr(frame, f"write_{form}")(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("form", ["csv", "ndjson", "json", "parquet"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_formats_are_told_by_content(tmp_path, monkeypatch, form, pack):
    data = pack(in_format(form))
    assert episodes(read_text(tmp_path, data, "log")) == ANSWER
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    piped = read_traces("-")
    assert (piped.source, episodes(piped)) == ("standard input", ANSWER)


@pytest.mark.parametrize("odd", [None, float("nan")])
def test_json_keys_and_types_may_change_late(tmp_path, odd):
    rows = [{"a": 1, "quality": 1}] * 3000
    rows += [{"a": 1.5, "quality": 2}, {"a": "DNF", "b": 0.1, "c": [1], "quality": odd}]
    traces = read_text(tmp_path, "\n" + "\n".join(map(json.dumps, rows)), "log.jsonl")
    assert episodes(traces)[-2:] == [({"a": 1.5}, 2), ({"a": None, "b": 0.1}, None)]
    assert traces.labels[[0, -1]].tolist() == [2, 3003]


@pytest.mark.parametrize("late", [{"a": 1.5}, {"a": "2"}, {"b": 3}, {"a": None, "b": 3}])
def test_one_late_change_in_json_is_seen(tmp_path, late):
    rows = [{"a": 1, "quality": 1}] * 3000 + [{**late, "quality": 2}]
    traces = read_text(tmp_path, "\n".join(map(json.dumps, rows)), "log.jsonl")
    assert episodes(traces)[-1] == ({k: float(v) for k, v in late.items() if v}, 2)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("log.csv", "", "log.csv: it is empty"),
        ("log.csv", "\ufeff \n\n", "it is empty"),
        ("log.csv", "a,quality\n", "a header but no rows"),
        ("log.csv", "a,quality\n,\n", "there are no rows"),
        ("log.csv", "a,quality\n1,2\n1,2,3\n", "line 3: 3 cells, but the header has 2"),
        ("log.csv", "a,quality\n" + "1,2\n" * 500 + "1,2,3\n", "line 502: 3 cells"),
        ("log.csv", 'a,b,quality\n1,2,3\n1,"2,3\n4,5,6\n', "line 3: .*quote left open"),
        ("log.csv", 'quality,a,note\n1,2,"x\n3,4,y\n5,6,z\n', "line 2: .*quote left open"),
        ("log.csv", 'quality,a,note\n1,2,"x\n3,4,y\n5,6,"z\n', "line 2: .*quote left open"),
        ("log.csv", 'a,quality\n"' + "1,2\n" * 50_000, "line 2: .*quote"),
        ("log.csv", "a b quality\n1 2 3\n", "give --separator"),
        ("log.csv", bytes(range(256)) * 9, "not text"),
        ("log.xlsx", b"PK\x03\x04...", "a workbook"),
        ("log.csv.gz", gzip.compress(EVENTS.encode())[:-9], "damaged or cut short"),
        ("log.parquet", in_format("parquet")[:-9], "damaged or cut short"),
        ("log.jsonl", '{"a":1,"quality":1}\n{"a":1,"qual', "line 2: expected a whole JSON"),
        ("log.jsonl", '{"a":1,"quality":1}\n3\n', "line 2: expected a JSON object"),
        ("log.jsonl", '{"quality":1,"quality":2}\n', "line 1: the key 'quality' is there twice"),
        ("log.jsonl", '{"a":1}\n{"a":' + "[" * 200_000 + "]" * 200_000 + "}", "nested too deeply"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_files(tmp_path, name, content, message):
    with pytest.raises(TaemsError, match=message):
        read_text(tmp_path, content, name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "klingon"}, "cannot read it as klingon"),
        ({"encoding": "ascii"}, "cannot read it as ascii"),
        ({"separator": "::"}, "one plain character"),
        ({"repeat": "first"}, "did you mean 'repeats'"),
        ({"repeats": "all"}, "repeats must be first or last or best"),
    ],
)
def test_bad_options(tmp_path, options, message):
    with pytest.raises(TaemsError, match=message):
        read_text(tmp_path, TABLE, **options)


def test_what_is_no_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv", f"file://{tmp_path}/x.csv"):
        with pytest.raises(TaemsError, match="cannot read it"):
            read_traces(path)


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs /dev/fd")
def test_a_pipe_by_name():
    reader, writer = os.pipe()
    os.write(writer, TABLE.encode())
    os.close(writer)
    assert episodes(read_traces(f"/dev/fd/{reader}")) == ANSWER
    os.close(reader)


def test_size_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_ALLOWANCE", 1000)
    with pytest.raises(TaemsError, match="unpacks to more than 200 times"):
        read_text(tmp_path, gzip.compress(b"1,2\n" * 1_000_000))
    monkeypatch.setattr(limits, "MAX_CELLS", 20)
    with pytest.raises(TaemsError, match="limit of 20 cells"):
        read_text(tmp_path, in_format("parquet"))
    monkeypatch.setattr(limits, "MAX_BYTES", 20)
    with pytest.raises(TaemsError, match="past the limit"):
        read_text(tmp_path, TABLE)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a," * 100_001 + "quality\n1\n", "the limit is 100,000"),
        ("a," * 2000 + "quality\n1" + "\n" * 100_000, "almost empty"),
        ("".join(f'{{"m{e}":1}}\n' for e in range(20_000)), "almost empty"),
        (
            "episode,method,quality,episode_quality\n"
            + "".join(f"{e},m{e},1,1\n" for e in range(6000)),
            "Do the names of the methods hold ids",
        ),
    ],
    ids=["wide", "short lines", "keys", "methods"],
)
def test_a_small_file_cannot_ask_for_huge_arrays(tmp_path, content, message):
    with pytest.raises(TaemsError, match=message):
        read_text(tmp_path, content)


def test_damaged_files_give_traces_or_our_error(tmp_path):
    chance = random.Random(1)
    stamped = EVENTS.replace(",0,", ",2024-01-02 10:00,").replace("2.5", "2024-01-02 10:05")
    samples = [EVENTS.encode(), TABLE.encode(), stamped.encode(), in_format("ndjson")]
    pieces = [b"", *(bytes([byte]) for byte in b'",;\n\r\t .-e{}[:\0\xff9'), b"NA", b"1e999"]
    read = 0
    for _ in range(int(os.environ.get("TAEMS_FUZZ", 300))):
        data = bytearray(chance.choice(samples))
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(data) + 1)
            data[at : at + chance.choice([0, 1, 1, 8])] = chance.choice(pieces)
        try:
            traces = read_text(tmp_path, bytes(data))
        except TaemsError:
            continue
        read += 1
        assert traces.quality.shape == (len(traces.methods), len(traces.labels))
        assert not np.isinf(traces.quality).any()
        assert not traces.quality[~traces.ran].any()
    assert read > 50


@pytest.mark.parametrize(
    ("end", "cut"), [("4,5", True), ('"4",5', True), ("4,5,9", False), ("4,5,", False)]
)
def test_a_file_that_ends_inside_a_row_gets_a_note(tmp_path, end, cut):
    notes = read_text(tmp_path, f"a,b,quality\n1,2,3\n2,2,4\n{end}").notes
    assert any("line 4, the last, ends after 2 of 3 cells" in note for note in notes) == cut
