"""Checks that the severity curves of random jobs stay between 0 and 1, and can reach 1."""

import json
import random
import re
import subprocess

highest = [0.0] * 4
for seed in range(40):
    generator = random.Random(seed)
    kinds = generator.choices(["CPU", "GPU"], k=generator.randint(2, 7))
    rows = [f"Container, node, W, 0, 8, 8, {kind}{i}" for i, kind in enumerate(kinds)]
    for i, kind in enumerate(kinds):
        for start in range(8):
            length = generator.choice([0, 1, generator.random()])
            rows.append(f"State, {kind}{i}, S, {start}, {start + length}, {length}, 0, work")
    command = ["targetdart", "report", "-", "-o", "-", "--keep=work", "--step=1",
               f"--speed={kinds[0]}={generator.uniform(0.05, 20)}"]
    page = subprocess.check_output(command, input="\n".join(rows) + "\n", text=True)
    data = json.loads(re.search('application/json">(.*?)</script>', page, re.DOTALL)[1])
    for curves in (curves for view in data["views"] for curves in view["curves"]):
        for step in curves["steps"]:
            for metric, (value, scale) in enumerate(zip(step[:4], curves["scales"])):
                severity = (value or 0) * (scale or 0)
                assert 0 <= severity < 1.001, (seed, metric, severity)
                highest[metric] = max(highest[metric], severity)
assert min(highest) > 0.999, highest
