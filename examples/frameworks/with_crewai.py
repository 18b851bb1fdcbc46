"""CrewAI, through OpenInference. A second instrumentation makes the spans of its model calls."""

from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool
from exporter import send_traces
from openinference.instrumentation import using_attributes
from openinference.instrumentation.crewai import CrewAIInstrumentor
from openinference.instrumentation.openai import OpenAIInstrumentor
from shop import QUESTIONS, STREAM, find_order

send_traces()
CrewAIInstrumentor().instrument()
OpenAIInstrumentor().instrument()
llm, tools = LLM("gpt-4o-mini", stream=STREAM), [tool(find_order)]
agent = Agent(role="support", goal="Help.", backstory="Be brief.", llm=llm, tools=tools)
task = Task(description="{question}", expected_output="An answer.", agent=agent)
crew = Crew(agents=[agent], tasks=[task])
labels = {"experiment": "support-tone", "variant": "terse"}

for question in QUESTIONS:
    with using_attributes(user_id="u1", session_id="t1", metadata=labels):
        print(crew.kickoff({"question": question}))
