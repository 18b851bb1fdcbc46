// Sends forms to the JSON routes, and keeps a page fresh. The markup says what to do:
//   form[data-route="POST /path"]  data-body: fixed JSON;  data-confirm: a question to ask first;
//                                  data-done: what to say afterwards;  data-then: where to go
//   [data-field]                   a value of the body, inside any [data-object] or [data-list]
//   main[data-refresh]             seconds between refreshes, from data-source if there is one
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const main = one("main");

function collect(parent, body = Object.create(null)) {
  for (const node of parent.children) {
    const { field, object, list, unit = 1 } = node.dataset;
    if (list) body[list] = [...node.children].map((row) => collect(row));
    else if (object) body[object] = collect(node);
    else if (!field) collect(node, body);
    else if (node.type === "checkbox") body[field] = node.checked;
    else if (node.value !== "") body[field] = node.type === "number" ? node.value * unit : node.value;
  }
  return body;
}

async function send(form, button) {
  const [method, address] = form.dataset.route.split(" ");
  const fixed = [form, button].map((each) => JSON.parse(each?.dataset.body ?? "{}"));
  const body = Object.assign(collect(form), ...fixed);
  const response = await fetch(address, {
    method,
    headers: { "content-type": "application/json", "x-csrf-token": document.body.dataset.csrf },
    body: JSON.stringify(body),
  }).catch(() => Promise.reject(new Error("The server cannot be reached.")));
  if (response.ok) return body;
  const { detail = `The server answered ${response.status}.` } = await response.json().catch(() => ({}));
  throw new Error(detail);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.route) return;
  event.preventDefault();
  if (form.ariaBusy || !(await confirmed(form.dataset.confirm, event.submitter))) return;
  form.ariaBusy = "true";
  const fault = one(".fault", form);
  fault?.replaceChildren();
  try {
    const body = await send(form, event.submitter);
    const { then, done } = form.dataset;
    if (then) return location.assign(then.replace("{id}", encodeURIComponent(body.id)));
    form.closest("dialog")?.close();
    form.reset();
    await refresh(true);
    if (done) say(done);
  } catch (error) {
    if (fault) fault.textContent = error.message;
    else say(error.message, true);
  } finally {
    form.ariaBusy = null;
  }
});

function confirmed(question, button) {
  if (!question) return true;
  const dialog = one("#confirm");
  one("p", dialog).textContent = question;
  one("[value=yes]", dialog).textContent = button?.textContent ?? "Confirm";
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

let toastTimer;
function say(message, bad = false) {
  const toast = one("#toast");
  toast.textContent = message;
  toast.className = bad ? "bad" : "";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), bad ? 12000 : 4000);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[type=button]");
  if (!button) return;
  const { open, add, does } = button.dataset;
  if (open) document.getElementById(open).showModal();
  if (add) {
    const list = one(`[data-list=${add}]`, button.form);
    list.append(one(`template[data-row=${add}]`, button.form).content.cloneNode(true));
    one("[data-field]", list.lastElementChild).focus();
  }
  if (does === "close") button.closest("dialog").close();
  if (does === "remove") button.closest("tr").remove();
  if (does === "skip") refresh(true);
  if (does === "copy") {
    // The clipboard API is missing on plain HTTP, where the selection is the next best thing.
    const code = button.previousElementSibling;
    getSelection().selectAllChildren(code);
    navigator.clipboard?.writeText(code.textContent).then(() => say("Copied."), () => {});
  }
});

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input, textarea, select");
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  all("[aria-keyshortcuts]").find((each) => each.ariaKeyShortcuts === event.key)?.click();
});

// Only the parts that the server now draws differently are replaced, so a draft elsewhere stays.
let drawn = [...main.children].map((part) => part.outerHTML);
let latest = 0;
let refreshTimer;

async function refresh(asked = false) {
  const occupied = () => !asked && (document.hidden || one("dialog[open], [aria-busy]") || String(getSelection()));
  const mine = occupied() ? null : ++latest;
  try {
    if (!mine) return;
    const response = await fetch(main.dataset.source ?? location.href, { headers: { accept: "text/html" } });
    if (response.redirected) return location.reload();
    if (!response.ok && !asked) throw new Error(response.statusText);
    const fresh = one("main", new DOMParser().parseFromString(await response.text(), "text/html"));
    if (mine === latest && !occupied()) show(fresh);
    one("#stale").hidden = true;
  } catch {
    one("#stale").hidden = false;
  } finally {
    schedule();
  }
}

function show(fresh) {
  const focusable = () => all("a, button, summary, input, select, textarea", main);
  const focused = focusable().indexOf(document.activeElement);
  const opened = all("details[open][id]", main).map((each) => each.id);
  const scrolled = all(".scroll", main).map((each) => each.scrollLeft);
  const [old, parts] = [[...main.children], [...fresh.children]];
  const html = parts.map((part) => part.outerHTML);
  if (old.length !== parts.length) main.replaceChildren(...parts);
  else parts.forEach((part, n) => html[n] === drawn[n] || old[n].replaceWith(part));
  drawn = html;
  delete main.dataset.refresh;
  Object.assign(main.dataset, fresh.dataset);
  opened.forEach((id) => document.getElementById(id)?.setAttribute("open", ""));
  all(".scroll", main).forEach((each, n) => (each.scrollLeft = scrolled[n] ?? 0));
  if (document.activeElement === document.body) focusable()[focused]?.focus({ preventScroll: true });
}

function schedule() {
  clearTimeout(refreshTimer);
  if (main.dataset.refresh) refreshTimer = setTimeout(refresh, main.dataset.refresh * 1000);
}
schedule();

// `up` and `demo` print a link with the key after a #, which a browser sends to no server.
function signInFromLink() {
  const key = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("key");
  if (!key || !one("#key")) return;
  history.replaceState(null, "", location.pathname + location.search);
  one("#key").value = key;
  one("#key").form.requestSubmit();
}
addEventListener("hashchange", signInFromLink);
signInFromLink();
