import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hermes_course import Agent, Conversation, CourseError, scripted
from hermes_course.models.script import call
from hermes_course.storage import mask_personal

FILE = Path("chat.json")


def said(*texts):
    return [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(texts)]


def calling(*arguments):
    calls = [{"id": f"c{i}", "function": {"name": "f", "arguments": a}} for i, a in enumerate(arguments)]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def on_disk():
    return FILE.read_text(encoding="utf-8")


def test_a_resumed_conversation_sends_the_same_request():
    requests = []
    agent = Agent(*scripted("好的。", repeat=True, requests=requests))
    conversation = Conversation(window=1500, every=2, keep_recent=1, preferences={"city": "北京"})
    for number in range(7):
        agent.run(f"订单 P-{900 + number}", conversation=conversation)
    loaded = Conversation.load(conversation.save(FILE))
    assert loaded == conversation and loaded.notes and "北京" in on_disk()
    first, second = (agent.run("P-901?", conversation=c).request(-1) for c in (conversation, loaded))
    assert first == second


def test_sdk_messages_become_plain_data_with_their_unknown_fields():
    client, model = scripted({"tool_calls": [call("f", x=1) | {"id": "a"}], "reasoning_content": "hm"})
    message = client.chat.completions.create(model=model, messages=[]).choices[0].message
    conversation = Conversation([*said("Hi"), message, {"role": "tool", "tool_call_id": "a", "content": "ok"}])
    wanted = {"role": "assistant", "content": "", "tool_calls": [call("f", x=1) | {"id": "a"}]}
    assert conversation.messages[1] == wanted | {"reasoning_content": "hm"}
    assert Conversation.load(conversation.save(FILE)) == conversation


def test_loading_closes_unanswered_calls_drops_orphans_and_mends_arguments():
    results = [{"role": "tool", "tool_call_id": name, "content": "ok"} for name in ("c1", "gone")]
    messages = [*said("Hi"), calling('{"amount": 10', {"a": 1}), *results, *said("Well?"), calling("{}")]
    FILE.write_text(json.dumps({"format": "hermes-course/conversation", "version": 1, "messages": messages}), "utf-8")
    loaded = Conversation.load(FILE).messages
    answers = [(m["tool_call_id"], "interrupted" in m["content"]) for m in loaded if m["role"] == "tool"]
    assert answers == [("c0", True), ("c1", False), ("c0", True)]
    assert [c["function"]["arguments"] for c in loaded[1]["tool_calls"]] == ["{}", '{"a": 1}']


@pytest.mark.parametrize("passphrase", [None, "open sesame"])
def test_keys_are_redacted_everywhere(monkeypatch, passphrase):
    monkeypatch.setenv("SHOP_API_KEY", "plainlookingvalue")
    text = "sk-abcdefghij0123456789 plainlookingvalue"
    messages = [*said(text), calling(json.dumps({"note": text, "password": "two words"}))]
    conversation = Conversation(messages, summary=text, notes=[[text]], preferences={"k": text}, system=text)
    loaded = Conversation.load(conversation.save(FILE, passphrase=passphrase), passphrase=passphrase)
    assert not any(secret in f"{on_disk()} {loaded} {loaded.notes}" for secret in [*text.split(), "two words"])
    assert json.loads(loaded.messages[1]["tool_calls"][0]["function"]["arguments"])["password"] == "[redacted]"
    assert conversation.messages[0]["content"] == text


@pytest.mark.parametrize(
    ("kind", "value"),
    [("email", "a.b+c@mail.example.co.uk"), ("phone", "13800138000"), ("phone", "+86 138 0013 8000"),
     ("phone", "(415) 555-0100"), ("phone", "415-555-0100"), ("phone", "+44 20 7946 0958"), ("phone", "010-12345678"),
     ("card", "4111 1111 1111 1111"), ("card", "5555555555554444"), ("id", "11010519491231002X"),
     ("id", "078-05-1120")],
)  # fmt: skip
def test_personal_data_is_masked(kind, value):
    assert mask_personal(f"Use {value}. 请用{value}。") == f"Use [{kind}]. 请用[{kind}]。"


@pytest.mark.parametrize("value", ["A-4821", "ORD-13800138000", "20240115000123", "$1,299.50", "2026-03-14 10:30"])
def test_order_numbers_amounts_and_dates_are_not(value):
    assert mask_personal(value) == value


def test_masking_is_optional_keeps_arguments_valid_and_holds_for_later_saves():
    conversation = Conversation([*said("me@example.com"), calling('{"to": 13800138000}')], notes=[["me@example.com"]])
    conversation.save(FILE)
    assert "me@example.com" in on_disk()
    loaded = Conversation.load(conversation.save(FILE, mask=True))
    assert loaded.messages[1]["tool_calls"][0]["function"]["arguments"] == '{"to": "[phone]"}'
    loaded.messages += said("you@example.com")
    loaded.save(FILE)
    assert "example.com" not in on_disk()


def test_encryption_hides_the_text_holds_for_later_saves_and_tells_damage_from_a_wrong_passphrase():
    Conversation(said("teapot order")).save(FILE, passphrase="芝麻开门")
    loaded = Conversation.load(FILE, passphrase="芝麻开门")
    loaded.save(FILE)
    assert loaded.messages == said("teapot order") and "teapot" not in on_disk() and "芝麻" not in repr(loaded)
    for passphrase, complaint in ((None, "is encrypted"), ("wrong", "does not open"), ("", "not empty")):
        with pytest.raises(CourseError, match=complaint):
            Conversation.load(FILE, passphrase=passphrase)
    with pytest.raises(CourseError, match="is encrypted"):
        Conversation().save(FILE, overwrite=True)
    FILE.write_text(on_disk().replace("gAAAA", "gAAAB"), "utf-8")
    with pytest.raises(CourseError, match="damaged"):
        Conversation.load(FILE, passphrase="芝麻开门")


def test_a_stale_copy_does_not_overwrite_a_newer_save():
    Conversation(said("start")).save(FILE)
    first, second = Conversation.load(FILE), Conversation.load(FILE)
    first.preferences["from"] = "first"
    first.save(FILE)
    for stale in (second, Conversation()):
        with pytest.raises(CourseError, match="another kernel"):
            stale.save(FILE)
    assert Conversation.load(FILE) == first
    assert Conversation.load(second.save(FILE, overwrite=True)) == second


def test_a_save_is_refused_when_another_kernel_put_an_older_state_back():
    mine = Conversation(said("start"))
    other = Conversation.load(mine.save(FILE))
    mine.preferences["x"] = "y"
    mine.save(FILE)
    other.save(FILE, overwrite=True)
    with pytest.raises(CourseError, match="another kernel"):
        mine.save(FILE)


def test_two_processes_lose_no_update():
    code = """
import sys
from hermes_course import Conversation, CourseError
Conversation.load("chat.json")
print(flush=True), input()
for number in range(15):
    for attempt in range(100):
        conversation = Conversation.load("chat.json")
        conversation.preferences[f"{sys.argv[1]}{number}"] = "set"
        try:
            conversation.save("chat.json")
            break
        except CourseError:
            pass
"""
    Conversation().save(FILE)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    kernels = [subprocess.Popen([sys.executable, "-c", code, name], **pipes) for name in "ab"]
    for kernel in kernels:
        kernel.stdout.readline()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda kernel: kernel.communicate(b"\n", timeout=200), kernels))
    assert len(Conversation.load(FILE).preferences) == 30


def test_a_kill_during_a_save_loses_nothing_and_leaves_no_lock():
    code = """
import os
from hermes_course import Conversation
conversation = Conversation.load("chat.json")
conversation.messages.clear()
os.fsync = lambda handle: (print("writing", flush=True), input())
conversation.save("chat.json")
"""
    conversation = Conversation(said("keep me"))
    conversation.save(FILE)
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as kernel:
        assert kernel.stdout.readline().strip() == b"writing"
        kernel.kill()
    assert Conversation.load(FILE) == conversation
    conversation.save(FILE)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [("}\n", "", "damaged"), ('"messages"', '"m"', "damaged"), ('"user"', "7", "damaged"),
     ('"keep_recent": 2', '"keep_recent": -2', "damaged"), ('"version": 1', '"version": 9', "newer"),
     ("/conversation", "/trace", "not a conversation")],
)  # fmt: skip
def test_a_damaged_file_is_reported_and_left_alone(old, new, complaint):
    conversation = Conversation(said("Hi"))
    conversation.save(FILE)
    FILE.write_text(broken := on_disk().replace(old, new), "utf-8")
    for act in (Conversation.load, conversation.save, lambda path: conversation.save(path, overwrite=True)):
        with pytest.raises(CourseError, match=complaint):
            act(FILE)
    assert on_disk() == broken


def test_random_damage_raises_nothing_but_a_course_error():
    whole, chance, refused = Conversation([*said("Hi"), calling("{}")]).save(FILE).read_bytes(), random.Random(7), 0
    for _ in range(300):
        at = chance.randrange(len(whole))
        FILE.write_bytes(whole[:at] + bytes([chance.randrange(256)]) + whole[at + 1 :])
        try:
            Conversation.load(FILE)
        except CourseError:
            refused += 1
    assert refused > 150


def test_half_an_emoji_is_saved_and_read_back():
    conversation = Conversation(said("cut \ud83d"))
    assert Conversation.load(conversation.save(FILE)) == conversation


def test_a_missing_file_and_a_folder_get_clear_errors():
    Path("folder").mkdir()
    for act in (lambda: Conversation.load("nowhere.json"), lambda: Conversation().save("folder")):
        with pytest.raises(CourseError, match="Cannot"):
            act()
