"""Draws the ratios in the first table of docs/performance.md, as docs/performance.svg."""

import re

from . import servers

DOCS = servers.ROOT / "docs"
API_WORKLOADS = "create", "rules", "patch", "apply", "get", "list"
LEFT, WIDTH, TOP, ROW = 110, 480, 34, 22


def ratios() -> list[tuple[str, int]]:
    table = (DOCS / "performance.md").read_text().partition("\n| Workload |")[2].split("\n\n")[0]
    rows = re.findall(r"^\| `([\w-]+)`[^|]*\|[^|]*\|[^|]*\| (\d+) ", table, re.M)
    return [(name, int(ratio)) for name, ratio in rows]


def report() -> None:
    rows = ratios()
    scale = WIDTH / max(ratio for _, ratio in rows)
    height = TOP + ROW * len(rows) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {LEFT + WIDTH + 50} {height}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LEFT}" y="20" font-weight="bold">Times as fast as stock: '
        '<tspan fill="#2b6cb0">the control plane</tspan> and '
        '<tspan fill="#c05621">API requests</tspan></text>',
    ]
    for i, (name, ratio) in enumerate(rows):
        y, width = TOP + ROW * i, round(ratio * scale)
        colour = "#c05621" if name in API_WORKLOADS else "#2b6cb0"
        parts += [
            f'<text x="{LEFT - 8}" y="{y + 13}" text-anchor="end">{name}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{width}" height="16" fill="{colour}"/>',
            f'<text x="{LEFT + width + 6}" y="{y + 13}">{ratio}</text>',
        ]
    (DOCS / "performance.svg").write_text("\n".join([*parts, "</svg>\n"]))
