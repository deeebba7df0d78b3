"""Other people's structures, and logs that the UMass library scored."""

import pytest

from taems.checking import check
from taems.errors import TaemsError
from taems.formats.conversion import convert

REFUSED = {
    "spec_newtaems is not supported": ["Test3.ctaems", "newtaemsTest.txt"],
    "it holds no task structure": [
        "Dishwasher_schedules.ttaems",
        "evaluation_criteria.ttaems",
        "scheduler.ttaems",
    ],
    "incomplete: no subtasks for": ["excon.ttaems"],
    "incomplete: no QAF for": [
        *("1.output", "2.output", "3.output"),
        *("clock.ttaems", "pct.ttaems", "track.ttaems"),
    ],
}


def test_every_structure_comes_back_through_ttaems_or_is_refused_for_cause(corpus, tmp_path):
    causes = {name: cause for cause, names in REFUSED.items() for name in names}
    first, exported, second = (tmp_path / name for name in ("1.yaml", "x.ttaems", "2.yaml"))
    files = sorted(corpus.glob("structures/*/*"))
    assert len(files) > len(causes)
    for file in files:
        if file.name in causes:
            with pytest.raises(TaemsError, match=causes[file.name]):
                convert(file, first)
            continue
        for source, output in ((file, first), (first, exported), (exported, second)):
            convert(source, output)
        assert second.read_text() == first.read_text(), file
        assert exported.read_text().count("q_sync_sum") == file.read_text().count("q_sync_sum")


def test_every_logged_episode_is_reproduced(corpus):
    logs = sorted(corpus.glob("logs/*.csv.gz"))
    assert logs
    for log in logs:
        result = check(corpus / "structures/umass" / log.name.replace(".csv.gz", ".ttaems"), log)
        assert (result.rows, result.fit_share) == (2000, 1), log
