"""Checks that a job's summary, JSON and page give the same figures: agree.py SUMMARY TRACE."""

import json
import re
import subprocess
import sys
from pathlib import Path

summary = Path(sys.argv[1]).read_text()
data = json.loads(subprocess.check_output(["targetdart", "report", sys.argv[2], "--json"]))
page = subprocess.check_output(["targetdart", "report", sys.argv[2], "-o", "-"], text=True)

figures = dict(re.findall(r"(\w+)=([\d.]+)%", summary))
assert len(figures) == 9, figures
for name, text in figures.items():
    assert abs(100 * data[name] - float(text)) < 0.0501, (name, text, data[name])
    if not name.startswith("imbalance"):
        assert re.search(f'<tr id="{name}">.*<td>{text}%</td>', page), name
assert '"imbalances":["{imbalance_before}%","{imbalance_after}%"]'.format(**figures) in page


def total(name):
    return sum(map(int, re.findall(rf" {name}=(\d+)", summary)))


assert f"elapsed_seconds={data['elapsed_seconds']:.3f}" in summary
assert (data["tasks"], data["moved_tasks"]) == (total("run"), total("sent"))
assert data["bytes_moved"] == total("bytes_sent") == total("bytes_received")
routes = "".join(re.findall(r'"cells":\[(.*?)\]', page))
assert data["bytes_moved"] == sum(map(int, re.findall(r'"bytes":(\d+)', routes)))

names = {kernel["name"] for kernel in data["kernels"]}
assert all(re.fullmatch(r"\w+ \(\w+\.c:\d+\)", name) for name in names), names
assert set(re.findall(r"; kernel ([^;\n]+)", summary)) <= names
reasons = re.findall(r"(?: moved|work cannot move): (.*?)(?:; to change it|\n)", summary)
told = [finding["explanation"] for finding in data["findings"] if finding["id"] == "diagnosis"]
assert told == [f"{reason[0].upper()}{reason[1:]}." for reason in reasons], told
