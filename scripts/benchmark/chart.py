"""A bar chart of a race, as SVG."""

from collections.abc import Mapping, Sequence
from html import escape
from statistics import median

_LEFT, _BARS, _ROW = 290, 370, 34
_STYLE = (
    "text{font:14px system-ui,sans-serif;fill:#222}rect{fill:#9aa5b1}.first{fill:#1f6feb}line{stroke:#222}"
    "@media(prefers-color-scheme:dark){text{fill:#ddd}line{stroke:#ddd}}"
)


def draw(title: str, seconds: Mapping[str, Sequence[float]]) -> str:
    """Each bar is a median, with a line from the quickest run to the slowest."""
    scale, first = _BARS / max(map(max, seconds.values())), next(iter(seconds))
    parts = [f'<text x="{_LEFT}" y="20">{escape(title)}</text>']
    for row, (name, runs) in enumerate(sorted(seconds.items(), key=lambda pair: median(pair[1])), 1):
        top, low, high = row * _ROW, _LEFT + min(runs) * scale, _LEFT + max(runs) * scale
        kind = ' class="first"' if name == first else ""
        parts += [
            f'<text x="{_LEFT - 10}" y="{top + 17}" text-anchor="end">{escape(name)}</text>',
            f'<rect{kind} x="{_LEFT}" y="{top}" width="{median(runs) * scale:.0f}" height="24" rx="3"/>',
            f'<line x1="{low:.0f}" x2="{high:.0f}" y1="{top + 12}" y2="{top + 12}"/>',
            f'<text x="{high + 8:.0f}" y="{top + 17}">{median(runs):.1f} s</text>',
        ]
    size = f'width="{_LEFT + _BARS + 70}" height="{(len(seconds) + 1) * _ROW}"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', f"<style>{_STYLE}</style>", *parts, "</svg>\n"]
    )
