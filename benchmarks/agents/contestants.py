"""The agents under test. Each gets the same server, tools, request limit and token limit."""

import functools
import json
import re
from importlib.metadata import version

import openai

import hermes_course
from hermes_course import ToolError, Trace

REQUESTS = 8
OPTIONS = {"temperature": 0, "max_tokens": 200}


class Outsider:
    """Gives someone else's agent the face of ours, so that one scorer judges both."""

    package = "openai"

    def __init__(self, client, model, tools):
        self.client, self.model, self.tools = client, model, {tool.name: tool for tool in tools}
        self.endpoint = {"base_url": str(client.base_url), "api_key": client.api_key}

    def definition(self):
        schemas = [tool.schema for tool in self.tools.values()]
        return [type(self).__name__, version(self.package), self.model, schemas, REQUESTS, OPTIONS]

    def functions(self, error_type):
        """The plain functions, logging to the trace and failing with the framework's own exception."""

        def logged(function):
            @functools.wraps(function)
            def call(**arguments):
                step = {"name": function.__name__, "parsed_call": {"name": function.__name__, "arguments": arguments}}
                try:
                    value = function(**arguments)
                except ToolError as error:
                    self.trace.add("tool", tool_result=error.message, error={"message": error.message}, **step)
                    raise error_type(error.message) from None
                self.trace.add("tool", tool_result=json.dumps(value, ensure_ascii=False), **step)
                return value

            return call

        return [logged(tool.function) for tool in self.tools.values()]

    def count(self, response):
        usage = response.json().get("usage", {})
        self.trace.add("model", **{key: usage.get(key) for key in ("prompt_tokens", "completion_tokens")})

    def http_client(self):
        hooks = {"response": [lambda response: (response.read(), self.count(response))]}
        return openai.DefaultHttpx2Client(event_hooks=hooks, trust_env=False)

    def run(self, question, context=None):
        self.trace = trace = Trace(question=question)
        try:
            trace.answer, trace.stop_reason = self.answer(question), "answered"
        except Exception as error:
            trace.answer, trace.stop_reason = str(error)[:300], type(error).__name__
        trace.add("plan", name="finished")  # marks the time at which the run ended
        return trace


class Tutorial(Outsider):
    """The usual short loop: tools in the system prompt, a regex, and no error handling beyond the tool's."""

    def answer(self, question):
        client = openai.OpenAI(**self.endpoint, http_client=self.http_client())
        functions = {function.__name__: function for function in self.functions(ToolError)}
        system = (
            f"You can call the functions in <tools>{json.dumps([t.schema for t in self.tools.values()])}</tools>. "
            'To call one, write <tool_call>{"name": <function-name>, "arguments": <args-dict>}</tool_call>. '
            "Its result will come back in <tool_response> tags."
        )
        messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
        for _ in range(REQUESTS):
            text = (
                client.chat.completions.create(model=self.model, messages=messages, **OPTIONS)
                .choices[0]
                .message.content
            )
            calls = [json.loads(found) for found in re.findall(r"<tool_call>(.*?)</tool_call>", text, re.DOTALL)]
            if not calls:
                return text
            messages.append({"role": "assistant", "content": text})
            for call in calls:
                try:
                    result = functions[call["name"]](**call["arguments"])
                except ToolError as error:
                    result = {"error": error.message}
                messages.append({"role": "user", "content": f"<tool_response>{json.dumps(result)}</tool_response>"})
        raise TimeoutError("request limit")


class PydanticAI(Outsider):
    package = "pydantic-ai-slim"

    def __init__(self, client, model, tools):
        from pydantic_ai import Agent
        from pydantic_ai.exceptions import ToolFailed
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider

        async def count(response):
            await response.aread()
            self.count(response)

        super().__init__(client, model, tools)
        http = openai.DefaultAsyncHttpx2Client(event_hooks={"response": [count]}, trust_env=False)
        provider = OpenAIProvider(openai_client=openai.AsyncOpenAI(**self.endpoint, http_client=http))
        chat = OpenAIChatModel(model, provider=provider)
        self.agent = Agent(chat, tools=self.functions(ToolFailed), model_settings=OPTIONS, retries=REQUESTS)

    def answer(self, question):
        from pydantic_ai import UsageLimits

        return self.agent.run_sync(question, usage_limits=UsageLimits(request_limit=REQUESTS)).output


class LangChain(Outsider):
    package = "langchain"

    def __init__(self, client, model, tools):
        from langchain.agents import create_agent
        from langchain.agents.middleware import ModelCallLimitMiddleware
        from langchain_core.tools import StructuredTool, ToolException
        from langchain_openai import ChatOpenAI

        super().__init__(client, model, tools)
        chat = ChatOpenAI(model=model, **self.endpoint, http_client=self.http_client(), **OPTIONS)
        theirs = [StructuredTool.from_function(f, handle_tool_error=True) for f in self.functions(ToolException)]
        limit = ModelCallLimitMiddleware(run_limit=REQUESTS, exit_behavior="error")
        self.agent = create_agent(chat, theirs, middleware=[limit])

    def answer(self, question):
        return self.agent.invoke({"messages": [{"role": "user", "content": question}]})["messages"][-1].text


def ours(kind, **options):
    return lambda client, model, tools: getattr(hermes_course, kind)(
        client, model, tools, max_steps=REQUESTS, request_options=OPTIONS, **options
    )


CONTESTANTS = {
    "tutorial": Tutorial,
    "pydantic-ai": PydanticAI,
    "langchain": LangChain,
    "agent": ours("Agent"),
    "planner-unconstrained": ours("PlanningAgent", constrained=False),
    "planner": ours("PlanningAgent"),
}
