import pytest


def test_tree(cli):
    ran = cli("show", "p6")
    assert (ran.status, ran.err) == (0, "")
    assert "├─ all_three: min" in ran.out
    assert cli("show", "p6", "--json").json["text"] == ran.out.rstrip("\n")


@pytest.mark.parametrize(
    ("name", "start"), [("p.svg", b"<?xml"), ("p.png", b"\x89PNG"), ("p.dot", b"digraph")]
)
def test_picture_of_a_plan(cli, tmp_path, name, start):
    (tmp_path / "plan.yaml").write_text("taems_plan: 1\nagents: {a: [{method: m, finish: 2}]}")
    assert cli("show", "plan.yaml", "-o", name).out == f"Drew 1 agent, 1 step in {name}\n"
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("output", "cause"),
    [("m.pdf", ".svg, .png, .dot"), ("no/m.svg", "no folder"), ("m.dot", "also an input")],
)
def test_bad_output(cli, tmp_path, output, cause):
    model = "root: a\nmethods: {a: {}}"
    (tmp_path / "m.dot").write_text(model)
    ran = cli("show", "m.dot", "-o", output)
    assert ran.status == 2
    assert cause in ran.err
    assert [path.read_text() for path in tmp_path.iterdir()] == [model]
