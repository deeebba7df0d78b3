"""What the report says, for each kind of result."""

import dataclasses
import re
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import numpy as np
import pytest

from simulator.simulation import simulate
from taems_cli.learning import learn
from taems_cli.report import page


class Page(HTMLParser):
    """A report as a tree. An element that is not closed in turn is an error."""

    def __init__(self, path):
        super().__init__()
        self.builder = TreeBuilder()
        self.feed(path.read_text("utf-8"))
        self.root = self.builder.close()
        ids = [element.get("id") for element in self.root.iterfind(".//*[@id]")]
        assert len(ids) == len(set(ids))
        links = {link.get("href") for link in self.root.iterfind(".//*[@href]")}
        assert links <= {f"#{name}" for name in ids}

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, dict(attributes))
        if tag in ("meta", "wbr"):
            self.builder.end(tag)

    def handle_endtag(self, tag):
        assert self.builder.end(tag).tag == tag

    def handle_data(self, data):
        self.builder.data(data)

    def part(self, name):
        return self.root.find(f".//*[@id='{name}']")

    def text(self, name):
        return words(self.part(name))

    def rows(self, name):
        return [list(map(words, row)) for row in self.part(name).iterfind("tbody/tr")]

    def dots(self, kind):
        """Return the places of the dots in the first chart."""
        paths = self.part("fit").find(".//svg").iter("path")
        data = "".join(path.get("d") for path in paths if f"dots {kind}" in path.get("class"))
        return [(int(x), 100 - int(y)) for x, y in re.findall(r"M(\d+) (\d+)", data)]


def words(element):
    return " ".join("".join(element.itertext()).split())


@pytest.fixture
def report(tmp_path):
    def make(traces, **settings):
        learn(traces, report=tmp_path / "report.html", **settings)
        return Page(tmp_path / "report.html")

    return make


def test_an_exact_table(report, table):
    columns = table()
    shown = report(columns)
    assert "The structure reproduces all 300 rows." in shown.text("verdict")
    assert "quality = sum(c,max(a,b))" in shown.text("structure")
    wins = {"a": columns["a"] > columns["b"], "b": columns["b"] > columns["a"], "c": [True] * 300}
    assert {row[0]: int(row[1]) for row in shown.rows("counts")} == {
        name: sum(rows) for name, rows in wins.items()
    }
    assert {x - y for x, y in shown.dots("fit")} == {0}
    assert (shown.dots("misfit"), shown.part("misfits")) == ([], None)
    assert "no further episode" in shown.text("next")


def test_misfits_come_largest_first_and_rows_set_aside_with_their_reason(report, table):
    columns = table()
    columns["quality"][[5, 9, 20]] += [100, 300, np.nan]
    shown = report(columns)
    assert "297 of 299 rows" in shown.text("verdict")
    assert [(row[0], row[3]) for row in shown.rows("misfits")] == [("9", "+300"), ("5", "+100")]
    assert f"c = {columns['c'][9]:g}" in shown.rows("misfits")[0][4]
    assert shown.rows("set-aside") == [["20", "'quality' has no number"]]
    assert [x > y for x, y in shown.dots("misfit")] == [True, True]


def test_one_wild_total_does_not_squash_the_chart(report, table):
    columns = table()
    columns["quality"][0] = 1e9
    shown = report(columns)
    assert np.ptp([x for x, _ in shown.dots("fit")]) > 80
    assert "drawn at its edge: 1 row" in shown.text("fit")


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_extreme_values(report, table, scale):
    shown = report({name: column * scale for name, column in table().items()})
    assert np.ptp([x for x, _ in shown.dots("fit")]) > 80


def test_noise_blames_no_row(report, table):
    columns = table()
    columns["quality"] += np.random.default_rng(1).normal(0, 10, 300)
    shown = report(columns)
    assert float(re.search(r"Noise ?([\d.]+)", shown.text("verdict"))[1]) == pytest.approx(10, 0.2)
    assert "Largest differences" in shown.text("rows")
    assert shown.dots("misfit") == []


def test_no_fit_warns_against_the_candidate(report, table):
    columns = table()
    shown = report(columns | {"quality": columns["a"] * columns["b"]})
    assert "do not plan with it" in shown.text("structure")
    assert "taems schedule" not in shown.text("next")


def test_befit_without_a_tree(report, table):
    columns = table()
    columns["quality"][0] += 10_000
    shown = report(columns, algorithm="befit")
    assert "No tree exists" in shown.text("verdict")
    assert shown.part("structure") is None
    assert "--algorithm auto" in shown.text("next")


@pytest.mark.parametrize("algorithm", ["auto", "befit"])
def test_a_search_that_is_cut_short(report, table, algorithm):
    shown = report(table(), algorithm=algorithm, time_limit=1e-9)
    assert "The time limit ended the search" in shown.text("verdict")
    assert "--time-limit" in shown.text("next")


def test_the_advice_after_ctrl_c_can_be_pasted(table, tmp_path):
    result = dataclasses.replace(learn(table()), stopped="interrupted", written="my model.yaml")
    page.write_report(result, tmp_path / "report.html")
    shown = Page(tmp_path / "report.html")
    assert "interrupted" in shown.text("verdict")
    assert "--start 'my model.yaml'" in shown.text("next")


def test_relations_come_with_their_evidence(report):
    traces = simulate("p6", 2000).traces
    rows = report(traces).rows("evidence")
    assert [row[0] for row in rows] == ["G enables F", "W facilitates S"]
    runs = sum(int(cell.replace(",", "")) for cell in rows[0][2:4])
    assert runs == traces.ran[traces.methods.index("F")].sum()


def test_what_is_undetermined_is_marked_and_gets_episodes(report):
    shown = report(simulate("moving", 60).traces)
    assert "not determined" in shown.text("verdict")
    marked = 0
    for number, point in enumerate(shown.part("structure").iterfind("ol/li"), 1):
        for link in point.iter("a"):
            assert re.search(rf"point [\d, ]*\b{number}\b", shown.text(link.get("href")[1:]))
            marked += 1
    assert marked
    assert "in this order" in shown.text("next")


def test_the_page_does_not_grow_with_the_rows(report, table, tmp_path):
    columns = table(200_000)
    columns["quality"][:5000] += 50
    columns["quality"][-5000:] = np.nan
    shown = report(columns)
    assert len(shown.rows("misfits")) == len(shown.rows("set-aside")) == 200
    assert (tmp_path / "report.html").stat().st_size < 150_000
