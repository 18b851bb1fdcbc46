"""One turn for each run of an agent node, or of a prebuilt agent, in LangGraph or LangChain."""

import asyncio
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.messages import BaseMessage, ToolMessage
from langchain_core.outputs import LLMResult
from langchain_core.runnables.config import var_child_runnable_config

from ..events.usage import CALL_FIELDS, PART_COUNTS, total_usage
from ..schemas.events import SpanRecorded, TurnCompleted
from .client import BaseClient, prompt_observers
from .messages import answer_in, entries_of, question_in, reply_in, text_of, variables_in
from .turns import Prompt, labelled, outcome
from .values import as_text

# The nodes of `create_agent` that run middleware.
_LOOP_NODE = re.compile(r"model|.+\.(before|after)_(model|agent)")
_TASK = "langgraph_checkpoint_ns"


@dataclass(eq=False)
class Step:
    """A run that has started. End callbacks get nothing but its id, so the rest is kept here."""

    id: UUID
    name: str
    parent: "Step | None"
    trace_id: str
    metadata: dict[str, Any]
    fields: dict[str, Any]
    is_span: bool = True
    is_model_call: bool = False
    is_tool: bool = False
    is_node: bool = False
    # A prebuilt agent's graph, all of whose nodes make one turn.
    is_loop: bool = False
    is_paused: bool = False
    reports_itself: bool = False
    started_at: float = field(default_factory=time.time)
    began: float = field(default_factory=time.perf_counter)
    given: dict[str, Any] = field(default_factory=dict)
    open_children: set[UUID] = field(default_factory=set)
    prompts: list[Prompt] = field(default_factory=list)
    # What the steps below have handed up.
    spans: list[dict[str, Any]] = field(default_factory=list)
    calls: list[dict[str, Any]] = field(default_factory=list)
    contexts: list[Any] | None = None
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    variables: dict[str, Any] = field(default_factory=dict)
    # On the outermost step: agents' steps that have failed, and may yet be tried again.
    failed: dict[tuple[Any, str], "Step"] = field(default_factory=dict)

    def lineage(self) -> Iterator["Step"]:
        """Itself, and the steps around it."""
        step: Step | None = self
        while step:
            yield step
            step = step.parent

    def hand_up(self, parent: "Step") -> None:
        fields = self.fields
        if self.is_span:
            shown = {name: each for name, each in fields.items() if name not in PART_COUNTS}
            parent.spans.append({"name": self.name, **shown})
        parent.spans += self.spans
        # A call that failed before it was counted hides no cost.
        is_call = self.is_model_call and fields.get("status") != "error"
        own = [{name: fields.get(name) for name in CALL_FIELDS}] if is_call else []
        parent.calls += self.calls or own
        call = {"name": self.name, "arguments": fields.get("input"), "result": fields.get("output")}
        parent.tool_calls += (
            [call | {"error": fields.get("error")}] if self.is_tool else self.tool_calls
        )
        parent.variables |= self.variables

    def follow(self, earlier: "Step") -> None:
        """Takes on what a failed try has spent."""
        self.spans[:0], self.calls[:0] = earlier.spans, earlier.calls
        self.tool_calls[:0] = earlier.tool_calls
        for span in earlier.spans:
            if span["parent_span_id"] == earlier.id.hex:
                span["parent_span_id"] = self.id.hex
        self.fields["latency_ms"] += (self.began - earlier.began) * 1000
        self.began, self.fields["time"] = earlier.began, earlier.fields["time"]

    def retrieved(self) -> list[str] | None:
        """What the node retrieved, or else what earlier nodes of the same call did."""
        found = next((step.contexts for step in self.lineage() if step.contexts is not None), None)
        return None if found is None else list(dict.fromkeys(map(str, found)))


class EvalCallbackHandler(BaseCallbackHandler):
    """Reports each node that calls `client.prompt()`, and those named in `agents`.

    Further keywords are fields of every turn, such as `message_id` or `tags`.
    """

    # Nothing here waits, so async graphs need no thread for it.
    run_inline = True

    def __init__(
        self,
        client: BaseClient[Any],
        user_id: Any = None,
        *,
        agents: Iterable[str] = (),
        **fields: Any,
    ) -> None:
        self._client = client
        self._user_id = user_id
        self._agents = {agents} if isinstance(agents, str) else set(agents)
        self._fields = {name: value for name, value in fields.items() if value is not None}
        self._steps: dict[UUID, Step] = {}

    def on_chain_start(self, serialized: Any, inputs: Any, **run: Any) -> None:
        step = self._start(serialized, run, {})
        step.is_span = False
        step.is_node = self._is_node(step, run.get("tags") or ())
        if step.is_node or step.parent is None:
            step.fields, step.given = question_in(inputs), entries_of(inputs)
        if run.get("run_type") == "prompt":
            step.variables = variables_in(inputs)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **run: Any) -> None:
        if step := self._steps.get(run_id):
            # A streamed run learns its input only at the end.
            is_late = run.get("inputs") is not None and not step.is_loop
            late = question_in(run["inputs"]) if is_late else {}
            is_agent = self._is_agent(step)
            self._end(run_id, late | answer_in(outputs, step.given) if is_agent else {})

    def on_chat_model_start(
        self, serialized: Any, messages: list[list[BaseMessage]], **run: Any
    ) -> None:
        lines = [f"{each.type}: {text_of(each)}" for each in messages[0]]
        self.on_llm_start(serialized, lines, **run)

    def on_llm_start(self, serialized: Any, prompts: list[str], **run: Any) -> None:
        step = self._start(serialized, run, {"input": "\n".join(prompts)})
        step.fields["model"] = step.metadata.get("ls_model_name")
        step.is_model_call = True

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **_: Any) -> None:
        self._end(run_id, reply_in(response))

    def on_tool_start(self, serialized: Any, input_str: str, **run: Any) -> None:
        self._start(serialized, run, {"input": run.get("inputs") or input_str}).is_tool = True

    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        content = getattr(output, "content", output)
        # A tool may hand its failure to the model, as a message.
        has_failed = isinstance(output, ToolMessage) and output.status == "error"
        self._end(
            run_id, {"status": "error", "error": content} if has_failed else {"output": content}
        )

    def on_retriever_start(self, serialized: Any, query: str, **run: Any) -> None:
        self._start(serialized, run, {"input": query})

    def on_retriever_end(self, documents: Sequence[Document], *, run_id: UUID, **_: Any) -> None:
        if step := self._steps.get(run_id):
            # A retriever that wraps others, such as a reranker, has the last word.
            step.contexts = [getattr(each, "page_content", each) for each in documents]
            self._end(run_id, {"output": step.contexts})

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        fields, step = outcome(error), self._steps.get(run_id)
        if step and self._is_agent(step) and type(error).__name__ == "ParentCommand":
            fields = answer_in(error.args[0], step.given)
        self._end(run_id, fields, error)

    on_llm_error = on_tool_error = on_retriever_error = on_chain_error

    def _start(self, serialized: Any, run: dict[str, Any], fields: dict[str, Any]) -> Step:
        run_id = run["run_id"]
        parent = self._steps.get(run.get("parent_run_id") or run_id)
        name = run.get("name") or (serialized or {}).get("name") or "step"
        trace_id = parent.trace_id if parent else run_id.hex
        step = Step(run_id, name, parent, trace_id, run.get("metadata") or {}, fields)
        self._steps[run_id] = step
        if parent:
            parent.open_children.add(run_id)
        return step

    def _is_node(self, step: Step, tags: Iterable[str]) -> bool:
        node = step.metadata.get("langgraph_node")
        if node is None:
            return step.name in self._agents
        # Children inherit the node's metadata, and may even share its name.
        inherited = step.parent and step.parent.metadata.get(_TASK) == step.metadata.get(_TASK)
        return step.name == node and not inherited and "langsmith:hidden" not in tags

    def _is_agent(self, step: Step) -> bool:
        return bool(step.prompts) or (step.is_node and step.name in self._agents)

    def _note(self, run_id: UUID, prompt: Prompt, reported: bool) -> None:
        if (asker := self._steps.get(run_id)) is None:
            return
        step = next(each for each in asker.lineage() if each.is_node or each.parent is None)
        graph = step.parent
        if graph and step.name not in self._agents and _is_part_of_a_loop(step, asker):
            if not graph.is_loop:
                # The graph's own input may be only the new message, or a command to resume.
                graph.fields, graph.given, graph.is_loop = dict(step.fields), step.given, True
            step = graph
        step.prompts.append(prompt)
        step.reports_itself |= reported

    def _end(
        self, run_id: UUID, fields: dict[str, Any], error: BaseException | None = None
    ) -> None:
        step = self._steps.get(run_id)
        if step is None:
            return
        # A cancelled step does not always get a callback of its own.
        for child in list(step.open_children):
            self._end(child, outcome(asyncio.CancelledError()))
        if self._steps.pop(run_id, None) is None:
            return
        latency_ms = (time.perf_counter() - step.began) * 1000
        if step.is_loop and step.is_paused:
            # A graph ends in the usual way when one of its nodes pauses.
            step.fields["status"] = "interrupted"
        step.fields |= fields | {"time": step.started_at, "latency_ms": latency_ms}
        step.fields |= {"trace_id": step.trace_id, "span_id": step.id.hex}
        is_agent = self._is_agent(step)
        if step.is_span or is_agent:
            for span in step.spans:
                span.setdefault("parent_span_id", step.id.hex)
        for failed in step.failed.values():
            failed.fields |= _timeout_of(failed, error)
            self._report(failed)
        if is_agent and not step.reports_itself:
            self._report_unless_tried_again(step)
        if parent := step.parent:
            parent.open_children.discard(run_id)
            parent.is_paused |= fields.get("status") == "interrupted"
            if step.contexts is not None:
                parent.contexts = [*(parent.contexts or ()), *step.contexts]
            if not is_agent:
                step.hand_up(parent)

    def _report_unless_tried_again(self, step: Step) -> None:
        """A failure waits for the end of the whole call, since a retry would be the same turn."""
        *_, outermost = step.lineage()
        task = step.metadata.get(_TASK), step.name
        if outermost is not step and (earlier := outermost.failed.pop(task, None)):
            if as_text(earlier.fields.get("input")) == as_text(step.fields.get("input")):
                step.follow(earlier)
            else:
                self._report(earlier)
        if outermost is not step and step.fields.get("status") in ("error", "cancelled"):
            outermost.failed[task] = step
        else:
            self._report(step)

    def _report(self, step: Step) -> None:
        # Of several prompts, one in an experiment matters most, and then the node's namesake.
        prompt = max(
            step.prompts,
            key=lambda each: (each.experiment is not None, each.agent == step.name),
            default=None,
        )
        fields = {
            "run_id": str(step.id),
            "thread_id": step.metadata.get("thread_id"),
            "contexts": step.retrieved(),
            "tool_calls": step.tool_calls or None,
            "model_calls": step.calls or None,
            **({"variables": step.variables} if step.variables else {}),
            **step.fields,
            **total_usage(step.calls),
            **self._fields,
        }
        turn = {"agent": step.name, **labelled(prompt, fields)}
        turn["user_id"] = turn.get("user_id") or self._user_id
        for span in step.spans:
            self._client._report(SpanRecorded, span)
        self._client._report(TurnCompleted, turn)


def _is_part_of_a_loop(node: Step, asker: Step) -> bool:
    """Whether the prompt was asked for by `create_agent`, or by `create_react_agent`."""
    if node.metadata.get("ls_integration") == "langchain_create_agent":
        return bool(_LOOP_NODE.fullmatch(node.name))
    return (node.name, asker.name) == ("agent", "Prompt")


def _timeout_of(step: Step, error: BaseException | None) -> dict[str, Any]:
    """A node that times out is only told that it is cancelled. The graph's end says why."""
    if step.fields["status"] != "cancelled":
        return {}
    if error is None:
        return outcome(TimeoutError(f"{step.name} was stopped before it ended"))
    is_named = getattr(error, "node", None) in {each.name for each in step.lineage()}
    return outcome(error) if is_named and type(error).__name__ == "NodeTimeoutError" else {}


def _tell_handlers(prompt: Prompt, reported: bool) -> None:
    manager: Any = (var_child_runnable_config.get() or {}).get("callbacks")
    for handler in getattr(manager, "handlers", ()):
        if isinstance(handler, EvalCallbackHandler):
            handler._note(manager.parent_run_id, prompt, reported)


prompt_observers.append(_tell_handlers)
