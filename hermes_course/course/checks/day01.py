"""Day 1: one request, a conversation, reading errors, and a first tool."""

from functools import partial
from typing import Any

import httpx2
import openai

from ...agent import Agent
from ...models.script import call, scripted
from ..exercises import Described, attempt, exercise, expect, require


def _message(role: str, content: str) -> dict[str, str]:
    return {"role": role, "content": content}


def _sent(requests: list[Any], model: str, given: str) -> list[Any]:
    """The messages of the one request that should have been made."""
    got = Described(f"{len(requests)} requests")
    require(len(requests) == 1, given=given, got=got, expected="1 request", hint="Send it with the `client` passed in.")
    expect(requests[0]["model"], model, given=given, hint="Ask for the `model` passed in.")
    return requests[0]["messages"]


@exercise("1.1", "ask")
def asks(ask: Any) -> None:
    for system, question, answer in [("Be brief.", "What is fog?", "A low cloud."), ("用中文。", "Hello", "你好。")]:
        requests: list[Any] = []
        client, model = scripted(answer, repeat=True, requests=requests)
        given = f"ask(client, model, {system!r}, {question!r})"
        got = attempt(partial(ask, client, model, system, question), given=given, expected=repr(answer))
        wanted = [_message("system", system), _message("user", question)]
        hint = "Those are the messages you sent. The system message goes first, then the user's."
        expect(_sent(requests, model, given), wanted, given=given, hint=hint)
        expect(got, answer, given=given, hint="Return the text, which is reply.choices[0].message.content.")


@exercise("1.2", "chat")
def chats(chat: Any) -> None:
    history: list[Any] = [_message("system", "Be brief.")]
    for text, answer in [("My cat is called Miso.", "Noted."), ("What is my cat called?", "Miso.")]:
        requests: list[Any] = []
        client, model = scripted(answer, repeat=True, requests=requests)
        wanted = [*history, _message("user", text)]
        given = f"history={history}, text={text!r}"
        got = attempt(partial(chat, client, model, history, text), given=given, expected=repr(answer))
        hint = "Those are the messages you sent. The model needs the whole history, then the new message once."
        expect(_sent(requests, model, given), wanted, given=given, hint=hint)
        expect(got, answer, given=given, hint="Return the text of the reply.")
        kept = [{key: m.get(key) for key in ("role", "content")} if isinstance(m, dict) else m for m in history]
        hint = "That is `history` afterwards. Add the question and the answer to that same list, as dictionaries."
        expect(kept, [*wanted, _message("assistant", answer)], given=given, hint=hint)
        history[:] = kept


def _refuse(request: Any) -> None:
    raise httpx2.ConnectError("Connection refused")


@exercise("1.3", "what_is_wrong")
def diagnoses(what_is_wrong: Any) -> None:
    for given, reply, verdict, hint in [
        ("a server that answers", "OK", "nothing", 'Return "nothing" when no exception was raised.'),
        ("a server that sends 401", 401, "key", "A 401 raises openai.AuthenticationError."),
        ("a server that sends 404", 404, "model", "A 404 raises openai.NotFoundError."),
        ("no server at all", _refuse, "address", "With nobody listening you get openai.APIConnectionError."),
    ]:
        work = partial(what_is_wrong, *scripted(reply, repeat=True))
        expect(attempt(work, given=given, expected=repr(verdict), hint=hint), verdict, given=given, hint=hint)
    for status in (429, 500):
        try:
            got = what_is_wrong(*scripted(status, repeat=True))
        except openai.APIStatusError:
            continue
        hint = "This is none of the three faults. Is one of your `except` clauses too wide?"
        require(False, given=f"a server that sends {status}", got=got, expected="the error, not caught", hint=hint)


@exercise("1.4", "letter_agent")
def counts_letters(letter_agent: Any) -> None:
    cases = [("Elderberries", "e", "4"), ("mississippi", "P", "2")]
    client, model = scripted(*(call("count_letter", word=word, letter=letter) for word, letter, _ in cases), "4 and 2.")
    given = "letter_agent(client, model)"
    agent = attempt(partial(letter_agent, client, model), given=given, expected="an Agent")
    require(isinstance(agent, Agent), given=given, got=agent, expected="an Agent", hint="Return it without running it.")
    got = Described("an Agent with another client")
    require(agent.chat.client is client, given=given, got=got, expected="the one passed in", hint="Pass `client` on.")
    expect(list(agent.tools), ["count_letter"], given=given, hint="Those are its tools. Pass tools=[count_letter].")

    counter = agent.tools["count_letter"]
    hint = "The docstring is how the model learns what a tool is for."
    require(counter.description, given=given, got=Described("a tool with no docstring"), expected="one", hint=hint)
    types = {name: schema.get("type") for name, schema in counter.parameters["properties"].items()}
    hint = "Those are the parameters that the model is told about. Write `word: str, letter: str`."
    expect(types, {"word": "string", "letter": "string"}, given=given, hint=hint)

    trace = agent.run("How many e's are in Elderberries, and how many p's in mississippi?")
    given = "a scripted model that makes one call, then another, then answers"
    hint = "Each round of calls takes one request, and the answer takes one more."
    expect(trace.stop_reason, "answered", given=given, hint=hint)
    results = [step.tool_result for step in trace.steps if step.kind == "tool"]
    for (word, letter, count), result in zip(cases, results, strict=True):
        hint = "Return the count as a number. Ignore case in both the word and the letter."
        require(result == count, given=f"count_letter({word!r}, {letter!r})", got=result, expected=count, hint=hint)
    got, hint = Described(f"max_steps={agent.max_steps}"), "Count the requests to the model. Tool runs do not count."
    require(agent.max_steps == 3, given=given, got=got, expected="the smallest limit that works", hint=hint)
