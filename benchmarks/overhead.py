"""Time per step against a loopback server that answers at once, and import time. Needs requirements.txt."""

import json
import multiprocessing
import statistics
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import openai


def double(n: int) -> int:
    """Double a number."""
    return 2 * n


class Instant(BaseHTTPRequestHandler):
    """Calls `double` until the run has as many steps as the question says."""

    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
        step = len(messages) // 2 + 1
        call = {"id": f"c{step}", "type": "function", "function": {"name": "double", "arguments": f'{{"n": {step}}}'}}
        last = step == int(messages[0]["content"])
        message = {"role": "assistant", "content": "done"} if last else {"role": "assistant", "tool_calls": [call]}
        choice = {"index": 0, "message": message, "finish_reason": "stop" if last else "tool_calls"}
        reply = {"id": f"r{step}", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
        body = json.dumps(reply | {"usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def serve(ports):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Instant)
    ports.put(server.server_port)
    server.serve_forever()


def contestants(endpoint):
    import pydantic_ai
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    from hermes_course import Agent, tool

    client, schemas = openai.OpenAI(**endpoint), [tool(double).schema]

    def bare(question):
        messages = [{"role": "user", "content": question}]
        while True:
            message = client.chat.completions.create(model="m", messages=messages, tools=schemas).choices[0].message
            if not message.tool_calls:
                return message.content
            messages.append(message.model_dump(exclude_unset=True))
            for call in message.tool_calls:
                result = double(**json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": str(result)})

    ours = Agent(client, "m", [double], max_steps=200)
    theirs = pydantic_ai.Agent(OpenAIChatModel("m", provider=OpenAIProvider(**endpoint)), tools=[double])
    limits = pydantic_ai.UsageLimits(request_limit=200)
    graph = create_agent(ChatOpenAI(model="m", **endpoint), [double])
    return {
        "bare SDK": bare,
        "hermes-course": lambda question: ours.run(question).answer,
        "pydantic-ai": lambda question: theirs.run_sync(question, usage_limits=limits).output,
        "LangChain": lambda q: graph.invoke({"messages": [("user", q)]}, {"recursion_limit": 999})["messages"][-1].text,
    }


def import_ms(statement):
    code = f"import time; start = time.perf_counter(); {statement}; print(time.perf_counter() - start)"
    return 1000 * min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(3))


if __name__ == "__main__":
    ports = multiprocessing.Queue()
    multiprocessing.Process(target=serve, args=(ports,), daemon=True).start()
    runners = contestants({"base_url": f"http://127.0.0.1:{ports.get()}/v1", "api_key": "none"})
    for steps, rounds in ((3, 40), (100, 3)):
        times = {name: [] for name in runners}
        for _ in range(rounds):  # in turn, so that a slow moment hits everyone
            for name, run in runners.items():
                start = time.perf_counter()
                assert run(str(steps)) == "done"
                times[name].append((time.perf_counter() - start) * 1000 / steps)
        medians = {name: statistics.median(each) for name, each in times.items()}
        for name, ms in medians.items():
            print(f"{steps:>3} steps  {name:<14}{ms:6.2f} ms a step  {ms / medians['bare SDK']:.2f} x bare")
    for statement in (
        "import hermes_course",
        "from hermes_course import Agent, tool",
        "from hermes_course import Agent, connect, tool",
        "import pydantic_ai",
        "import pydantic_ai.models.openai",
        "import langchain.agents",
        "import langchain.agents, langchain_openai",
    ):
        print(f"{import_ms(statement):6.0f} ms  {statement}")
