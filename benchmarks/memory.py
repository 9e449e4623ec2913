"""The cost of a turn as a conversation grows, and whether the course model can answer from compacted memory.

python benchmarks/memory.py          scripted replies: tokens and time for each turn, and what the search finds
python benchmarks/memory.py --model  also the course model, on a real summary and five questions
"""

import random
import sys
import tempfile
import time
from pathlib import Path

from hermes_course import Agent, Conversation, connect, scripted
from hermes_course.window import estimate_tokens

WINDOW = 1500
SYSTEM = "You are a shop assistant. Answer in one sentence."


def orders(count: int) -> list[tuple[str, str]]:
    chance = random.Random(0)
    return [
        (f"{chance.choice('KMRT')}-{number}", f"{chance.randrange(1000, 99999) / 100:.2f}")
        for number in chance.sample(range(10000, 99999), count)
    ]


def talk(conversation: Conversation, placed: list[tuple[str, str]]) -> list[int]:
    """One scripted turn for each order. Returns the size of every request, summaries included."""
    requests: list[dict] = []
    agent = Agent(*scripted("Your orders are noted.", repeat=True, requests=requests), system=SYSTEM)
    for order, amount in placed:
        agent.run(f"I paid ${amount} for order {order}.", conversation=conversation)
    return [estimate_tokens(request["messages"]) for request in requests]


def cost() -> None:
    conversation, placed = Conversation(window=WINDOW), orders(5000)
    talk(Conversation(), placed[:1])  # imports are not part of a turn
    print("| Turns | Largest request | Tokens a turn | CPU ms a turn |\n|---|---|---|---|")
    for start, end in ((0, 100), (100, 400), (400, 500), (500, 4900), (4900, 5000)):
        began = time.process_time()
        sizes = talk(conversation, placed[start:end])
        each = (time.process_time() - began) * 1000 / (end - start)
        print(f"| {start + 1} to {end} | {max(sizes)} | {sum(sizes) // (end - start)} | {each:.1f} |")

    agent, found = Agent(*scripted("Noted.", repeat=True), system=SYSTEM), 0
    for order, amount in placed[::25]:
        trace = agent.run(f"How much did I pay for order {order}?", conversation=conversation)
        found += f"${amount} for order {order}" in str(trace.request(-1))
    print(f"\nThe order asked about was in the request for {found} of {len(placed[::25])} questions.")
    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()
        path = conversation.save(Path(folder, "chat.json"))
        Conversation.load(path)
        print(f"Save and load: {path.stat().st_size // 1000} kB, {(time.process_time() - began) * 1000:.0f} CPU ms.")


def recall() -> None:
    """Five hundred scripted turns. The course model writes the last summary and answers each question."""
    agent = Agent(*connect(source="course"), system=SYSTEM, request_options={"temperature": 0})
    conversation, placed = Conversation(window=WINDOW), orders(500)
    talk(conversation, placed)
    questions = [(f"How much did I pay for order {placed[n][0]}?", placed[n][1]) for n in (2, 140, 333)]
    questions += [(f"Which order cost ${placed[n][1]}?", placed[n][0]) for n in (17, 251)]
    conversation.every, conversation.keep_recent = 1, 0  # compact now, so that the summary is the model's own
    for question, wanted in questions:
        trace = agent.run(question, conversation=conversation)
        conversation.every = None
        largest = max(step.prompt_tokens or 0 for step in trace.steps)
        print(f"{'right' if wanted in trace.answer else 'wrong'} ({wanted}, {largest} tokens): {trace.answer}")
    print("Summary:", conversation.summary)


if __name__ == "__main__":
    cost()
    if "--model" in sys.argv:
        recall()
