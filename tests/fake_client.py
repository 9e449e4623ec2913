"""A scripted client that needs nothing from hermes_course. It is pasted after each takeaway cell."""


def fake_client(*replies):
    """Gives the replies in order, then the last for ever. `client.requests` holds what it was sent.

    A reply is text, a list of (name, arguments as a string), an HTTP status, or a whole completion.
    """
    import json

    import httpx2
    import openai

    requests = []

    def answer(request):
        requests.append(json.loads(request.read()))
        reply = replies[min(len(requests), len(replies)) - 1]
        if isinstance(reply, int):
            return httpx2.Response(reply, json={"error": {"message": "scripted failure"}})
        if isinstance(reply, dict):
            return httpx2.Response(200, json=reply)
        message = {"role": "assistant", "content": reply if isinstance(reply, str) else None}
        if isinstance(reply, list):
            message["tool_calls"] = [
                {
                    "id": f"c{len(requests)}_{i}",
                    "type": "function",
                    "function": {"name": name, "arguments": arguments},
                }
                for i, (name, arguments) in enumerate(reply)
            ]
        return httpx2.Response(200, json={"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})

    http = httpx2.Client(transport=httpx2.MockTransport(answer))
    client = openai.OpenAI(base_url="http://scripted/v1", api_key="none", http_client=http, max_retries=0)
    client.requests = requests
    return client
