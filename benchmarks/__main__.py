"""Runs the named benchmarks, or all the quick ones, and prints one Markdown table."""

import subprocess
import sys

QUICK = [
    "bounds",
    "library",
    "advice",
    "evaluation_speed",
    "evaluation_scale",
    "evaluation_choice",
    "small_evaluations",
    "simulations",
    "networks",
    "learner_stability",
    "job_engine",
    "job_overhead",
    "heavy_load",
    "certify_speed",
    "upload",
    "reading",
    "plots",
    "endpoints",
]

print("| measurement | ratio | target | timings |\n|---|---|---|---|", flush=True)
for name in sys.argv[1:] or QUICK:
    subprocess.run(
        [sys.executable, "-m", f"benchmarks.{name}"], check=True
    )  # each starts with cold libraries
