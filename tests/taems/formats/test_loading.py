"""Files as people save them, files past the limits, and files that are damaged at random."""

import contextlib
import random
import re
import resource

import pytest

from taems.checking import check
from taems.errors import TaemsError
from taems.expression import from_expression
from taems.formats.limits import MAX_FILE_BYTES, MAX_NODES, MAX_VALUES
from taems.formats.loading import example_names, load, load_model, load_plan, save
from taems.formats.ttaems.reader import from_ttaems
from taems.formats.ttaems.writer import to_ttaems
from taems.formats.yaml_files import from_yaml, to_yaml
from taems.graph import to_networkx
from tests.support.any_model import any_model, chain
from tests.support.ttaems_samples import BAKERY, C_TAEMS, LARICS

YAML = "# Größe\nroot: Größe\nmethods:\n  Größe: {quality: 1}\n"


@pytest.mark.parametrize("text", [YAML, "; Größe\n" + BAKERY, LARICS])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_the_format_is_told_by_content_however_it_was_saved(tmp_path, text, encoding, newline):
    (tmp_path / "clean.yaml").write_text(text, "utf-8")
    (tmp_path / "my model [2].txt").write_text(text, encoding, newline=newline)
    assert load(tmp_path / "my model [2].txt") == load(tmp_path / "clean.yaml")


def test_another_encoding_is_named_as_the_cause(tmp_path):
    (tmp_path / "m.yaml").write_text(YAML, "cp1252")
    with pytest.raises(TaemsError, match="line 1: this is not Unicode text; save it as UTF-8"):
        load(tmp_path / "m.yaml")


def test_an_example_by_name_unless_a_file_has_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert {"p5", "p6", "p7", "moving"} <= set(example_names())
    assert len(load_model("p5").methods) == 15
    (tmp_path / "p5").write_text(YAML, "utf-8")
    assert len(load_model("p5").methods) == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("movng", "no such file; did you mean 'moving'"),
        ("other", "no such file; the examples are moving, p5"),
        ("a/b.yaml", "no such file$"),
        (".", "cannot read it"),
    ],
)
def test_a_missing_file(tmp_path, monkeypatch, name, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(TaemsError, match=message):
        load(name)


def test_a_model_is_not_a_plan():
    with pytest.raises(TaemsError, match="p5: this is a model, but a plan is needed"):
        load_plan("p5")


@pytest.mark.parametrize("name", ["deep.yaml", "deep.ttaems"])
def test_a_model_2000_tasks_deep(tmp_path, name):
    model = chain(2000)
    save(model, tmp_path / name)
    assert check(tmp_path / name).content == model
    assert len(to_networkx(tmp_path / name)) == 4001


def alias_bomb():
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12)]
    return "\n".join(["l0: &l0 [1]", *levels])


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: "#" * (MAX_FILE_BYTES + 1), "32 MB"),
        (lambda: "root: " + "[" * 500, "50 levels"),
        (lambda: "(" * 1_000_000, "50 levels"),
        (alias_bomb, "4,000,000 values"),
        (lambda: "root: [" + "ab," * MAX_VALUES + "ab,]", "4,000,000 values"),
        (lambda: "(subtasks " + "ab " * MAX_VALUES + ")", "4,000,000 values"),
        (
            lambda: "methods:\n" + "".join(f" m{n}:\n" for n in range(MAX_NODES + 1)),
            "100,000 nodes",
        ),
        (lambda: "(spec_method (label m))\n" * (MAX_NODES + 1), "100,000 nodes"),
    ],
)
def test_a_file_past_a_limit_is_refused_under_a_cap_on_memory(cli_process, tmp_path, make, limit):
    (tmp_path / "big").write_text(make())
    ran = cli_process(
        "check", "big", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))
    )
    assert (ran.status, f"the limit of {limit}" in ran.err) == (2, True), ran.err


def test_nodes_of_all_kinds_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr("taems.formats.validation.MAX_NODES", 4)
    with pytest.raises(TaemsError, match="over the limit of 4 nodes"):
        from_yaml(to_yaml(chain(2)))


STRAYS = [
    *"()[]{}:,-;%#&*!?|>\"'\n\t \0",
    "",
    "<<",
    "-1",
    "1e999",
    "nan",
    "null",
    "()",
    "é",
    "\ufeff",
]


def damaged(text, rng):
    pieces = re.findall(r"[\w.]+|\s+|.", text)
    for _ in range(rng.randint(1, 3)):
        place, other = rng.randrange(len(pieces)), rng.randrange(len(pieces))
        pieces[place : place + rng.choice([0, 1, 1, 5])] = rng.choice(
            [[rng.choice(STRAYS)], [pieces[other]], pieces[other : other + 5]]
        )
    return "".join(pieces)


def fuzz_samples():
    models = [any_model(seed) for seed in (3, 4)]
    texts = [BAKERY, C_TAEMS, LARICS, *(to_ttaems(m, approximate=True).text for m in models)]
    yield from ((from_ttaems, text) for text in texts)
    yield from ((from_yaml, to_yaml(model)) for model in [*models, from_ttaems(BAKERY)])
    yield from_yaml, "root: a\nmethods:\n  a: &x {cost: &y [[1, 1]]}\n  b: {<<: *x, quality: *y}"
    yield from_yaml, "taems_plan: 1\nagents: {x: [{method: a}, {method: b, after: [a]}]}"
    yield from_expression, 'max(min(D,"Q 1",Z),seq_sum(W,F,sum(L,M)))'


@pytest.mark.parametrize(("read", "text"), list(fuzz_samples()), ids=lambda _: "")
def test_damaged_text_gives_a_result_or_our_own_error(read, text):
    rng, accepted = random.Random(0), 0
    for _ in range(200):
        with contextlib.suppress(TaemsError):
            content = read(damaged(text, rng))
            accepted += 1
            assert from_yaml(to_yaml(content)) == content
            if hasattr(content, "methods"):
                to_ttaems(content, approximate=True)
    assert accepted < 200


@pytest.mark.parametrize("source", [None, 3, {"root": "a"}])
def test_what_is_neither_a_model_nor_a_path_is_refused(source):
    with pytest.raises(TaemsError, match=f"not {type(source).__name__}"):
        load_model(source)
