"""How many sums over real reports does the live pipeline get exactly right?

python benchmarks/pdf_sums.py [FOLDER]     (or set HERMES_PDF_CORPUS)

The folder holds PDFs and a manifest.json; docs/pdf.md gives its format. Each file is searched whole.
"""

import json
import os
import sys
from decimal import Decimal
from pathlib import Path

from hermes_course import connect
from hermes_course.figures import unsupported
from hermes_course.toolbox.pipeline import PdfPipeline


def main(folder):
    client, model = connect()
    entries = [entry for entry in json.loads((folder / "manifest.json").read_bytes())["files"] if "sum" in entry]
    exact = kept = 0
    for entry in entries:
        task = entry["sum"]
        trace = PdfPipeline(client, model, folder / entry["file"], password=entry.get("password")).run(task["question"])
        results = {step.name: step.tool_result for step in trace.steps if step.kind == "tool" and not step.error}
        value = results.get("calculator", "")
        right = bool(value) and "rounded" not in value and Decimal(value) == Decimal(task["answer"])
        exact += right
        kept += not unsupported(" ".join(task["operands"]), [results.get("summarize_text", "")])
        prompts = [step.prompt_tokens for step in trace.steps if step.kind == "model"]
        print(f"{'exact' if right else 'WRONG'}  {entry['file']}: {trace.answer.splitlines()[0]}")
        print(f"       expected {task['answer']}; prompt tokens {prompts}; {trace.latency_ms / 1000:.0f} s", flush=True)
    print(f"{model}: figures kept in {kept} of {len(entries)} summaries, {exact} of {len(entries)} sums exact")


if __name__ == "__main__":
    if os.environ.get("HERMES_REPLIES"):
        sys.exit("Unset HERMES_REPLIES: this needs a live model, and other people's documents must not be recorded.")
    if not (given := sys.argv[1] if sys.argv[1:] else os.environ.get("HERMES_PDF_CORPUS")):
        sys.exit(__doc__)
    main(Path(given))
