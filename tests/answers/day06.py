# %% 6.1 right: by range
def is_transient(error):
    if hasattr(error, "status_code"):
        return error.status_code == 429 or error.status_code >= 500
    return isinstance(error, TimeoutError | ConnectionError)


# %% 6.1 wrong: any OSError
def is_transient(error):
    return isinstance(error, OSError) or getattr(error, "status_code", 0) in (429, 500, 502, 503, 504)


# %% 6.1 wrong: forgets the rate limit
def is_transient(error):
    return isinstance(error, TimeoutError | ConnectionError) or getattr(error, "status_code", 0) >= 500


# %% 6.2 right: the last attempt is outside the loop
def retry(work, attempts=3, sleep=time.sleep):
    wait = 1
    for _ in range(attempts - 1):
        try:
            return work()
        except Exception as error:
            if not is_transient(error):
                raise
        sleep(random.uniform(wait, wait + 0.5))
        wait *= 2
    return work()


# %% 6.2 wrong: sleeps after the last attempt
def retry(work, attempts=3, sleep=time.sleep):
    for attempt in range(attempts):
        try:
            return work()
        except Exception as error:
            if not is_transient(error):
                raise
            last = error
            sleep(2**attempt + random.random())
    raise last


# %% 6.2 wrong: no jitter
def retry(work, attempts=3, sleep=time.sleep):
    for attempt in range(attempts):
        try:
            return work()
        except Exception as error:
            if not is_transient(error) or attempt == attempts - 1:
                raise
            sleep(2**attempt)


# %% 6.2 wrong: retries everything
def retry(work, attempts=3, sleep=time.sleep):
    for attempt in range(attempts - 1):
        try:
            return work()
        except Exception:
            sleep(2**attempt + random.random())
    return work()


# %% 6.3 right: keeps a record for each key
def once(key, write, ledger):
    if key in ledger:
        return ledger[key].get("result", "unknown")
    record = ledger[key] = {}
    try:
        record["result"] = write()
    except Exception as error:
        if isinstance(error, ConnectionRefusedError):
            ledger.pop(key)
            raise
    return record.get("result", "unknown")


# %% 6.3 wrong: remembers only successes
def once(key, write, ledger):
    try:
        if key not in ledger:
            ledger[key] = write()
    except TimeoutError:
        return "unknown"
    return ledger[key]


# %% 6.3 wrong: marks the key after the write
def once(key, write, ledger):
    if key not in ledger:
        try:
            ledger[key] = write()
        except ConnectionRefusedError:
            raise
        except Exception:
            ledger[key] = "unknown"
    return ledger[key]


# %% 6.4 right: with an iterator
def limited(poll, checks):
    countdown = reversed(range(checks))

    def polling():
        left = next(countdown, None)
        if left is not None and (result := poll())["status"] != "pending":
            return result
        return {"status": "pending", "checks_left": left} if left else {"status": "exhausted"}

    return polling


# %% 6.4 wrong: goes on polling
def limited(poll, checks):
    def polling():
        nonlocal checks
        result, checks = poll(), checks - 1
        if result["status"] != "pending":
            return result
        return result | {"checks_left": checks} if checks > 0 else {"status": "exhausted"}

    return polling


# %% 6.4 wrong: loses a result that comes on the last check
def limited(poll, checks):
    def polling():
        nonlocal checks
        checks -= 1
        result = poll() if checks >= 0 else {}
        return result | {"checks_left": checks} if checks > 0 else {"status": "exhausted"}

    return polling


# %% takeaway
tried, issued, waits, release = [], [], [], threading.Event()
time.sleep = waits.append


def weather(city: str):
    """The weather in a city."""
    tried.append(city)
    if city == "hang":
        threading.Event().wait()
    raise {"Mars": Failure("unknown_city", "No such city."), "bug": KeyError("sk-secret")}.get(city, TimeoutError())


def coupon(order: int, amount: int = 5):
    if amount > 50:
        raise Failure("too_much", "50 at most.")
    issued.append(order)
    if order == 1:
        raise TimeoutError
    if order == 3:
        release.wait()
    return f"券{order}"


tools = [reading(weather, backup=lambda city: "from the backup", timeout=1), writing(coupon, key="order", timeout=1)]


def told(name, *arguments, tools=tools):
    """The results that the model gets for these calls."""
    tried.clear()
    client = fake_client([(name, given) for given in arguments], "Done.")
    assert run_agent(client, "any", "Go.", tools) == ("answered", "Done.")
    results = [message["content"] for message in client.requests[1]["messages"] if message["role"] == "tool"]
    assert len(results) == len(arguments)
    return results


assert "from the backup" in told("weather", '{"city": "Oslo"}')[0] and len(tried) == 3 and len(waits) == 2
assert "unknown_city" in told("weather", '{"city": "Mars"}')[0] and len(tried) == 1
assert "sk-secret" not in told("weather", '{"city": "bug"}')[0] and len(tried) == 1
assert "unavailable" in told("weather", '{"city": "hang"}', tools=[reading(weather, timeout=0.02)])[0]
assert all("error" in result for result in told("weather", "{}", '{"city": "Os', '{"town": "x"}', "[]")) and not tried
assert "weather, coupon" in told("forecast", "{}")[0]

assert all("outcome_unknown" in result for result in told("coupon", '{"order": 1}', '{"order": "1", "amount": 9}'))
refused, first, second = told("coupon", '{"order": 2, "amount": 99}', '{"order": 2}', '{"order": 2}')
assert "too_much" in refused and "券2" in first and first == second
assert "outcome_unknown" in told("coupon", '{"order": 3}')[0]
release.set()
assert "券3" in told("coupon", '{"order": 3}')[0]

assert run_agent(fake_client([("coupon", '{"order": 2}')]), "any", "Go.", tools)[0] == "repeated_call"
assert run_agent(fake_client([("coupon", '{"order": 2}')]), "any", "Go.", tools, max_steps=2)[0] == "max_steps"
message = {"tool_calls": [{"id": "1", "type": "function", "function": {"name": "coupon", "arguments": '{"order": 4}'}}]}
cut = fake_client({"choices": [{"message": message, "finish_reason": "length"}]})
assert run_agent(cut, "any", "Go.", tools)[0] == "cut_off"
assert issued == [1, 2, 3]
