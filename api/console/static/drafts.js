// What is typed into a form[data-draft] outlives a reload, in this tab only. So does the version
// that it began from, by which the server tells of a save in between.
import { addRow, all, one } from "./dom.js";

const untouched = new WeakMap();
// Other forms keep what is typed until the page is left.
const touched = new WeakSet();
const valueOf = (field) => (field.type === "checkbox" ? "checked" : "value");

// By name, not by place: the form may have gained or lost a field since.
function fields(form) {
  const counts = new Map();
  return all("[data-field]", form).map((field) => {
    const { list, object } = field.closest("[data-list], [data-object]")?.dataset ?? {};
    const name = `${list ?? object ?? ""}.${field.dataset.field}`;
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return [`${name}.${counts.get(name)}`, field];
  });
}

const stateOf = (form) =>
  JSON.stringify({
    rows: Object.fromEntries(all("[data-list]", form).map((list) => [list.dataset.list, list.children.length])),
    values: Object.fromEntries(fields(form).map(([name, field]) => [name, field[valueOf(field)]])),
  });

export const isEdited = (form) =>
  untouched.has(form) ? stateOf(form) !== stateOf(untouched.get(form)) : touched.has(form);

document.addEventListener("reset", ({ target }) => touched.delete(target));

export function keep(form) {
  if (!untouched.has(form)) return touched.add(form);
  form.classList.toggle("edited", isEdited(form));
  if (isEdited(form)) sessionStorage.setItem(form.dataset.draft, stateOf(form));
  else sessionStorage.removeItem(form.dataset.draft);
}

function restore(field, value) {
  // A choice that is gone stays chosen, for the server to refuse. None would mean the default.
  if (field.matches("select") && ![...field.options].some((each) => each.value === value)) {
    field.add(new Option(`${value} (no longer there)`, value));
  }
  field[valueOf(field)] = value;
}

export function discard(form) {
  if (!untouched.has(form)) return form.reset();
  sessionStorage.removeItem(form.dataset.draft);
  form.replaceWith(untouched.get(form));
  restoreDrafts();
}

export function restoreDrafts() {
  for (const form of all("form[data-draft]").filter((each) => !untouched.has(each))) {
    untouched.set(form, form.cloneNode(true));
    const draft = JSON.parse(sessionStorage.getItem(form.dataset.draft));
    if (!draft) continue;
    for (const list of all("[data-list]", form).filter((each) => each.dataset.list in draft.rows)) {
      list.replaceChildren();
      while (list.children.length < draft.rows[list.dataset.list]) addRow(form, list.dataset.list);
    }
    for (const [name, field] of fields(form)) if (name in draft.values) restore(field, draft.values[name]);
    one(".restored", form).hidden = !isEdited(form);
    if (isEdited(form)) all("details", form).forEach((each) => (each.open = true));
    form.dispatchEvent(new Event("input", { bubbles: true }));
  }
}
