"""What the SDK costs its caller, and whether its memory stays flat.

    python -m benchmarks.sdk [--turns 20000] [--users 1000000]

The server is scripted, in a process of its own. Time is that of a cached prompt() and a turn()
with 200 characters in and 1,000 out, while the sender works. Memory is measured in the worst case:
every user is new and the server is away, so every cache and the buffer fill to their limits.
"""

import argparse
import json
import logging
import multiprocessing
import statistics
import time

import psutil

from splitjudge.sdk import Client
from tests.sdk.scripted import Scripted

QUESTION, ANSWER = "question " * 22 + "??", "an answer " * 100


def serve(pipe):
    pipe.send(Scripted().url)
    pipe.recv()


def answer(client, user):
    prompt = client.prompt("support", user_id=user, fallback="You are a support agent.")
    with client.turn(prompt, input=QUESTION, model="gpt-4o-mini") as turn:
        turn.output = ANSWER
        turn.input_tokens, turn.output_tokens = 300, 250


def microseconds(call, *arguments):
    began = time.perf_counter_ns()
    call(*arguments)
    return (time.perf_counter_ns() - began) / 1000


def measure_time(client, turns):
    users = [f"known-{number}" for number in range(200)]
    for user in users:
        answer(client, user)
    assert client.prompt("support", users[0]).experiment
    times = [microseconds(answer, client, users[number % len(users)]) for number in range(turns)]
    assert client.flush(60) and not client.dropped
    texts = {"input": QUESTION, "output": ANSWER}
    yardstick = statistics.median(microseconds(json.dumps, texts) for _ in range(turns))
    cuts = statistics.quantiles(times, n=100)
    print(
        f"cached prompt() + turn(), {turns:,} times: p50 {cuts[49]:.1f} µs, p99 {cuts[98]:.1f} µs"
    )
    print(f"p50 is {cuts[49] / yardstick:.1f} times a json.dumps of the same two texts")


def measure_memory(client, users):
    process, sizes = psutil.Process(), []
    print(f"{0:>9,} users: {process.memory_info().rss / 1e6:.0f} MB resident")
    for number in range(1, users + 1):
        answer(client, f"user-{number}")
        if number % max(users // 10, 1) == 0:
            sizes.append(process.memory_info().rss)
            print(f"{number:>9,} users: {sizes[-1] / 1e6:.0f} MB resident")
    print(f"the last is {sizes[-1] / sizes[1]:.2f} times the size after a fifth of the users")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=20_000)
    parser.add_argument("--users", type=int, default=1_000_000)
    sizes = parser.parse_args()
    logging.getLogger("splitjudge").setLevel(logging.ERROR)

    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=[theirs], daemon=True)
    server.start()
    client = Client(ours.recv(), deadline=10)
    measure_time(client, sizes.turns)
    ours.send("stop")
    server.join()
    measure_memory(client, sizes.users)
    client.close(0)


if __name__ == "__main__":
    main()
