"""Markup in every field that a page shows."""

from urllib.parse import quote, urlencode

from tests.api.console.conftest import settle
from tests.stack import unique


def markup(field):
    """It breaks out of text and of either kind of attribute, and has no slash, to fit any id."""
    return f"""{field}"'><img src=x onerror=alert(1) data-injected>{{{{7*7}}}}"""


def plant(stack, model):
    """Returns each page's address, with the texts that it must show as they were written."""
    agent, id, user, run = (markup(unique(each)[:9]) for each in ("ag", "ex", "us", "ru"))
    name, label, tag, title = map(markup, ("name", "label", "tag", "title"))
    prompt, question, answer, reasoning, context, reason = (
        markup(each) + "</textarea></title><script data-injected>alert(2)</script>"
        for each in ("prompt", "question", "answer", "reasoning", "context", "reason")
    )
    variants = [{"label": "plain"}, {"label": label, "prompts": {agent: name}, "params": {tag: 1}}]
    rollout = {
        "audience": {tag: [title]},
        "ramp": [{"exposure": 50, "hold": "P1D"}, {"exposure": 100}],
    }
    stack.apply(
        {
            "prompts": [{"agent": agent, "name": name, "content": prompt, "note": reason}],
            "rubrics": [
                {"id": f"rubric_{agent}", "criteria": [{"key": "tone", "description": context}]}
            ],
            "judging": [{"agent": agent, "sample_rate": 1}],
            "experiments": [{"id": id, "variants": variants} | rollout],
        }
    )
    model.script = lambda request: {"tone": {"reasoning": reasoning, "score": 2}}
    ids = {"run_id": run, "user_id": user, "agent": agent, "experiment": id, "variant": label}
    texts = {"input": question, "output": answer, "contexts": [context], "reference": reason}
    context_of_turn = {
        "thread_id": title,
        "history": [{"role": "user", "content": prompt}],
        "tool_calls": [{"name": name, "arguments": {tag: 1}, "result": context}],
        "variables": {tag: context},
        "model_calls": [{"model": name, "input_tokens": 1}],
    }
    stack.send(
        ids
        | texts
        | {"tags": {tag: tag}, "metrics": {tag: 1}, "model": name, "trace_id": run}
        | context_of_turn,
        ids | texts | {"run_id": f"{run}2", "user_id": f"{user}2"},
        ids | {"run_id": f"{run}4", "experiment": f"{id}-never-launched"},
        ids | {"run_id": f"{run}3", "status": "error", "error": reasoning},
        {"type": "span.recorded", "trace_id": run, "span_id": "1", "name": title, "input": prompt},
        {"type": "feedback.submitted", **ids, "rating": 1, "reason": reason},
    )
    stack.produce("turns", question.encode())
    settle(stack)
    stored = stack.post("/benchmarks", {"action": "create", "run_id": run, "title": title})
    report = {"time": 1e9, "agent": agent, "dataset": name, "outcome": "passed"}
    case = {"id": run, "question": question, "answer": answer, "reasons": {tag: reasoning}}
    report["cases"] = [case | {"scores": {tag: 1}}]
    for day in range(2):
        means = {tag: {"mean": day, "scored": 1, "total": 1}}
        dated = report | {"time": 1e9 + day * 86_400, "metrics": means}
        published = stack.post("/reports?text=true", dated)
    audit = stack.get("/audits/next", experiment=id)
    stack.post("/audits", {"audit_id": audit["audit_id"], "value": 2})
    stack.post("/keys", {"name": user, "agents": [agent]})
    ended, gone = unique("ended"), {"agent": unique("agent"), "name": name}
    stack.post("/prompts", {"action": "create_template", "content": prompt} | gone)
    variants = [{"label": "plain"}, {"label": label, "prompts": {gone["agent"]: name}}]
    stack.post("/experiments", {"id": ended, "variants": variants})
    stack.post(f"/experiments/{ended}", {"action": "disable_variant", "variant": label})
    stack.post(f"/experiments/{ended}", {"action": "end"})
    stack.api.delete("/prompts", params=gone).raise_for_status()
    model.script = None
    stack.get(f"/experiments/{quote(id)}/results")

    return {
        "/": [id, agent],
        f"/experiments/{quote(id)}": [id, label, prompt, question, answer, reasoning, tag],
        f"/experiments/{quote(id)}/review": [question, answer, context, reason],
        f"/experiments/{quote(id)}/calibration?{urlencode({'models': name})}": [label, agent],
        f"/experiments/{quote(id)}/variant?{urlencode({'label': label})}": [
            answer,
            reasoning,
            reason,
        ],
        f"/runs?{urlencode({'experiment': id, 'q': question, 'tag': f'{tag}:{tag}'})}": [answer],
        f"/thread?{urlencode({'id': title})}": [title, user, prompt, context, answer, reason],
        f"/report?id={published['id']}": [name, question, answer, reasoning],
        f"/experiments/{quote(id)}/segments?{urlencode({'by': tag})}": [tag],
        "/new-experiment?agent=chatAgent": [],
        "/prompts": [agent, id, label, prompt],
        f"/prompt?{urlencode({'agent': agent, 'name': name})}": [name, prompt, reason],
        f"/new-experiment?{urlencode({'agent': agent})}": [agent, id],
        f"/assignments?{urlencode({'cursor': f'{id}/'})}": [user, id, label],
        f"/assignments?{urlencode({'user': user})}": [user, id, label],
        "/agents": [agent, id],
        f"/agent?{urlencode({'name': agent})}": [agent, context, question, answer, name, tag],
        f"/agent?{urlencode({'name': agent, 'tab': 'benchmarks'})}": [title, question],
        f"/run?{urlencode({'id': run})}": [run, user, tag, answer, reasoning, reason, prompt],
        f"/case?id={stored['id']}": [title, question, context, prompt],
        f"/run?{urlencode({'id': f'{run}4'})}": [id],
        f"/experiments/{ended}": [f"{label} was rolled back"],
        f"/prompt?{urlencode(gone)}": [prompt, "Deleted"],
        "/review": [id, agent],
        "/keys": [user, agent],
        "/system": [question, id],
    }
