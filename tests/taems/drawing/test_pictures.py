import itertools
import sys
from xml.etree import ElementTree

import pygraphviz
import pytest
from PIL import Image

from taems.drawing import rendering
from taems.drawing.looks import ALERT
from taems.drawing.pictures import notebook_view, show, to_svg
from taems.errors import TaemsError
from taems.model import Model
from taems.plan import Plan

SVG = "{http://www.w3.org/2000/svg}"
TOOLTIP = "{http://www.w3.org/1999/xlink}title"
AWKWARD = [
    "<script>alert(1)</script>",
    "a&amp;b & c",
    '"] x [y="',
    "C:\\New\\",
    "\\N\\G\\l",
    "é日本",
]
AWKWARD += ["<b>", "]]>", "-->", "{a|b}", "it's", "&#60;", " "]


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def shapes(svg):
    """Each polygon's fill and corners, by tooltip."""
    found = {}
    for link in ElementTree.fromstring(svg).iter(f"{SVG}a"):
        for polygon in link.findall(f"{SVG}polygon")[:1]:
            corners = (map(float, p.split(",")) for p in polygon.get("points").split())
            xs, ys = zip(*corners, strict=True)
            found[link.get(TOOLTIP)] = polygon.get("fill"), min(xs), max(xs), min(ys), max(ys)
    return found


def widened(model):
    extra = {f"extra{i}": {"agent": f"agent{i % 3}"} for i in range(80)}
    return model.replace(methods=model.methods | extra)


def test_small_model_shows_qafs_agents_and_relations(model):
    svg = to_svg(model)
    wanted = {*model.nodes, "fuel", "q_min", "q_max", "deadline 40", "scout or driver", "enables"}
    assert wanted <= set(texts(svg))
    fills = {tip.split(":")[0]: shape[0] for tip, shape in shapes(svg).items()}
    assert len({fills["travel"], fills["see_b"], fills["phone"]}) == 3


def test_large_model_has_a_row_per_node_and_names_both_ends_of_a_relation(model):
    svg = to_svg(widened(model))
    assert {"move  (q_min, deadline 40)", "enables choose", "phone enables this"} <= {
        text.replace("\xa0", " ") for text in texts(svg)
    }
    boxes = [shape for tip, shape in shapes(svg).items() if tip.startswith("extra")]
    assert len(boxes) == 80
    assert len({fill for fill, *_ in boxes}) == 3
    assert all(above[4] < below[3] for above, below in itertools.pairwise(boxes))


def test_dot_file_has_the_edges_of_the_model(model, tmp_path):
    show(model, tmp_path / "m.dot")
    graph = pygraphviz.AGraph(string=(tmp_path / "m.dot").read_text("utf-8"))
    edges = {tuple(n.attr["tooltip"].split(":")[0] for n in edge) for edge in graph.edges()}
    assert {(t, child) for t, task in model.tasks.items() for child in task.subtasks} <= edges
    heads = {"back": 0, "forward": 1}
    arrowed = [edge for edge in graph.edges() if edge.attr["dir"] in heads]
    arrows = [edge[heads[edge.attr["dir"]]].attr["tooltip"] for edge in arrowed]
    assert sorted(tip.split(":")[0] for tip in arrows) == ["choose", "fuel", "see_b"]


@pytest.mark.parametrize("resize", [lambda model: model, widened])
def test_marks(model, resize):
    assert ALERT not in to_svg(resize(model))
    svg = to_svg(resize(model), marks={"see_b": "undetermined", "choose": ""})
    assert svg.count(f'stroke="{ALERT}"') == 2
    assert any("undetermined" in text for text in texts(svg))


def test_marks_need_nodes(model, plan):
    with pytest.raises(TaemsError, match="did you mean 'travel'"):
        to_svg(model, marks={"travle": ""})
    with pytest.raises(TaemsError, match="only the nodes of a model"):
        to_svg(plan, marks={"travel": ""})


def test_gantt_chart_is_to_scale(plan):
    found = shapes(to_svg(plan))
    _, zero, ten, *_ = found["travel: 0 to 10"]
    _, left, right, *_ = found["see_a: 10 to 30"]
    assert (left, right) == pytest.approx((ten, zero + 3 * (ten - zero)), abs=1)
    _, left, right, *_ = found["promises scout to do travel by 20"]
    assert (left + right) / 2 == pytest.approx(zero + 2 * (ten - zero), abs=1)
    assert "see_a waits for travel" in found


def test_a_bar_begins_when_what_it_waits_for_is_expected_to_end():
    first = [{"method": "a", "finish": 4}, {"method": "b", "start": 1, "finish": 6.0123}]
    second = [{"method": "c", "start": 2, "finish": 9, "after": ["b"]}]
    found = shapes(to_svg(Plan(agents={"x": first, "y": second})))
    a, b, c = found["a: 0 to 4"], found["b: 1 to 6.01"], found["c: 2 to 9"]
    assert (b[1], c[1]) == pytest.approx((a[2], b[2]), abs=1)


@pytest.mark.parametrize("time", [0, 5e-324, 1e-9, 1.7e308])
def test_gantt_chart_at_any_scale_of_time(time):
    plan = Plan(agents={"idle": [], "a": [{"method": "m", "start": time}]})
    assert {"idle", "m", "0"} <= set(texts(to_svg(plan)))


@pytest.mark.parametrize("kind", ["small", "large", "plan"])
def test_names_stay_text(kind):
    methods = {name: {"agent": name} for name in AWKWARD}
    relations = [{"kind": "enables", "from": a, "to": b} for a, b in itertools.pairwise(AWKWARD)]
    model = Model(root=AWKWARD, methods=methods, relations=relations)
    plan = Plan(agents={name: [{"method": name}] for name in AWKWARD})
    svg = to_svg({"small": model, "large": widened(model), "plan": plan}[kind])
    page = ElementTree.fromstring(svg)
    tags = {element.tag.removeprefix(SVG) for element in page.iter()}
    assert tags <= {"svg", "g", "a", "title", "text", "polygon", "path"}
    shown = {text.split("\xa0(")[0].strip() for text in texts(svg) if text}
    assert set(AWKWARD[:-1]) <= shown
    tips = {link.get(TOOLTIP).split(": ")[0] for link in page.iter(f"{SVG}a")}
    assert set(AWKWARD) <= tips


def test_control_codes_and_very_long_names():
    names = ["a\x00\x1b\nb", "x" * 100_000 + "end"]
    short, long = texts(to_svg(Model(root=names, methods={name: {} for name in names})))
    assert short == r"a\x00\x1b\nb"
    assert long.endswith("xend")
    assert len(long) < 50


def test_deep_model_is_drawn_whole_and_refused_as_png(chain, tmp_path):
    model = chain(2000)
    assert {text.split()[0] for text in texts(to_svg(model))} == set(model.nodes)
    with pytest.raises(TaemsError, match=r"too large.*\.svg"):
        show(model, tmp_path / "m.png")
    assert not list(tmp_path.iterdir())
    assert list(notebook_view(model)) == ["text/plain"]


def test_png_prints_nothing(plan, tmp_path, capfd):
    show(plan, tmp_path / "plan.PNG")
    with Image.open(tmp_path / "plan.PNG") as image:
        assert image.width > 1000
    assert capfd.readouterr() == ("", "")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have fonts")
def test_png_on_a_machine_without_fonts(tmp_path, monkeypatch):
    (tmp_path / "fonts.conf").write_text("<fontconfig/>")
    monkeypatch.setenv("FONTCONFIG_FILE", str(tmp_path / "fonts.conf"))
    monkeypatch.setattr(rendering, "SYSTEM_FONTS", tmp_path / "none")

    def width(name):
        show(Model(root=name, methods={name: {}}), tmp_path / "m.png")
        with Image.open(tmp_path / "m.png") as image:
            return image.width

    assert width("m" * 20) > 2 * width("i" * 20)  # the boxes for missing letters are all as wide
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(TaemsError, match="extra 'plot'"):
        width("m")


def test_failure_of_graphviz_keeps_the_old_file(model, tmp_path, monkeypatch):
    monkeypatch.setattr(rendering, "_RENDERER", "raise SystemExit('out of ink')")
    (tmp_path / "m.svg").write_text("old")
    with pytest.raises(TaemsError, match="out of ink"):
        show(model, tmp_path / "m.svg")
    assert (tmp_path / "m.svg").read_text() == "old"


def test_notebook(model, plan):
    for subject in (model, plan, show(model)):
        assert "travel" in texts(subject._repr_mimebundle_()["image/svg+xml"])
    assert notebook_view(model, caption="<b>")["text/html"].startswith("<pre>&lt;b&gt;</pre><svg")
    assert notebook_view(None, caption="no fit") == {"text/plain": "no fit"}
