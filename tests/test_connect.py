"""Settings, the choice of source, and recordings."""

import json
import random
import socket
from pathlib import Path

import openai
import pytest

from hermes_course import Agent, CourseError, connect, live
from hermes_course.models import catalog, recordings
from hermes_course.models.settings import load_settings
from hermes_course.paths import DATA
from hermes_course.toolbox.weather import CITIES, get_weather

HELLO = {"choices": [{"message": {"role": "assistant", "content": "Hello."}}]}
QUESTION = "What is the weather in Beijing?"


def write(name, text):
    Path(name).write_bytes(text.encode())


def ask(question=QUESTION, **options):
    return Agent(*connect(**options), tools=[get_weather]).run(question)


@pytest.mark.parametrize("question", ["北京今天天气怎么样？", *(f"What is the weather in {city}?" for city in CITIES)])
def test_the_main_questions_replay_from_any_folder(question):
    trace = ask(question)
    assert (trace.stop_reason, trace.source, trace.calls[0]["name"]) == ("answered", "recorded", "get_weather")
    assert trace.latency_ms > 500  # as measured when it was recorded


def test_a_key_alone_switches_nothing_on(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "some-key-123")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    assert ask().source == "recorded"


def test_a_request_that_was_not_recorded_names_the_command(capsys):
    trace = ask(QUESTION + " ")
    assert trace.stop_reason == "model_error" and "hermes-course model" in trace.answer
    client, model = connect()
    with pytest.raises(CourseError, match="hermes-course model"):
        client.chat.completions.create(model=model, messages=[{"role": "user", "content": "Unheard of"}])
    assert not live() and capsys.readouterr().out.count("\n") == 1


def test_in_a_build_a_miss_shows_the_difference(monkeypatch):
    monkeypatch.setenv("HERMES_REPLIES", "replay")
    with pytest.raises(
        LookupError, match=r'(?s)\n- +"content": "What is the weather in .*\n\+ +"content": "What is th3'
    ):
        ask("What is th3 weather?")


def test_another_gguf_turns_replay_off(tmp_path):
    catalog.choose(tmp_path / "other.gguf")
    assert connect()[1] == "other" and ask().stop_reason == "model_error"


def test_the_key_ignores_spelling_and_nothing_else():
    request = {"model": "a", "temperature": 0, "messages": [{"role": "user", "content": "x"}]}
    same = {"messages": [{"content": "x", "role": "user", "name": None}], "temperature": 0.0, "stream": False}
    assert recordings.path_for(request) == recordings.path_for(same)
    for change in ({"temperature": 0.1}, {"seed": 1}, {"stream": True}, {"grammar": "g"}):
        assert recordings.path_for(request | change) != recordings.path_for(request)


def test_every_recording_is_filed_under_its_request_with_its_origin():
    for path in recordings.FOLDER.glob("*.json"):
        entry = json.loads(path.read_bytes())
        assert recordings.path_for(entry["request"]) == path
        assert entry["revision"] == catalog.REVISION and entry["latency_ms"] > 0


@pytest.mark.parametrize("variable", ["OPENAI_BASE_URL", "OPENAI_API_BASE"])
def test_an_endpoint_on_this_machine_bypasses_proxies(serve, monkeypatch, variable):
    url = serve(lambda request: (200, HELLO, {}))
    monkeypatch.setenv("HTTP_PROXY", serve(lambda request: (403, {}, {})))
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:9")
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    monkeypatch.setenv("OPENAI_API_KEY", "")
    write(".env", f"OPENAI_MODEL=mine\n{variable}={url}/v1")
    assert (ask().answer, ask().source) == ("Hello.", "endpoint")
    assert ask(source="course").source == "recorded"


def test_a_dead_endpoint_is_an_error_and_never_a_replay():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        write(".env", f"OPENAI_MODEL=mine\nOPENAI_BASE_URL=http://{address}/v1")
        assert f"Nothing answers at {address}" in ask().answer


def test_a_wrong_key_raises_the_sdks_error_with_a_short_message(serve):
    url = serve(lambda request: (401, {"error": {"message": f"Bad {request.headers['authorization']}"}}, {}))
    client, model = connect(model="mine", base_url=url, api_key="wrong-key-value")
    with pytest.raises(openai.AuthenticationError, match="OPENAI_API_KEY") as caught:
        client.chat.completions.create(model=model, messages=[])
    assert "wrong-key-value" not in f"{caught.value!r} {caught.value.body} {caught.value._render_traceback_()}"


def test_a_class_server_sees_only_unrecorded_requests_and_only_its_token(serve):
    seen = []
    url = serve(lambda request: seen.append(request.headers["authorization"]) or (200, HELLO, {}))
    write(".env", f"HERMES_CLASS_URL={url}/v1\nHERMES_CLASS_TOKEN=class-token\nOPENAI_API_KEY=my-own-key")
    assert (ask().source, seen) == ("recorded", [])
    assert (ask("Something new").source, seen) == ("class server", ["Bearer class-token"])


def test_yaml_holds_model_and_agent_settings_with_variables(monkeypatch):
    write("hermes.yaml", (DATA / "starter/hermes.example.yaml").read_text("utf-8").replace("native ", "tags "))
    write(".env", "DEEPSEEK_API_KEY='odd:#{key}'\nOPENAI_API_KEY=another-key")
    monkeypatch.setenv("OPENAI_MODEL", "from-the-environment")
    Path("notebooks").mkdir()
    monkeypatch.chdir("notebooks")
    client, model = connect()
    assert (model, client.api_key, client.base_url.host) == ("from-the-environment", "odd:#{key}", "api.deepseek.com")
    assert (Agent(client, model).protocol, Agent(client, model).chat.options) == ("tags", {"temperature": 0})
    assert Agent(client, model, protocol="native").protocol == Agent(*connect("course")).protocol == "native"


def test_a_providers_own_key_wins_over_openais():
    write(".env", "OPENAI_MODEL=m\nOPENAI_BASE_URL=https://api.deepseek.com\nOPENAI_API_KEY=a\nDEEPSEEK_API_KEY=b")
    assert connect()[0].api_key == "b"


def test_env_files_as_people_save_them():
    chance = random.Random(1)
    for _ in range(60):
        lines = ["# 设置", ""]
        for name, value in [
            ("OPENAI_MODEL", "org/m:7b"),
            ("OPENAI_BASE_URL", "http://h:1/v1"),
            ("OPENAI_API_KEY", "k"),
        ]:
            quote, name = chance.choice(["", "'", '"']), chance.choice([name, name.lower()])
            equals, end = chance.choice(["=", " = "]), chance.choice(["", "  ", " # note"])
            lines.append(f"{chance.choice(['', 'export ', '  '])}{name}{equals}{quote}{value}{quote}{end}")
        chance.shuffle(lines)
        write(".env", chance.choice(["", "\ufeff"]) + chance.choice(["\n", "\r\n"]).join(lines))
        found = load_settings().model
        assert (found.name, found.base_url, found.api_key.get_secret_value()) == ("org/m:7b", "http://h:1/v1", "k")


@pytest.mark.parametrize(
    ("name", "text", "says"),
    [
        (".env", "OPENAI_MODEL=m", "no key for api.openai.com"),
        (".env", "OPENAI_MODEL=m\nOPENAI_BASE_URL=localhost:11434", "OPENAI_BASE_URL"),
        (".env", "OPENAI_MODEL=m\nOPENAI_API_KEY=“hunter-two”", "OPENAI_API_KEY"),
        (".env", 'A=1\nOPENAI_API_KEY="hunter-two', "Line 2"),
        (".env", "OPENAI_TIMEOUT=soon", "OPENAI_TIMEOUT"),
        ("hermes.yaml", "model:\n  api_key: hunter-two: x", "line 2"),
        ("hermes.yaml", "model:\n  api_key: ${NOT_SET}", "NOT_SET"),
        ("hermes.yaml", "model:\n  apikey: hunter-two", "apikey: no such setting"),
        ("hermes.yaml", "agent:\n  protocol: xml", "agent.protocol"),
        ("hermes.yaml", "model: gpt", "sections"),
    ],
)
def test_bad_settings_name_the_cause_and_never_the_key(name, text, says):
    write(name, text)
    with pytest.raises(CourseError, match=says) as caught:
        connect()
    assert "hunter-two" not in str(caught.value) and len(str(caught.value)) < 300
