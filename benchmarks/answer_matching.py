"""How often the check of expected text agrees with BIG-Bench Hard's scoring of its logged Codex outputs.

    git clone https://github.com/suzgunmirac/BIG-Bench-Hard
    python -m benchmarks.answer_matching BIG-Bench-Hard [--show]

The repository holds targets and each file's accuracy, but no label for each output. The label here is an exact match
of the final answer, and a file is used only if its labels give the published accuracy.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

from scrimmage.harness.answers.assertions import Assertion

CUE = "the answer is "
CHECKS = {"default": "{}", "icontains:": "icontains: {}"}


def labelled(path):
    """Each output with its target and label, or nothing if the labels are not the published ones."""
    outputs = [(each["prediction"], each["target"]) for each in json.loads(path.read_text())["outputs"]]
    rows = [(text, target, text.rpartition(CUE)[2].strip().removesuffix(".") == target) for text, target in outputs]
    published = json.loads(path.with_name(f"{path.stem}_eval_metrics.jsonl").read_text())["accuracy"]
    ours = 100 * sum(label for *_, label in rows) / len(rows)
    if abs(ours - published) > 0.01:
        print(f"Left out {path.parent.name}/{path.name}: the labels give {ours:.1f}%, not {published:.1f}%.")
        return []
    return rows


def replies(text, is_reasoned):
    if not is_reasoned:
        return {"direct answer": text}
    conclusion = {"last sentence of reasoning": f"So {CUE}{text.rpartition(CUE)[2]}"} if CUE in text else {}
    return conclusion | {"whole reasoning": text}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clone", type=Path)
    parser.add_argument("--show", action="store_true", help="Print the default check's disagreements on short replies.")
    arguments = parser.parse_args()
    paths = sorted(arguments.clone.glob("code-davinci-002-outputs/*/*.json"))
    if not paths:
        parser.error(f"{arguments.clone} has no code-davinci-002-outputs. Name a clone of BIG-Bench Hard.")
    counts = defaultdict(Counter)
    for path in paths:
        for text, target, label in labelled(path):
            for kind, reply in replies(text, path.parent.name.endswith("cot")).items():
                for check, form in CHECKS.items():
                    passed = Assertion.of(form.format(target)).holds([reply])
                    counts[kind, check][label, passed] += 1
                    if arguments.show and passed != label and check == "default" and kind != "whole reasoning":
                        print(f"{path.stem.partition('_few')[0]}: {target!r} in {reply[:200]!r}: {passed}")
    print("| Reply | Check | Outputs | Agreement | Wrong answers passed | Right answers failed |\n" + "|---" * 6 + "|")
    for (kind, check), tally in sorted(counts.items()):
        agreement = (tally[True, True] + tally[False, False]) / tally.total()
        errors = f"{tally[False, True]:,} | {tally[True, False]:,}"
        print(f"| {kind} | {check} | {tally.total():,} | {agreement:.1%} | {errors} |")


if __name__ == "__main__":
    main()
