"""A class asks a running `hermes-course serve` all at once. Does each learner get their own answer?

Set HERMES_CLASS_URL and HERMES_CLASS_TOKEN as `serve` printed them. Usage: classroom.py [LEARNERS]
"""

import os
import random
import re
import statistics
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import openai

from hermes_course import CourseError, connect


def main(learners: int) -> None:
    if not os.environ.get("HERMES_CLASS_URL"):
        sys.exit(__doc__)
    numbers = [str(number) for number in random.Random(0).sample(range(100, 1000), learners)]
    clients = {number: connect(source="course") for number in numbers}  # the way a learner's notebook asks
    together = threading.Barrier(learners)

    def ask(number: str) -> tuple[str, float]:
        client, model = clients[number]
        messages = [
            {"role": "system", "content": "Reply with the number only."},
            {"role": "user", "content": f"Repeat this number: {number}"},
        ]
        together.wait()
        started = time.perf_counter()
        try:
            reply = client.chat.completions.create(model=model, messages=messages, max_tokens=12, temperature=0)
            said = set(re.findall(r"\d+", reply.choices[0].message.content or "")) & set(numbers)
            outcome = "own answer" if said == {number} else "another's answer" if said else "no number in the answer"
        except (openai.APIError, CourseError) as error:
            outcome = "busy" if getattr(error, "status_code", None) in (429, 503) else f"failed: {error}"
        return outcome, time.perf_counter() - started

    with ThreadPoolExecutor(learners) as pool:
        outcomes, waits = zip(*pool.map(ask, numbers), strict=True)
    for outcome, count in Counter(outcomes).most_common():
        print(f"{count} of {learners}: {outcome}")
    print(f"Wait: first {min(waits):.1f} s, median {statistics.median(waits):.1f} s, last {max(waits):.1f} s")
    sys.exit("own answer" not in outcomes or not set(outcomes) <= {"own answer", "busy"})


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 30)
