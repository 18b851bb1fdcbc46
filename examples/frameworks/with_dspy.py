"""DSPy, through OpenInference."""

import dspy
from exporter import send_traces
from openinference.instrumentation import using_attributes
from openinference.instrumentation.dspy import DSPyInstrumentor
from shop import QUESTIONS, STREAM, find_order

send_traces()
DSPyInstrumentor().instrument()
dspy.configure(lm=dspy.LM("openai/gpt-4o-mini", cache=False))
agent = dspy.ReAct("question -> answer", tools=[find_order])
labels = {"agent": "support", "experiment": "support-tone", "variant": "terse"}
run = dspy.streamify(agent, async_streaming=False) if STREAM else agent

for question in QUESTIONS:
    with using_attributes(user_id="u1", session_id="t1", metadata=labels):
        result = run(question=question)
        print((list(result)[-1] if STREAM else result).answer)
