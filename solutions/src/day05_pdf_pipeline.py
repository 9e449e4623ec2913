# %% [markdown]
# # Day 5: A PDF pipeline
#
# "Add the revenue figures on the first three pages." No single tool can do that. Today you build three, chain them,
# and get a sum that is exact and says which page each figure came from. Allow about 90 minutes.
#
# ```mermaid
# flowchart LR
#     R[read_pdf] -- handle --> S[summarize_text] -- cited lines --> M([model]) -- expression --> C[calculator]
#     C -- value --> A[answer]
# ```
#
# This is a **tool graph**: each arrow says whose result feeds whom. Today's graph is a straight line, a **pipeline**.
# The model appears once, to choose the figures. Everything else is code that you can test.

# %%
from pathlib import Path

from hermes_course import connect
from hermes_course.course import check

client, model = connect()
course_client, course_model = connect(source="course")  # for the failures, which a stronger model would hide

REPORTS = Path("../data/reports")
QUESTION = "Add the revenue figures on the first three pages."

# %% [markdown]
# ## Step 1: read
#
# Open [the report](../data/reports/annual_report.pdf), about an invented bicycle maker, and work out the answer
# yourself. Then see what a program gets from the same file.

# %%
from pypdf import PdfReader

reader = PdfReader(REPORTS / "annual_report.pdf")
pages = {number: reader.pages[number - 1].extract_text() for number in [1, 2, 3]}
print(pages[1])

# %% [markdown]
# The table is gone. A PDF stores letters and where to draw them, so a row comes back as a line of words. Three of
# these lines mention revenue, and you want one. Note the `number - 1` too: people count pages from 1, and pypdf from 0.
#
# ### Pass a handle, not the text
#
# Suppose `read_pdf` returned this text. To pass it to the next tool, the model would have to read all of it, then
# write all of it out again as an argument, without changing a digit. So leave the text where it is and return a
# **handle**: a short name that the next tool can look up.

# %%
handle = "annual_report.pdf#1-3"
documents = {handle: pages}

print("text:  ", sum(map(len, pages.values())), "characters")
print("handle:", len(handle), "characters, however long the report is")

# %% [markdown]
# ### Keep the model inside one folder
#
# Once reading is a tool, the model chooses the file name, and anyone who can talk to the model can suggest one. This
# function looks as if it reads only from the reports folder. What does the call return?


# %% tags=["unsafe"]
# Unsafe: the name can lead out of the folder.
def peek(name):
    return (REPORTS / name).read_text(encoding="utf-8")[:70]


peek("../weather.json")

# %% [markdown]
# That file is harmless. `../../.env` holds your key. The fix is an **allow-list**: find out where the name really
# leads, and go on only if that place is inside a folder you chose.
#
# ### Exercise 5.1: Stay inside the folder
#
# *Easy, 8 minutes, about 4 lines.*
#
# Write `inside(folder, name)`, where `folder` is a `Path`. Return the path of the file if it is in the folder or a
# subfolder, and raise `PermissionError` if not. Think of `..`, absolute paths, symbolic links, and a neighbouring
# folder called `reports-private`.
#
# <details><summary>Hint</summary>
#
# `path.resolve()` follows `..` and links. Resolve the folder too, then use `path.is_relative_to(...)`.
#
# </details>


# %% tags=["exercise"]
def inside(folder, name):
    # solution
    path = (folder / name).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise PermissionError("That path is outside the allowed folder.")
    return path
    # end solution


# %%
check("5.1", inside)

# %% [markdown]
# ## Step 2: summarise
#
# A real report does not fit in a small model's context, so something must go. The quickest way is to keep the start.
# Which of the three revenue figures survive a cut at 1,000 characters?

# %%
start = "\n".join(pages.values())[:1000]
{figure: figure in start for figure in ["18,426.5", "12,973.2", "7,308.9"]}

# %% [markdown]
# One, and nothing in the text says that two are missing. A model would add up what it was given.
#
# Choose by **focus** instead: search every page, keep the lines about the subject, put the page number on each, and
# say how much you left out. This summary only selects, so it cannot miscopy a figure as a rewritten one can.


# %%
def summarize(handle, focus):
    lines = [(number, line) for number, text in documents[handle].items() for line in text.splitlines()]
    kept = [f"[page {number}] {line}" for number, line in lines if focus.lower() in line.lower()]
    return "\n".join([*kept, f"Left out {len(lines) - len(kept)} other lines."])


summary = summarize(handle, "revenue")
print(summary)

# %% [markdown]
# All three figures are there, among lines that only look like them. Keep those in mind.
#
# ### Exercise 5.2: A summary that has to fit
#
# *Medium, 12 minutes, about 6 lines.*
#
# On a long report even the matching lines are too many. Write `best_lines(pages, focus, limit)`, where `pages` maps
# page numbers to text. Of the lines that contain `focus`, in any case, keep at most `limit`. Lines that *start* with
# the focus get a place first. Return a list of `(page number, line)` in any order, and the number of matching lines
# that had no room.
#
# <details><summary>Hint</summary>
#
# Collect the matches from every page before you cut. `False` sorts before `True`, so a sort key of
# `not line.lower().startswith(...)` puts the best lines first.
#
# </details>


# %% tags=["exercise"]
def best_lines(pages, focus, limit):
    # solution
    focus = focus.lower()
    lines = [(number, line) for number, text in pages.items() for line in text.splitlines()]
    matches = [(number, line) for number, line in lines if focus in line.lower()]
    matches.sort(key=lambda match: not match[1].lower().startswith(focus))
    return matches[:limit], len(matches[limit:])
    # end solution


# %%
check("5.2", best_lines)

# %% [markdown]
# ## Step 3: calculate
#
# Python has a calculator built in. Predict what it makes of each of these.

# %% tags=["unsafe"]
# Unsafe: eval runs any code it is given.
for expression in ["0.1 + 0.2", "54,437 + 50,363", "__import__('math').pi"]:
    print(expression, "->", eval(expression))

# %% [markdown]
# The first is inexact, because floats are binary. The second is a tuple, because of the commas. The third imported a
# module, and could as easily have deleted a folder. The expression comes from a model that has just read a
# stranger's PDF, so it must never be run as code.
#
# You can have Python's parser without running anything. `ast.parse` turns text into a tree.

# %%
import ast

print(ast.dump(ast.parse("0.1 + 2 * 3", mode="eval").body, indent=2))

# %% [markdown]
# Walk the tree, work out the kinds of node you know, and refuse all others. `Fraction` keeps the arithmetic exact, as
# long as you make it from the number as it was written and not from the float.

# %%
import operator
from fractions import Fraction

OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}


def value_of(node, text):
    if isinstance(node, ast.Constant):
        return Fraction(ast.get_source_segment(text, node))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return -value_of(node.operand, text)
    if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
        return OPERATORS[type(node.op)](value_of(node.left, text), value_of(node.right, text))
    raise ValueError("Use only numbers and + - * / ( ).")


# %% [markdown]
# Reports write 54,437, so remove a comma when exactly three digits follow it. Leave any other comma to be refused:
# `1,5` is one and a half in much of Europe, and a wrong guess is worse than an error.

# %%
import re


def calculate(expression):
    text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", expression.strip())
    try:
        return value_of(ast.parse(text, mode="eval").body, text)
    except (SyntaxError, ValueError, ZeroDivisionError):
        return "error: that is not arithmetic I can do"


# %%
for expression in ["0.1 + 0.2", "54,437 + 50,363", "100 / 3 * 3", "__import__('math').pi", "1,5 + 2", "9**9**9"]:
    print(expression, "->", calculate(expression))

# %% [markdown]
# `**` is missing on purpose. `9**9**9` has about 370 million digits, so powers need a size limit before you allow them.
#
# ## Chain them
#
# First, do you need the calculator at all? Give the model the summary and let it answer.


# %%
def ask(prompt):
    messages = [{"role": "user", "content": prompt}]
    reply = course_client.chat.completions.create(model=course_model, messages=messages, max_tokens=200)
    return reply.choices[0].message.content or ""


answer = ask(f"{summary}\n\n{QUESTION} Answer in one sentence.")
print(answer)

# %% [markdown]
# Check the sum by hand. The course model picks the right three figures and gets 38,608.6, which is 100 too low. It
# predicts digits that look right, and nothing in the sentence warns you. Code can catch this: **every figure in an
# answer must come from a tool result**, and that total came from none.
#
# ### Exercise 5.3: Trace every figure
#
# *Medium, 12 minutes, about 6 lines.*
#
# Write `untraced(answer, sources)`: the numbers in the text `answer` that are in none of the texts in `sources`, as a
# list of strings, written as in the answer. Compare values, so `1,200.50` is the same as `1200.5`, and `426.5` is not
# found in `18,426.5`. Ignore signs.
#
# <details><summary>Hint</summary>
#
# `re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)` finds the numbers. `Fraction` turns one into a value once its commas
# are gone.
#
# </details>


# %% tags=["exercise"]
def untraced(answer, sources):
    # solution
    def numbers(text):
        return {found: Fraction(found.replace(",", "")) for found in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)}

    known = {value for source in sources for value in numbers(source).values()}
    return [found for found, value in numbers(answer).items() if value not in known]
    # end solution


# %%
check("5.3", untraced)

# %% [markdown]
# The package has the same check. Run it on that answer.

# %%
from hermes_course.figures import unsupported

unsupported(answer, [summary])

# %% [markdown]
# So give the model a smaller job. It writes the expression, and your code checks the figures and does the sum.


# %%
def add_up(instruction):
    reply = ask(f"{summary}\n\n{QUESTION} {instruction}")
    found = re.search(r"\d[\d,.]*(?: [-+*/] [\d,.]*\d)+", reply)  # the first sum in the reply, without its result
    if not found or unsupported(found[0], [summary]):
        return f"refused: {reply}"
    value = calculate(found[0])
    return value if isinstance(value, str) else f"{found[0]} = {float(value)}"


add_up("Reply with only the sum to work out, such as 12.5 + 30.1 + 7.2")

# %% [markdown]
# The course model copied the example. The calculator would have returned an exact 49.8, so exact arithmetic is not
# enough: you have to check what goes into it. Go back to the instruction that made it choose well, and take only the
# expression from its reply.

# %%
add_up("Answer in one sentence.")

# %% [markdown]
# The same reply as before now gives the right total, 38,708.6. The model chose the figures, and code did the rest.
#
# ## The free loop, beside the pipeline
#
# `hermes_course` has the three steps as tools. So far you fixed their order yourself. Hand them to the loop from Day 2
# and the model decides it. Will it reach the calculator?

# %%
from hermes_course import Agent
from hermes_course.toolbox.calculator import calculator
from hermes_course.toolbox.pipeline import PdfPipeline, read_pdf, summarize_text

agent = Agent(course_client, course_model, tools=[read_pdf, summarize_text, calculator], max_steps=4)
free = agent.run(f"{QUESTION} The file is annual_report.pdf.")
free

# %% [markdown]
# The course model starts well: it opens the right pages and copies the handle. Now look at the first result of
# `summarize_text`. The three figures are in it, so the tools did their job. The model then asks for the same summary
# again and again, until the agent stops it with `repeated_call`. What failed is the choice of the next step, and you
# knew the next step all along.
#
# `PdfPipeline` is an `Agent` whose loop is the diagram at the top. It has the same tools and gives the same kind of
# trace.

# %%
pipeline = PdfPipeline(client, model, REPORTS / "annual_report.pdf")
trace = pipeline.run(QUESTION)
print(trace.answer)

# %% [markdown]
# Look for 38708.6, its pages and its units. Code wrote that answer from the calculator's result, so the
# model had no chance to miscopy it. Open the model step in the inspector and read its request: one instruction, two
# worked examples on other subjects, and a summary in which each figure has its column's name.

# %%
from hermes_course.views import Inspector

Inspector(trace)

# %%
for name, run in [("free loop", free), ("pipeline", trace)]:
    requests = sum(step.kind == "model" for step in run.steps)
    print(f"{name:<10} requests: {requests}   tokens: {run.tokens:>5}   stop reason: {run.stop_reason}")

# %% [markdown]
# A pipeline is cheaper and does the same thing every time, but it can do only that thing. Use one when you can draw
# the graph before you see the question. Use the free loop when the next step depends on the last result.
#
# ### When the model invents a figure
#
# These replies are **scripted**. The first swaps two digits, and the second is right.

# %%
from hermes_course import scripted

replies = scripted("18,462.5 + 12,973.2 + 7,308.9", "18,426.5 + 12,973.2 + 7,308.9")
for step in PdfPipeline(*replies, REPORTS / "annual_report.pdf").run(QUESTION).steps[2:]:
    print(step)

# %% [markdown]
# The bad figure never reached the calculator. The check has a limit, though: it proves that a figure is in the
# summary, not that it is the one you asked for. That is why the answer cites pages.
#
# ### Exercise 5.4: A pipeline of your own
#
# *Hard, 15 minutes, about 12 lines.*
#
# Write `solve(excerpts, ask, calculate)`. `ask(prompt)` returns the model's expression, and `calculate(expression)`
# returns its value or raises `ValueError`. Put the excerpts in your prompt. Calculate an expression only if the
# excerpts hold all its figures. If they do not, or if `calculate` raises, ask again with a prompt that names the bad
# figure or gives the error. Return the value, or `None` after three requests. The check uses scripted replies.
#
# <details><summary>Hint</summary>
#
# Loop over `range(3)` and keep a `feedback` string that starts empty. `unsupported(expression, [excerpts])` lists the
# bad figures. Check against the excerpts and not the prompt, because your feedback puts the bad figure in the prompt.
#
# </details>


# %% tags=["exercise"]
def solve(excerpts, ask, calculate):
    # solution
    feedback = ""
    for _ in range(3):
        expression = ask(f"{excerpts}\n\nWrite the sum of these figures as an expression. {feedback}")
        if bad := unsupported(expression, [excerpts]):
            feedback = f"The excerpts do not hold {', '.join(bad)}."
            continue
        try:
            return calculate(expression)
        except ValueError as error:
            feedback = str(error)
    return None
    # end solution


# %%
check("5.4", solve)

# %% [markdown]
# ## What the package adds
#
# Its calculator reads numbers as reports write them, says when it has rounded, and refuses what could mean two things.

# %%
for expression in [
    "$5,926.5 + $6,009.1",
    "1.2亿 + 3500万",
    "（120+80）×15%",
    "2 / 3",
    "100 + 10%",
    "$5 + €5",
    "9**9**9",
]:
    result = calculator.run({"expression": expression})
    print(expression, "->", result.error["message"] if result.error else result.value)

# %% [markdown]
# Its reader gives each failure its own type, so that a model or your code can tell a wrong name from a locked file.
# It reads only from `data/reports`. `pdf_tools("another/folder")` makes the tools for a folder you choose.

# %%
for path in ["anual_report.pdf", "locked.pdf", "make_reports.py", "../weather.json"]:
    error = read_pdf.run({"path": path}).error
    print(f"{error['type']:<12} {error['message']}")

# %% [markdown]
# In your own code, `read_pages` takes any path, and a password. While an agent is running it too keeps to
# `data/reports`, because by then the path may be the model's.

# %%
from hermes_course.toolbox.pdf import read_pages

print(read_pages(REPORTS / "locked.pdf", password="hermes")[0].text)

# %% [markdown]
# ### A Chinese report
#
# Chinese has no spaces between words, so the summary matches pairs of characters. The question asks for the sum of
# this period's revenue and last year's. The report also lists 营业成本 (costs) and 营业外收入 (other income).

# %%
chinese = PdfPipeline(client, model, REPORTS / "quarterly_zh.pdf").run("把本报告期和上年同期的营业收入相加是多少？")
chinese

# %% [markdown]
# The right total is 15,857,790.75 yuan. The course model writes a result of its own after the expression. It is right
# this time, and the pipeline drops it anyway, since only the calculator can tell you that.
#
# ### Your own PDF
#
# Drag a PDF into JupyterLab's file list, then put its path and a question here. Use the document's own words: a
# search for "revenue" does not find "net sales". If you have set an endpoint, the summary is sent to it.

# %% tags=["live"]
from hermes_course import live

MY_PDF = REPORTS / "annual_report.pdf"
MY_QUESTION = "Add cash and inventory for 2025."

if live():
    print(PdfPipeline(client, model, MY_PDF).run(MY_QUESTION))

# %% [markdown]
# If the answer is wrong, read the summary first. Without the right figures there, change the question or name the
# pages. With them there, the model chose badly.
#
# ## Take it with you
#
# The whole pipeline, on `openai` and `pypdf[crypto]` alone. It stops at a page that needs OCR. Its summary has no
# column names, so in a table with several columns say which one you mean: "the first figure in each row".

# %% tags=["takeaway"]
import ast
import operator
import re
from decimal import Context, Inexact
from fractions import Fraction
from pathlib import Path

from pypdf import PdfReader
from pypdf.errors import PyPdfError

NUMBER = r"(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("×÷−", "*/-", "$")
OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}


def read_pdf(folder, name, numbers, password=""):
    path = (Path(folder) / name).resolve()
    if not path.is_relative_to(Path(folder).resolve()):
        raise ValueError("That path is outside the allowed folder.")
    if not path.is_file():
        raise ValueError(f"There is no file called {name}.")
    try:
        reader = PdfReader(path)
        if reader.is_encrypted and not reader.decrypt(password):
            raise ValueError(f"{name} is locked. Give its password.")
        if not numbers or not all(1 <= number <= len(reader.pages) for number in numbers):
            raise ValueError(f"Choose pages from 1 to {len(reader.pages)}.")
        pages = {number: reader.pages[number - 1].extract_text() for number in numbers}
    except PyPdfError:
        raise ValueError(f"{name} is damaged, or is not a PDF.") from None
    for number, text in pages.items():
        if not text.strip() or re.search(r"(/\d+ ?){8}|[\x00-\x08\ufffd]{3}", text):
            raise ValueError(f"Page {number} is blank, scanned or garbled. Leave it out, or run OCR on it.")
    return pages


def summarize(pages, focus, limit=10):
    focus = focus.lower()
    lines = [(number, line.strip()) for number, text in pages.items() for line in text.splitlines()]
    matches = [(number, line) for number, line in lines if focus in line.lower() and len(line) < 500]
    best = [(number, line) for number, line in matches if line.lower().startswith(focus)] or matches
    kept = best[:limit]
    return kept, f"Searched pages {list(pages)} and left out {len(matches) - len(kept)} lines that mention {focus}."


def value_of(node, text):
    match node:
        case ast.Constant():
            return Fraction(ast.get_source_segment(text, node))
        case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
            return value_of(node.operand, text) * (-1 if isinstance(node.op, ast.USub) else 1)
        case ast.BinOp() if type(node.op) in OPERATORS:
            return OPERATORS[type(node.op)](value_of(node.left, text), value_of(node.right, text))
        case ast.BinOp(op=ast.Pow(), right=ast.Constant(value=int(power))) if power <= 100:
            if len(str(base := value_of(node.left, text))) <= 20:
                return base**power
    raise ValueError


def calculate(expression):
    text = re.sub(NUMBER, lambda match: match[0].replace(",", ""), expression.translate(PLAIN).strip())
    text = re.sub(
        r"(?<!\*)\* *([\d.]+)%(?= *(?:[-+*/)]|$))", r"*(\1/100)", text
    )  # only as a factor: 100+10% is unclear
    text = re.sub(r"([\d.]+)([万亿])", lambda match: f"({match[1]}*{10**4 if match[2] == '万' else 10**8})", text)
    try:
        if not re.fullmatch(r"[0-9. ()+*/-]{1,300}", text):
            raise ValueError
        value, context = value_of(ast.parse(text, mode="eval").body, text), Context(prec=50)
    except (SyntaxError, ValueError, ZeroDivisionError):
        raise ValueError("Write a short expression of numbers and + - * / ( ), and do not divide by zero.") from None
    return f"{context.divide(value.numerator, value.denominator):f}" + " (rounded)" * context.flags[Inexact]


def figures(text):
    return {Fraction(found.replace(",", "")): found for found in re.findall(NUMBER, text)}


def answer_from_pdf(client, model, pages, focus, question, tries=3):
    kept, left_out = summarize(pages, focus)
    if not kept:
        raise ValueError(f"No line mentions {focus}.")
    page_of = {value: number for number, line in kept for value in figures(line)}
    lines = "\n".join(line for _, line in kept)
    messages = [
        {"role": "system", "content": "Write one arithmetic expression that answers the question. Do not work it out."},
        {"role": "user", "content": "Rent 640 3%\nRent 75 1%\nRent 215 9%\n\nAdd the rents."},
        {"role": "assistant", "content": "640 + 75 + 215"},  # an example as an earlier turn is copied less often
        {"role": "user", "content": f"{lines}\n\n{question}"},
    ]
    for _ in range(tries):
        choice = client.chat.completions.create(model=model, messages=messages).choices[0]
        # Drop the words before the sum, and the result after it.
        expression = re.sub(r"^[^\d(-]*", "", (choice.message.content or "").partition("=")[0]).strip("`. \n")
        try:
            if choice.finish_reason == "length":
                raise ValueError("That was cut off. Write only the expression.")
            if bad := [found for value, found in figures(expression).items() if value not in page_of]:
                raise ValueError(f"The lines do not hold {', '.join(bad)}.")
            cited = ", ".join(f"{found} (page {page_of[value]})" for value, found in figures(expression).items())
            return f"{expression} = {calculate(expression)}\nFigures: {cited}. {left_out}"
        except ValueError as error:
            messages += [{"role": "assistant", "content": expression or "?"}, {"role": "user", "content": str(error)}]
    raise ValueError(f"The model wrote no usable expression in {tries} tries.")


# import os, openai
# client = openai.OpenAI(base_url=os.environ["OPENAI_BASE_URL"], api_key=os.environ["OPENAI_API_KEY"], timeout=120)
# pages = read_pdf("reports", "annual_report.pdf", [1, 2, 3])
# print(answer_from_pdf(client, os.environ["OPENAI_MODEL"], pages, "revenue", "Add the revenue figures."))

# %% [markdown]
# ## Pitfalls
#
# | Symptom | Cause | Fix |
# |---|---|---|
# | The total is too small, and nothing failed | The text was cut to fit, or only some pages were read | Select by focus, and say what was left out |
# | A figure in the answer is nowhere in the report | The model did the sum, or miscopied | Trace each figure, and write the answer in code |
# | Real figures, wrong total | A look-alike row, or the wrong column | Show fewer rows, with their column names |
# | `0.30000000000000004` | Floats | `Fraction` or `Decimal`, made from the text |
# | The calculator returns a tuple, hangs or runs code | `eval` | Parse, allow a few kinds of node, and limit sizes |
# | The model repeats a step and never finishes | It has to choose the order | Fix the order in code |
# | A page's text is empty, or looks like `/0 /1 /2` | A scan, or a font with no map to characters | Detect it and use OCR (Day 6) |
# | The tool reads a file outside its folder | `..`, an absolute path or a link | Resolve the path, then check it |
#
# ## Check yourself
#
# <details><summary>Why does <code>read_pdf</code> return a handle?</summary>
#
# Otherwise the model must read the whole text and write it out again for the next tool. That is slow, may not fit, and
# can change digits.
#
# </details>
# <details><summary>Every figure in an answer is traced to the report. Is the answer right?</summary>
#
# Not always. The figures may come from the wrong row or column, or one may be missing. Check the cited pages.
#
# </details>
# <details><summary>Why not just refuse file names that contain <code>..</code>?</summary>
#
# An absolute path or a symbolic link leaves the folder without one.
#
# </details>
# <details><summary>When would you choose the free loop over a pipeline?</summary>
#
# When you cannot know the steps in advance, and your model is strong enough to choose them.
#
# </details>
#
# ## Going further
#
# **Find where it breaks.** These questions need a choice of rows, a choice of columns, a sign, and figures from
# sentences. For each miss, decide from the trace whether the summary or the model was at fault.

# %%
questions = {
    "Add the revenue figures for the road and cargo divisions.": "25735.4",
    "Add cash and inventory for 2024.": "11291.9",
    "Add the currency gains and losses for Q1 and Q4.": "8.9",
    "How many people were employed in all?": "333",
    "By how much did bank loans fall from 2024 to 2025?": "750",
}
on_course_model = PdfPipeline(course_client, course_model, REPORTS / "annual_report.pdf")
traces = [on_course_model.run(question) for question in questions]
for run, expected in zip(traces, questions.values(), strict=True):
    got = run.answer.splitlines()[0]
    print("right" if got.endswith(f"= {expected}") else "WRONG", "|", run.question, "|", got)

# %% [markdown]
# The course model gets three of the five. For cash and inventory it adds the two years of one row. For the loans it
# subtracts the wrong way round. Both times the summary held the right figures and every figure was traced, so only
# reading the expression reveals the mistake. Try the same questions with `client` and `model` on a stronger model.
#
# **A page with no text.** [This scan](../data/reports/scan.pdf) has a revenue figure that you can read. pypdf finds
# nothing, and raises no error either.

# %%
PdfReader(REPORTS / "scan.pdf").pages[0].extract_text()

# %% [markdown]
# `read_pages` notices, and sends such a page to OCR, which reads text from a picture. OCR is a large optional install;
# without it you get an error that gives the command.
#
# Next: [Day 6](day06_retry_fallback.ipynb), where tools fail and OCR becomes a fallback.
