# %% [markdown]
# # Day 1: Your first agent, and the model inside it
#
# You start by running an agent. Then you take it apart until only one request to a model is left, and build back up.
# By the end you can talk to any OpenAI-compatible model, keep its key safe, read its errors, and give it a tool of
# your own. Allow about 75 minutes. You need no key and no download.
#
# Press **Shift+Enter** to run a cell and move to the next. Run the three below.

# %%
from hermes_course import Agent, connect
from hermes_course.toolbox.weather import get_weather

# %%
trace = Agent(*connect(), tools=[get_weather]).run("What is the weather in Beijing?")
print(trace.answer)

# %%
trace

# %% [markdown]
# (If the first cell said `ModuleNotFoundError`, go to "Check your set-up" below.)
#
# That last output is the **trace**, the record of everything the agent did. With the model that comes with the course it has three
# **steps**:
#
# - Step 0: the model read your question. Instead of answering, it wrote a **call**: the name `get_weather` and the
#   argument `Beijing`.
# - Step 1: Python ran that function, the **tool**, and got a **result**.
# - Step 2: the model read the result and wrote the answer.
#
# Here is the same trace as a conversation, with time running down. Follow the green line: who calls `get_weather`?

# %%
from hermes_course.views import sequence_diagram

sequence_diagram(trace)

# %% [markdown]
# The agent does. **A model never runs anything.** It writes text that asks for a function, and a program on your
# machine decides whether to run it. That program is the agent, and it is what you learn to write in this course.
#
# Nothing in it is tied to English. Before you run this, guess how the model will spell the city in its call.

# %%
chinese = Agent(*connect(), tools=[get_weather]).run("北京今天天气怎么样？")
print(chinese.calls)
print(chinese.answer)

# %% [markdown]
# The course model translated 北京 to `Beijing` for the tool, and went back to Chinese for you.
#
# Do not dress by these answers: `get_weather` returns sample readings that never change. And unless you have set up
# a model of your own, no model ran just now:

# %%
trace.source

# %% [markdown]
# `recorded` means that a real model was sent exactly this request earlier, and its unedited reply was played back.
# That model is SmolLM2-1.7B-Instruct, **the course model**. It is small enough for a laptop, and it makes every
# mistake you need to learn to handle. Change one letter of a question and there is no recording of it. For your own
# questions, run `hermes-course model` once in a terminal (File > New > Terminal), and the same model answers live.
#
# ## What Hermes is
#
# Hermes is a family of open-weight models from Nous Research. They are trained to use tools through three plain-text
# tags, a format that other models, Qwen among them, use too. In that format, the run above reads:
#
# ```text
# system     <tools>{"name": "get_weather", "description": "...", "parameters": {...}}</tools>
# user       What is the weather in Beijing?
# assistant  <tool_call>{"name": "get_weather", "arguments": {"city": "Beijing"}}</tool_call>
# user       <tool_response>{"city": "Beijing", "temperature_c": 22, "condition": "sunny"}</tool_response>
# assistant  The weather in Beijing is sunny with a temperature of 22°C.
# ```
#
# "Hermes-style" means this way of calling tools. The course model is not a Hermes model, but it was trained on
# `<tool_call>` tags. On Day 2 the server writes and reads the tags for you; on Day 3 you do it yourself.
#
# Nous Research also publishes a ready-made assistant called `hermes-agent`. This course is not about that product
# and is not affiliated with them.
#
# ## Check your set-up
#
# A notebook sends its cells to a **kernel**, a Python process that remembers your variables. A computer often has
# several Pythons, and the usual first-day trouble is a kernel that is not the one you installed the course into.

# %%
import platform
from importlib.metadata import version

print("Python", platform.python_version())
for package in ["hermes-course", "openai", "pydantic"]:
    print(package, version(package))

# %% [markdown]
# You want Python 3.11 or newer, and three package versions. If a package is not found, run
# `import sys; sys.executable` in a new cell to see which Python you are on. Then choose another under
# Kernel > Change Kernel, or close JupyterLab and open it with `hermes-course start`.
#
# Whenever something is wrong and you cannot see what, run `hermes-course doctor` in a terminal. It checks Python,
# the kernel, the packages, your settings and the model, and says how to fix each.
#
# ## One request
#
# Take away the agent and the tool, and this is what is left. `connect()` gives you two things, which the `*` in the
# second cell unpacked: a client from the ordinary `openai` package, and a model's name.

# %%
client, model = connect()

messages = [{"role": "user", "content": "In one sentence, what is a barometer?"}]
reply = client.chat.completions.create(model=model, messages=messages)
print(reply.choices[0].message.content)

# %% [markdown]
# You send a list of **messages** and get one message back. (`choices` is a list because you can ask for several
# alternatives; you will always want the first.) Each message has a role:
#
# | Role | Who writes it | What for |
# |---|---|---|
# | `system` | You, the developer | Standing instructions. One message, first in the list |
# | `user` | The person asking | The question |
# | `assistant` | The model | An answer, or a call |
# | `tool` | Your code | The result of a call (Day 2) |
#
# ### Exercise 1.1: Ask a question
#
# *Easy, 5 minutes, about 4 lines.*
#
# Write `ask`. It sends `system` as a system message and `question` as a user message, and returns the text of the
# reply. Then run the `check` cell under it. Checks use **scripted** replies, written in advance with no model behind
# them, so they cost nothing and you can run them as often as you like.
#
# <details><summary>Hint</summary>
#
# Start from the cell above. The list needs two dictionaries, and the system message goes first.
#
# </details>


# %% tags=["exercise"]
def ask(client, model, system, question):
    # solution
    messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
    reply = client.chat.completions.create(model=model, messages=messages)
    return reply.choices[0].message.content
    # end solution


# %%
from hermes_course.course import check

check("1.1", ask)

# %% [markdown]
# Stuck? Every day is solved, with its outputs, in the `solutions` folder. No later cell needs an exercise's answer.
# In a terminal, `hermes-course progress` lists the exercises that you have passed, and `hermes-course reset 1` gives you
# this notebook blank again, keeping a backup of yours.
#
# ## Tokens
#
# A model reads and writes **tokens**, pieces of text about the size of a short English word. Tokens are what you
# wait for and what a hosted service bills. The question above has seven words. How many tokens did the model read?

# %%
if reply.usage:  # a few servers do not report it
    print("read: ", reply.usage.prompt_tokens)
    print("wrote:", reply.usage.completion_tokens)

# %% [markdown]
# The course model read 30. The server wraps each message in markers that say who is speaking, and adds a short
# system message when you send none.
#
# `max_tokens` limits what the model may write. Will a limit of 5 get you a shorter definition? This is an
# experiment, so it uses `connect(source="course")`, which picks the course model whatever else you have set up.

# %%
course_client, course_model = connect(source="course")


def complete(messages, **options):
    return course_client.chat.completions.create(model=course_model, messages=messages, **options).choices[0]


short = complete(messages, max_tokens=5)
short.message.content, short.finish_reason

# %% [markdown]
# No. The model does not know about the limit; the server stops it in mid-sentence. Nothing is raised, and the only
# sign is `finish_reason`: `"length"` instead of `"stop"`. Half a sentence is a nuisance. On Day 3 you meet half a
# call, which is dangerous.
#
# ## Temperature
#
# At each position the model gives every possible next token a score, and the server draws one at random.
# **Temperature** divides the scores before they become chances. Here is its effect on four made-up scores for the
# word after "The weather is".

# %%
import math

import matplotlib.pyplot as plt

scores = {"sunny": 3.0, "cloudy": 2.2, "mild": 1.5, "purple": 0.0}
figure, axes = plt.subplots(1, 3, figsize=(9, 2.4), sharey=True, layout="constrained")
for ax, temperature in zip(axes, [0.2, 1, 2], strict=True):
    weights = [math.exp(score / temperature) for score in scores.values()]
    ax.bar_label(ax.bar(list(scores), [100 * weight / sum(weights) for weight in weights]), fmt="%.0f%%")
    ax.set(title=f"temperature {temperature}", ylim=(0, 115), yticks=[])

# %% [markdown]
# Near 0 the favourite nearly always wins. Higher up, even "purple" gets its turn. Now the real thing: one question,
# three times, each with a different `seed` for the random draw.

# %%
naming = [{"role": "user", "content": "Invent a name for a weather app. Reply with the name only."}]
for seed in [1, 2, 3]:
    print(complete(naming, temperature=1.2, seed=seed, max_tokens=20).message.content)

# %% [markdown]
# Variety is welcome in a name and unwelcome in an order number, so agents usually run at a low temperature. The
# course model runs at 0 unless you say otherwise. Some hosted reasoning models refuse both `temperature` and
# `max_tokens`, so send an option only when you need it.
#
# ## The model remembers nothing
#
# You have never told the model where you live. What will it say?

# %%
where = {"role": "user", "content": "Which city do I live in? Answer in one sentence."}
print(complete([where]).message.content)

# %% [markdown]
# The course model says New York City, and shows no doubt. It had no fact, so it wrote something likely. Keep that
# in mind whenever an answer sounds sure of itself.
#
# Telling it in a separate request would not help, because each request starts from nothing. A model knows what it
# learned in training and what is in `messages`. So put the earlier turns in the list:

# %%
earlier = [
    {"role": "user", "content": "I live in Oslo."},
    {"role": "assistant", "content": "Noted."},  # you may write the model's side too
]
print(complete([*earlier, where]).message.content)

# %% [markdown]
# That is all a chat's memory is: a list that your code keeps, and sends again in full every time.
#
# ### Exercise 1.2: Hold a conversation
#
# *Medium, 10 minutes, about 5 lines.*
#
# Write `chat`. `history` is a list of message dictionaries. Send it, followed by `text` as a user message, and return
# the text of the reply. Afterwards the caller's `history` must hold both new messages, as plain dictionaries.
#
# <details><summary>Hint 1</summary>
#
# Two messages join the list: one with the role `user`, one with the role `assistant`.
#
# </details>
# <details><summary>Hint 2</summary>
#
# `history.append(...)` changes the caller's list. `history = history + [...]` makes a new one that the caller never sees.
#
# </details>


# %% tags=["exercise"]
def chat(client, model, history, text):
    # solution
    question = {"role": "user", "content": text}
    reply = client.chat.completions.create(model=model, messages=[*history, question])
    answer = reply.choices[0].message.content
    history.extend([question, {"role": "assistant", "content": answer}])
    return answer
    # end solution


# %%
check("1.2", chat)

# %% [markdown]
# ## Choosing a model
#
# Most model servers accept the request you have just sent, so the same code works with all of them. `connect()`
# chooses like this:
#
# ```mermaid
# flowchart LR
#     A{{"OPENAI_MODEL set?"}} -- yes --> B["Your endpoint"]
#     A -- no --> C{{"Request recorded?"}}
#     C -- yes --> D["The recording"]
#     C -- no --> E["The course model, live<br>(after hermes-course model)"]
# ```
#
# You can do the whole course without an **endpoint**, a model server of your own choosing. For your own projects you will want a stronger model,
# and that takes three settings: its name, an address and a key.
#
# | Service | Runs | `OPENAI_BASE_URL` | Key |
# |---|---|---|---|
# | OpenAI | Hosted | `https://api.openai.com/v1` | From your account |
# | DeepSeek | Hosted | `https://api.deepseek.com` | From your account |
# | SiliconFlow | Hosted | `https://api.siliconflow.cn/v1` (outside China, `.com`) | From your account |
# | Ollama | On your computer | `http://localhost:11434/v1` | None |
# | vLLM | On your GPU server | `http://localhost:8000/v1` | None, unless you set one |
#
# Take the model's name from the service's own list, and pick one that supports tools. Start vLLM with
# `--enable-auto-tool-choice --tool-call-parser hermes` for a model that uses Hermes tags. A hosted service charges
# for tokens and sees everything you send.
#
# ### Keep the key out of your notebook
#
# Anyone who has your key can spend your money, and notebooks get shared, outputs included. So the settings go in a
# file named `.env`, in the course folder beside `notebooks`. `hermes-course start` put a `.env.example` there to
# copy. JupyterLab hides names that start with a dot, so use a terminal or another editor.
#
# ```sh
# OPENAI_MODEL=the-model-name
# OPENAI_BASE_URL=https://api.deepseek.com
# OPENAI_API_KEY=your-key
# ```
#
# `connect()` reads the file each time you call it, and an environment variable of the same name wins over it.
# Only `OPENAI_MODEL` switches your endpoint on, so a key left over from another project costs you nothing.
# To check a secret, print whether it is there, never what it is:

# %%
import os

from dotenv import dotenv_values

settings = dotenv_values("../.env") | dict(os.environ)
for name in ["OPENAI_MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY"]:
    print(name, "is set" if settings.get(name) else "is not set")
print("connect() gives you", connect()[1])

# %% [markdown]
# The course folder's `.gitignore` lists `.env`, so git leaves it alone. In a project of your own, add that line before
# the first commit, and confirm it with `git check-ignore .env`, which prints the name if the file is ignored.
# If a key was ever committed, revoke it at the service. Deleting the file leaves the key in git's history.
#
# ## When a request fails
#
# Meet the two commonest errors now, while you know their cause. Both are scripted: `scripted(401)` makes a client
# whose next reply is HTTP status 401, and nothing leaves this notebook.

# %%
import openai

from hermes_course import scripted


def send_to_script(reply):
    client, model = scripted(reply)
    client = client.with_options(base_url="https://models.example/v1")  # only a name for the message to show
    try:
        client.chat.completions.create(model=model, messages=messages)
    except openai.APIError as error:
        print(f"{type(error).__name__}: {error}")


send_to_script(401)

# %% [markdown]
# A status code means that a server answered, so something is listening at that address. It did not accept your key:
# perhaps it was miscopied, or belongs to another service. Compare a request that reaches nobody:

# %%
import httpx2  # the HTTP library under the openai package


def nobody_listening(request):
    raise httpx2.ConnectError("Connection refused")


send_to_script(nobody_listening)

# %% [markdown]
# No status this time, and no point in changing the key, since nobody looked at it. The course's client adds the
# advice in these messages. The exception classes are the `openai` package's own, and you will see them in any project:
#
# | Exception | Status | Look at |
# |---|---|---|
# | `APIConnectionError` | None | The address, your network, and whether the server is running |
# | `AuthenticationError` | 401 | The key |
# | `NotFoundError` | 404 | The model's name, and a missing `/v1` in the address |
# | `RateLimitError` | 429 | How fast you are sending, and your credit |
#
# ### Exercise 1.3: A doctor of your own
#
# *Medium, 10 minutes, about 10 lines.*
#
# Write `what_is_wrong`. It sends one short request and returns `"nothing"` if that works, `"address"` if no server
# answers, `"key"` for a 401 and `"model"` for a 404. Let any other error through: a wrong diagnosis is worse than none.
#
# <details><summary>Hint</summary>
#
# One `try` can have several `except` clauses, such as `except openai.NotFoundError:`. An error that matches none of
# them carries on to the caller.
#
# </details>


# %% tags=["exercise"]
def what_is_wrong(client, model):
    # solution
    try:
        client.chat.completions.create(model=model, messages=[{"role": "user", "content": "Say OK."}])
    except openai.APIConnectionError:
        return "address"
    except openai.AuthenticationError:
        return "key"
    except openai.NotFoundError:
        return "model"
    return "nothing"
    # end solution


# %%
check("1.3", what_is_wrong)

# %% [markdown]
# ## From chatbot to agent
#
# What you have built so far is a chatbot: one request, one reply. Ask it for something that is neither in its
# training nor in the messages.

# %%
now = {"role": "user", "content": "What is the temperature in Beijing right now? Answer in one sentence."}
print(complete([now]).message.content)

# %% [markdown]
# A chatbot can only decline, as the course model does here, or invent, as it did with New York. An agent gives it a
# third choice: ask for a tool, read the result, and decide again.
#
# ```mermaid
# flowchart LR
#     Q(["Question"]) --> M["Send the messages<br>to the model"]
#     M --> D{{"Did it write a call?"}}
#     D -- no --> A(["Answer"])
#     D -- yes --> T["Run the tool, add its<br>result to the messages"]
#     T --> M
# ```
#
# **An agent is a model, some tools and this loop.** A tool is an ordinary function. The model never sees its body,
# only its name, its docstring and its parameters with their types.


# %%
def add(a: int, b: int) -> int:
    """Call this to add two whole numbers."""
    return a + b


# %% [markdown]
# `run` goes round the loop to the end. `start` lets you turn it by hand, one step for each `next`. Will the first
# step contain the sum?

# %%
run = Agent(course_client, course_model, tools=[add]).start("What is 4827 plus 3915?")
next(run, "finished")

# %% [markdown]
# Not yet. The course model has only picked out the two numbers and asked for `add`. The next step is Python's:

# %%
next(run, "finished")

# %% [markdown]
# The sum now exists, but the model has not seen it. That takes a second request.

# %%
added = run.finish()
added.stop_reason, added.answer

# %% [markdown]
# In a running notebook, the inspector lets you open each step. Find the second model step and look at what was sent: your question, the
# model's own call and the result. It is the growing list from Exercise 1.2. (Day 4 covers the rest of this view.)

# %%
from hermes_course.views import Inspector

Inspector(added)

# %% [markdown]
# The chart shows what the model read (the **prompt**) and wrote in each turn. The second prompt is longer, since the
# whole list is sent each time. Both are far longer than your question, because the tool's description travels with
# every request. The **window** is the most a model can hold at once; on Day 7 you fill it.

# %%
from hermes_course.views import token_chart

token_chart(added)

# %% [markdown]
# ## Cut the loop short
#
# A model can ask for tools for ever, so every loop needs a limit. `max_steps` is how many times one run may ask the
# model. The sum needs only one call. Is `max_steps=1` enough?

# %%
cut_short = Agent(course_client, course_model, tools=[add], max_steps=1).run("What is 4827 plus 3915?")
cut_short

# %% [markdown]
# Read the trace from the top. The call is right. The tool ran, and 8742 is there in its result. What is missing is the
# second model step, the one that turns a result into an answer. **One round of calls takes two requests**, and two
# rounds take three. With `max_steps=2` this run finishes.
#
# Two things to keep from this. A run that failed may still have run its tools, which matters once a tool sends an
# email. And the run says that it failed, so look at `stop_reason` before you use an answer:

# %%
for attempt in [added, cut_short]:
    print(f"{attempt.stop_reason:<10} {attempt.answer}")

# %% [markdown]
# ### Exercise 1.4: An agent with your own tool
#
# *Hard, 15 minutes, about 5 lines.*
#
# Models see tokens, not letters, so they are bad at counting the r's in "strawberry". Write `letter_agent`, which
# returns an `Agent` with one tool, `count_letter(word, letter)`. The tool returns how often the letter occurs in the
# word, ignoring case. Give it type hints and a docstring.
#
# Set the smallest `max_steps` that lets the model count in one word, read the result, count in a second word, read
# that result, and answer.
#
# <details><summary>Hint 1</summary>
#
# Copy the shape of `add`. You can define the tool inside `letter_agent`. `"banana".count("a")` is 3.
#
# </details>
# <details><summary>Hint 2</summary>
#
# Trace the loop in the diagram with your finger, and count how often you pass "Send the messages to the model".
#
# </details>


# %% tags=["exercise"]
def letter_agent(client, model):
    # solution
    def count_letter(word: str, letter: str) -> int:
        """Call this to count how often a letter occurs in a word."""
        return word.lower().count(letter.lower())

    return Agent(client, model, tools=[count_letter], max_steps=3)
    # end solution


# %%
check("1.4", letter_agent)

# %% [markdown]
# ## Take it with you
#
# This cell needs only `pip install openai python-dotenv`. It is a chat that keeps its history, reads its key from
# `.env`, and never passes off half a reply as a whole one. Tomorrow you add tools to it.

# %% tags=["takeaway"]
import os

import openai

ADVICE = {
    401: "The key was refused. Check OPENAI_API_KEY.",
    404: "Not found. Check OPENAI_MODEL and OPENAI_BASE_URL.",
    429: "Too many requests, or no credit left.",
}


def make_client():
    """A client and a model name, from .env or the environment."""
    from dotenv import load_dotenv

    load_dotenv()
    key = os.environ.get("OPENAI_API_KEY") or "none"  # local servers need no key, but the SDK wants one
    return openai.OpenAI(base_url=os.environ["OPENAI_BASE_URL"], api_key=key, timeout=120), os.environ["OPENAI_MODEL"]


def say(client, model, history, text):
    """Send one more message and return the answer. `history` grows only if that worked."""
    question = {"role": "user", "content": text}
    try:
        reply = client.chat.completions.create(model=model, messages=[*history, question])
    except openai.APIConnectionError:
        raise RuntimeError("No server answered. Check OPENAI_BASE_URL, and that it is running.") from None
    except openai.APIStatusError as error:  # its own text is left out, because servers repeat the key in it
        raise RuntimeError(ADVICE.get(error.status_code, f"The server sent status {error.status_code}.")) from None
    if not getattr(reply, "choices", None):  # some servers report a failure with status 200
        raise RuntimeError("The server did not send a chat reply. Check OPENAI_BASE_URL and OPENAI_MODEL.")
    choice = reply.choices[0]
    if choice.finish_reason == "length" or not choice.message.content:
        raise RuntimeError(f"The reply was cut off or empty (finish_reason: {choice.finish_reason}).")
    history.extend([question, {"role": "assistant", "content": choice.message.content}])
    return choice.message.content


# client, model = make_client()
# history = [{"role": "system", "content": "Answer briefly."}]
# print(say(client, model, history, "What is a barometer?"))

# %% [markdown]
# ## Pitfalls
#
# | Symptom | Cause | Fix |
# |---|---|---|
# | `ModuleNotFoundError` for a package you installed | The kernel is another Python | Change the kernel, or use `hermes-course start` |
# | `NameError` for something defined above | The kernel restarted, or you skipped a cell | Run > Run All Above Selected Cell |
# | "This request is not among the recordings" | You changed a question and have no live model | `hermes-course model` |
# | You set a key and still get recordings | `OPENAI_MODEL` is not set | Set it in `.env` |
# | Editing `.env` changes nothing | An environment variable wins, or your client is the old one | Unset the variable; call `connect()` again |
# | `AuthenticationError` | The key is miscopied, or is for another service | Match the key to `OPENAI_BASE_URL` |
# | `APIConnectionError` | Wrong address, or the server is not running | Check the address; start the server |
# | The answer stops in mid-sentence | It reached `max_tokens` | Check `finish_reason`; raise the limit |
# | The model forgets what you said | You sent only the latest message | Send the whole history |
# | The tool ran, but there is no answer | No step was left to write it | Allow one more step than rounds of calls |
#
# ## Check yourself
#
# Answer each before you open it.
#
# <details><summary>Who runs <code>get_weather</code>: the model, its server, or your program?</summary>
#
# Your program. The model only writes a call.
#
# </details>
# <details><summary>Why does the tenth turn of a chat cost more than the first?</summary>
#
# The model remembers nothing, so the tenth request carries the nine turns before it.
#
# </details>
# <details><summary>A request fails with 401. Could the cause be that the server is not running?</summary>
#
# No. A status means that a server answered. Check the key, and that it belongs to that server.
#
# </details>
# <details><summary>A run stopped with <code>max_steps</code>. Is it safe to assume that nothing happened?</summary>
#
# No. Its tools may have run. The trace shows which.
#
# </details>
# <details><summary>You pushed <code>.env</code> to GitHub and deleted it a minute later. What now?</summary>
#
# Revoke the key and make a new one. The old one is still in the history, and may already have been copied.
#
# </details>
#
# ## Going further
#
# **Ask your own question.** This cell needs a live model, and says so if you have none. Try a city that the sample
# data lacks, or a question that has nothing to do with weather, and read the trace.

# %% tags=["live"]
from IPython.display import display

from hermes_course import live

if live():
    display(Agent(*connect(), tools=[get_weather]).run("Should I take a coat in Oslo?"))

# %% [markdown]
# **Keep settings in a file you can commit.** Copy `hermes.example.yaml` in the course folder to `hermes.yaml`. It holds
# the model and the agent's defaults, and refers to the key as `${DEEPSEEK_API_KEY}` without containing it.
#
# **Run a real Hermes model.** `hermes-course model --help` shows how to use any model in the GGUF file format.
# Recordings are switched off while you do, so that one trace never mixes two models.
#
# Next: [Day 2](day02_weather_agent.ipynb), where you write today's loop yourself.
