# %% 1.1 right: builds the list from pairs and passes an option
def ask(client, model, system, question):
    messages = [dict(role=role, content=text) for role, text in [("system", system), ("user", question)]]
    return client.chat.completions.create(messages=messages, model=model, temperature=0).choices[0].message.content


# %% 1.1 wrong: returns the message instead of its text
def ask(client, model, system, question):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
    return client.chat.completions.create(model=model, messages=messages).choices[0].message


# %% 1.1 wrong: leaves out the system message
def ask(client, model, system, question):
    messages = [{"role": "user", "content": question}]
    return client.chat.completions.create(model=model, messages=messages).choices[0].message.content


# %% 1.2 right: appends as it goes and dumps the SDK's message
def chat(client, model, history, text):
    history.append({"role": "user", "content": text})
    history.append(client.chat.completions.create(model=model, messages=history).choices[0].message.model_dump())
    return history[-1]["content"]


# %% 1.2 wrong: forgets the model's side
def chat(client, model, history, text):
    history.append({"role": "user", "content": text})
    return client.chat.completions.create(model=model, messages=history).choices[0].message.content


# %% 1.2 wrong: grows a copy of the list
def chat(client, model, history, text):
    history = history + [{"role": "user", "content": text}]
    answer = client.chat.completions.create(model=model, messages=history).choices[0].message.content
    history.append({"role": "assistant", "content": answer})
    return answer


# %% 1.3 right: looks at the status
def what_is_wrong(client, model):
    try:
        client.chat.completions.create(model=model, messages=[{"role": "user", "content": "ping"}])
        return "nothing"
    except openai.APIStatusError as error:
        if error.status_code not in (401, 404):
            raise
        return "key" if error.status_code == 401 else "model"
    except openai.APIConnectionError:
        return "address"


# %% 1.3 wrong: blames the address for everything else
def what_is_wrong(client, model):
    try:
        client.chat.completions.create(model=model, messages=[{"role": "user", "content": "ping"}])
    except openai.AuthenticationError:
        return "key"
    except openai.NotFoundError:
        return "model"
    except Exception:
        return "address"
    return "nothing"


# %% 1.4 right: counts with a sum
def letter_agent(client, model):
    def count_letter(letter: str, word: str):
        """Count a letter in a word."""
        return sum(found == letter.upper() for found in word.upper())

    return Agent(client, model, [count_letter], max_steps=3)


# %% 1.4 wrong: leaves no step for the answer
def letter_agent(client, model):
    def count_letter(word: str, letter: str):
        """Count a letter in a word."""
        return word.lower().count(letter.lower())

    return Agent(client, model, [count_letter], max_steps=2)


# %% 1.4 wrong: counts tool runs as steps
def letter_agent(client, model):
    def count_letter(word: str, letter: str):
        """Count a letter in a word."""
        return word.lower().count(letter.lower())

    return Agent(client, model, [count_letter], max_steps=5)


# %% 1.4 wrong: lowers only the word
def letter_agent(client, model):
    def count_letter(word: str, letter: str):
        """Count a letter in a word."""
        return word.lower().count(letter)

    return Agent(client, model, [count_letter], max_steps=3)


# %% takeaway
import traceback

import httpx2

client, history = fake_client("Noted.", "Oslo."), []
assert say(client, "m", history, "I live in Oslo.") == "Noted."
assert say(client, "m", history, "Where do I live?") == "Oslo."
assert client.requests[1]["messages"] == history[:3] and len(history) == 4

SECRET = "sk-" + "made-up-for-this-test"


def repeats_the_key(request):
    return httpx2.Response(401, json={"error": {"message": f"Incorrect key {SECRET}"}})


def refuses(request):
    raise httpx2.ConnectError("refused")


def served_by(handler):
    return fake_client().with_options(http_client=httpx2.Client(transport=httpx2.MockTransport(handler)))


def completion(content, finish_reason):
    return {"choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}]}


for client, cause in [
    (served_by(repeats_the_key), "OPENAI_API_KEY"),
    (served_by(refuses), "No server"),
    (served_by(lambda request: httpx2.Response(200, html="<html>")), "not send a chat reply"),
    (fake_client(500), "500"),
    (fake_client({"error": {"message": "overloaded"}}), "not send a chat reply"),
    (fake_client(completion("A barometer is", "length")), "cut off"),
    (fake_client(completion(None, "stop")), "empty"),
]:
    try:
        say(client, "m", history, "Hello")
    except RuntimeError as error:
        assert cause in str(error) and SECRET not in traceback.format_exc()
    else:
        raise AssertionError(f"no error for {cause}")
    assert len(history) == 4

os.environ.update(OPENAI_MODEL="mine", OPENAI_BASE_URL="http://models.example/v1")
client, model = make_client()
assert (client.base_url.host, model) == ("models.example", "mine")
