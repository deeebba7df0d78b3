from pathlib import Path


def test_the_file_and_standard_output_hold_the_same_model(cli):
    command = "generate", "--methods", 12, "--agents", 2, "--relations", 3, "--seed", 4
    assert "12 methods, 2 agents, 3 relations" in cli(*command, "-o", "model.yaml").out
    assert cli(*command).out == Path("model.yaml").read_text()
    assert cli(*command, "-o", "model.yaml", "--json").json["methods"] == 12
    assert cli("simulate", "model.yaml").status == 0


def test_bad_usage(cli):
    assert "methods must be" in cli("generate", "--methods", 0, "-o", "model.yaml").err
    assert "--json needs -o" in cli("generate", "--methods", 3, "--json").err
    assert not Path("model.yaml").exists()
