// Keeps a page fresh, or says that it is not. main[data-refresh] has the seconds between
// refreshes, which come from data-source if there is one.
import { all, main, one } from "./dom.js";
import { isEdited, restoreDrafts } from "./drafts.js";

const PATIENCE_MS = 8000;
// Longer than a double tap, and shorter than reading anything.
const UNREAD_MS = 700;

// Each part as the server drew it. Only those that it now draws differently are replaced.
const drawn = new WeakMap([...main.children].map((part) => [part, part.outerHTML]));
let [latest, shownAt, timer] = [0, new Date()];

// Answers whether the page is fresh now.
export async function refresh(asked = false, source = main.dataset.source ?? location.href) {
  if (document.hidden && !asked) return;
  const mine = ++latest;
  try {
    const options = { headers: { accept: "text/html" }, signal: AbortSignal.timeout(PATIENCE_MS) };
    const response = await fetch(source, options);
    if (response.redirected) return location.reload();
    if (response.status >= (asked ? 500 : 400)) throw new Error(response.statusText);
    const fresh = one("main", new DOMParser().parseFromString(await response.text(), "text/html"));
    const occupied = !asked && (one("dialog[open], [aria-busy]") || String(getSelection()));
    if (mine === latest && !occupied) show(fresh);
    one("#stale").hidden = true;
    return mine === latest && !occupied;
  } catch {
    one("#stale time").textContent = shownAt.toISOString().slice(11, 19);
    one("#stale").hidden = false;
  } finally {
    schedule();
  }
}

function show(fresh) {
  const focusable = () => all("a, button, summary, input, select, textarea", main);
  const [active, place] = [document.activeElement, focusable().indexOf(document.activeElement)];
  const opened = all("details[open][id]", main).map((each) => each.id);
  const scrolled = all(".scroll", main).map((each) => each.scrollLeft);
  const edited = all("form", main).filter(isEdited);
  const old = new Set(main.children);
  const parts = [...fresh.children].map((part) => {
    const same = [...old].find((each) => drawn.get(each) === part.outerHTML);
    if (old.delete(same)) return same;
    drawn.set(part, part.outerHTML);
    return part;
  });
  old.forEach((part) => part.remove());
  parts.forEach((part, n) => main.children[n] === part || main.insertBefore(part, main.children[n] ?? null));
  for (const form of edited.filter((each) => !each.isConnected)) {
    const { draft } = form.dataset;
    const twin = all("form", main).find((each) => (draft ? each.dataset.draft === draft : each.isEqualNode(form)));
    if (twin && drawn.has(twin)) drawn.set(form, drawn.get(twin));
    twin?.replaceWith(form);
  }
  restoreDrafts();
  delete main.dataset.refresh;
  Object.assign(main.dataset, fresh.dataset);
  opened.forEach((id) => document.getElementById(id)?.setAttribute("open", ""));
  all(".scroll", main).forEach((each, n) => (each.scrollLeft = scrolled[n] ?? 0));
  shownAt = new Date();
  if (one("[data-read-first]")) return holdUntilRead(one("[data-read-first]"));
  if (document.activeElement === document.body) {
    (active.isConnected && place >= 0 ? active : focusable()[place])?.focus({ preventScroll: true });
  }
}

function holdUntilRead(controls) {
  controls.disabled = true;
  setTimeout(() => (controls.disabled = false), UNREAD_MS);
  main.focus();
  scrollTo(0, 0);
}

export function schedule() {
  clearTimeout(timer);
  if (main.dataset.refresh) timer = setTimeout(refresh, main.dataset.refresh * 1000);
}

document.addEventListener("visibilitychange", () => main.dataset.refresh && refresh());
