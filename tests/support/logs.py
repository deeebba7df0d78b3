"""Small logs, and a way to compare traces that is plain enough to write answers by hand."""

import math

from taems.traces.reading import read_traces

EVENTS = """episode,agent,method,start,finish,quality,cost,episode_quality
1,José,Größe,0,2.5,1200.5,3,1203.75
1,scout,see b,2.5,4,3.25,1,1203.75
2,scout,see b,0,1,-0.5,2,-0.5
3,José,Größe,0,3,7,1500,7
"""
TABLE = """Größe,see b,quality
1200.5,3.25,1203.75
,-0.5,-0.5
7,,7
"""
ANSWER = [
    ({"Größe": 1200.5, "see b": 3.25}, 1203.75),
    ({"see b": -0.5}, -0.5),
    ({"Größe": 7}, 7),
]


def episodes(traces, array="quality"):
    """Return each episode's values by method, and its total. NaN becomes None."""

    def plain(value):
        return None if math.isnan(value) else value

    values = getattr(traces, array).tolist()
    return [
        (
            {
                m: plain(values[row][e])
                for row, m in enumerate(traces.methods)
                if traces.ran[row, e]
            },
            plain(total),
        )
        for e, total in enumerate(traces.total.tolist())
    ]


def read_text(folder, content, name="log.csv", **options):
    """Save text or bytes, and read them as traces."""
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_traces(path, **options)
