// Sends forms to the JSON routes. The markup says what to do:
//   form[data-route="POST /path"]  data-body: fixed JSON;  data-confirm: a question to ask first;
//                                  data-done: what to say afterwards;  data-then: where to go
//                                  (in both, {name} stands for that field of the answer);
//                                  data-source: where to refresh this page from afterwards
//                                  data-shape: one of SHAPES
//                                  data-judges: it calls the judge, which knows no unsaved rubric
//                                  data-reveals: a field of the answer, to show once in #revealed
//   [data-told]                    a consequence that the form shows, as the server would word it
//   [data-field]                   a value of the body, inside any [data-object] or [data-list]
import { all, one, say } from "./dom.js";
import { discard } from "./drafts.js";
import { clearFault, explain } from "./faults.js";
import { refresh } from "./refresh.js";

const PATIENCE_MS = 120_000;

const SHAPES = {
  // One system message is a text prompt, unless the prompt is a chat already.
  prompt({ messages, chat, ...rest }) {
    const isText = !chat && messages.length === 1 && messages[0].role === "system";
    return isText ? { ...rest, content: messages[0].content } : { ...rest, messages };
  },
  // An emptied field is cleared, not left as it was.
  case({ variables, contexts, title = null, expected_output = null, ...rest }) {
    const named = Object.fromEntries(variables.map(({ name, value, is_json }) => [name, is_json ? parsed(value) : value]));
    return { ...rest, title, expected_output, variables: named, contexts: contexts.flatMap((row) => row.text ?? []) };
  },
  launch({ audience, ramp, question, quality, loss, ...rest }) {
    if (question === "cheaper") {
      // A row for the same metric keeps its hard limit.
      const { limit } = rest.guardrails.find((row) => row.metric === quality) ?? {};
      rest.guardrails = [{ metric: quality, margin: loss, limit }, ...rest.guardrails.filter((row) => row.metric !== quality)];
      rest.primary = "cost_usd";
    }
    const values = (name) => audience.filter((row) => row.name === name).flatMap((row) => row.values);
    if (audience.length) rest.audience = Object.fromEntries(audience.map(({ name }) => [name, values(name)]));
    return ramp.length ? { ...rest, ramp } : rest;
  },
};

// What is no JSON stays text, and the server says what is wrong with it.
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function read(field) {
  const { unit = 1, split } = field.dataset;
  if (field.type === "checkbox") return field.checked;
  // A stray space in a name would make a twin of it. Longer texts stay exactly as typed.
  const text = field.matches("input") ? field.value.trim() : field.value;
  if (text === "") return undefined;
  if ("boolean" in field.dataset) return text === "true";
  if ("json" in field.dataset) return parsed(text);
  if (field.type === "number" || field.type === "hidden") return text * unit;
  if (field.type === "datetime-local") return `${text}Z`;
  return split ? text.split(split).map((each) => each.trim()).filter(Boolean) : text;
}

export function collect(parent, body = Object.create(null)) {
  for (const node of parent.children) {
    const { field, object, list } = node.dataset;
    if (list) body[list] = [...node.children].map((row) => collect(row));
    else if (object) body[object] = collect(node);
    else if (!field) collect(node, body);
    else if (!node.disabled) body[field] = read(node);
  }
  return body;
}

const CONFIRMED = "splitjudge-confirmed";

// The server asks about whatever the action does that the person was not told. Null if they decline.
async function send(form, button, told) {
  const [method, address] = form.dataset.route.split(" ");
  const fixed = [form, button].map((each) => JSON.parse(each?.dataset.body ?? "{}"));
  const shape = SHAPES[form.dataset.shape] ?? ((body) => body);
  const file = one("[type=file]", form)?.files[0];
  const response = await fetch(file ? `${address}&filename=${encodeURIComponent(file.name)}` : address, {
    method,
    headers: {
      "content-type": file ? "application/octet-stream" : "application/json",
      "x-csrf-token": document.body.dataset.csrf,
      [CONFIRMED]: told || "none",
    },
    body: file ?? JSON.stringify(shape(Object.assign(collect(form), ...fixed))),
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => Promise.reject(new Error("The server did not answer, so this may not have been done")));
  const answer = await response.json().catch(() => ({}));
  if (response.headers.has(CONFIRMED)) {
    const question = told ? `This is no longer what you were told.\n${answer.detail}` : answer.detail;
    return (await confirmed(question, button)) ? send(form, button, response.headers.get(CONFIRMED)) : null;
  }
  if (response.ok) return answer;
  if (response.status === 401 && address !== "/login") {
    throw new Error("You are signed out. Reload the page to sign in: a draft is kept");
  }
  throw new Error(answer.detail ?? `The server answered ${response.status}`);
}

function confirmed(question, button) {
  if (!question) return true;
  const dialog = one("#confirm");
  one("p", dialog).textContent = question;
  one("[value=yes]", dialog).textContent = button?.textContent ?? "Confirm";
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

function reveal(secret) {
  const dialog = one("#revealed");
  one("pre", dialog).textContent = secret;
  dialog.onclose = () => (one("pre", dialog).textContent = "");
  dialog.showModal();
}

// Answers whether it was done, and the page shows that.
export async function submit(form, button) {
  const unsaved = "judges" in form.dataset && one("#rubric.edited .unsaved")?.textContent;
  const question = [form.dataset.confirm, unsaved].filter(Boolean).join(" ");
  if (form.ariaBusy || !(await confirmed(question, button))) return false;
  form.ariaBusy = "true";
  clearFault(form);
  try {
    const told = all("[data-told]:not([hidden])", form).map((each) => each.dataset.told);
    const answer = await send(form, button, told.join(" "));
    if (!answer) {
      form.ariaBusy = null;
      return false;
    }
    const filled = (text, show) => text.replace(/\{(\w+)\}/g, (whole, name) => (name in answer ? show(answer[name]) : whole));
    const { then, done, draft, reveals, source } = form.dataset;
    if (form.dataset.route === "POST /logout") sessionStorage.clear();
    if (then) {
      sessionStorage.removeItem(draft);
      location.assign(filled(then, encodeURIComponent));
      // It stays busy until the next page has come.
      return addEventListener("pagehide", () => (form.ariaBusy = null));
    }
    form.closest("dialog")?.close();
    discard(form);
    const isShown = await refresh(true, source);
    if (done) say(filled(done, String));
    if (reveals) reveal(answer[reveals]);
    form.ariaBusy = null;
    return isShown;
  } catch (error) {
    const [fault, words] = [one(".fault", form), explain(form, error.message)];
    if (fault) fault.textContent = words;
    else say(words, true);
    form.ariaBusy = null;
    return false;
  }
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.route) return;
  event.preventDefault();
  submit(event.target, event.submitter);
});
