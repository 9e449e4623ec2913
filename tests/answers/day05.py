# %% 5.1 right: looks among the parents
def inside(folder, name):
    if folder.resolve() not in (folder / name).resolve().parents:
        raise PermissionError(name)
    return folder / name


# %% 5.1 wrong: compares text
def inside(folder, name):
    path = (folder / name).resolve()
    if not str(path).startswith(str(folder.resolve())):
        raise PermissionError(name)
    return path


# %% 5.1 wrong: only looks for dots
def inside(folder, name):
    if "../" in name:
        raise PermissionError(name)
    return folder / name


# %% 5.2 right: two lists
def best_lines(pages, focus, limit):
    first, rest = [], []
    for number, text in reversed(pages.items()):
        for line in text.split("\n"):
            if (place := line.upper().find(focus.upper())) >= 0:
                (rest if place else first).append([number, line])
    return (first + rest)[:limit], max(0, len(first + rest) - limit)


# %% 5.2 wrong: keeps the earliest
def best_lines(pages, focus, limit):
    found = [(n, line) for n, text in pages.items() for line in text.splitlines() if focus.lower() in line.lower()]
    return found[:limit], len(found[limit:])


# %% 5.3 right: floats are enough to compare
def untraced(answer, sources):
    pattern = r"\d[\d,]*\d(?:\.\d+)?|\d(?:\.\d+)?"
    known = [float(n.replace(",", "")) for n in re.findall(pattern, " ".join(sources))]
    return [n for n in re.findall(pattern, answer) if float(n.replace(",", "")) not in known]


# %% 5.3 wrong: searches the text
def untraced(answer, sources):
    return [n for n in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", answer) if n not in " ".join(sources)]


# %% 5.4 right: a prompt that grows
def solve(excerpts, ask, calculate):
    prompt = excerpts
    for _ in range(3):
        reply = ask(prompt)
        try:
            if unsupported(reply, [excerpts]):
                raise ValueError(f"Check the figures in {reply}")
            return calculate(reply)
        except ValueError as error:
            prompt += f"\n{error}"


# %% 5.4 wrong: checks against its own feedback
def solve(excerpts, ask, calculate):
    prompt = excerpts
    for _ in range(3):
        reply = ask(prompt)
        try:
            if unsupported(reply, [prompt]):
                raise ValueError(f"Check the figures in {reply}")
            return calculate(reply)
        except ValueError as error:
            prompt += f"\n{error}"


# %% 5.4 wrong: trusts the model
def solve(excerpts, ask, calculate):
    return calculate(ask(excerpts))


# %% takeaway
import tempfile

from reportlab.pdfgen.canvas import Canvas


def refusal(work, *arguments):
    try:
        got = work(*arguments)
    except ValueError as error:
        return str(error)
    raise AssertionError(f"{arguments} gave {got}")


values = {
    "0.1+0.2": "0.3",
    "53,437+1,000": "54437",
    "１２＋３×4": "24",
    "200*15%": "30",
    " +$5+$6": "11",
    "2**10": "1024",
}
for expression, value in (values | {"1.2亿+3000万": "150000000", "100/3*3": "100"}).items():
    assert calculate(expression) == value, expression
assert calculate("1/3").endswith("(rounded)")
for expression in ["", "1/0", "1,5+2", "100+10%", "2j*2j", "100 # +200", "9**9**9", "(9**99)**99", "1+" * 1500 + "1"]:
    refusal(calculate, expression)

with tempfile.TemporaryDirectory() as folder:
    canvas = Canvas(f"{folder}/a.pdf")
    for line in ["Revenue 1,200.5", "Deferred revenue 7", "Revenue 300", "", "/0 /1/2/3/4/5/6/7/8"]:
        canvas.drawString(50, 700, line)
        canvas.showPage()
    canvas.save()
    Path(folder, "b.pdf").write_text("hello", encoding="utf-8")
    pages = read_pdf(folder, "a.pdf", [1, 2, 3])
    assert "outside" in refusal(read_pdf, folder, "../a.pdf", [1])
    assert "no file" in refusal(read_pdf, folder, "c.pdf", [1])
    assert "not a PDF" in refusal(read_pdf, folder, "b.pdf", [1])
    assert "1 to 5" in refusal(read_pdf, folder, "a.pdf", [-1])
    assert "OCR" in refusal(read_pdf, folder, "a.pdf", [4]) and "OCR" in refusal(read_pdf, folder, "a.pdf", [5])

cut = {"choices": [{"index": 0, "message": {"role": "assistant", "content": "1,200.5"}, "finish_reason": "length"}]}
client = fake_client(cut, "1,200.5 + 30", "The sum is 1,200.5 + 300 = 9")
answer = answer_from_pdf(client, "m", pages, "revenue", "Add the revenue.")
assert "= 1500.5" in answer and "300 (page 3)" in answer and "left out 1" in answer
client = fake_client("5 + 5")
assert "3 tries" in refusal(answer_from_pdf, client, "m", pages, "revenue", "Add.") and len(client.requests) == 3
