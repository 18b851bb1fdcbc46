// Buttons, keys, and the hints that follow what is typed.
import { addRow, all, one, say } from "./dom.js";
import { discard, keep, restoreDrafts } from "./drafts.js";
import { collect } from "./forms.js";
import { refresh, schedule } from "./refresh.js";
import "./review.js";

document.addEventListener("click", ({ target }) => {
  // A search's shortcut sets these fields, and keeps the others as they are typed.
  const fills = JSON.parse(target.dataset.fills ?? "{}");
  Object.entries(fills).forEach(([name, value]) => (target.form.elements[name].value = value));
  const button = target.closest("button[type=button]");
  if (!button) return;
  const [{ open, add, does }, form] = [button.dataset, button.form];
  if (open) {
    document.getElementById(open).showModal();
    followChoice(one("form", document.getElementById(open)));
  }
  if (add) one("[data-field]", addRow(form, add)).focus();
  if (does === "remove") button.closest("[data-list] > *").remove();
  if (add || does === "remove") form.dispatchEvent(new Event("input", { bubbles: true }));
  if (does === "close" || does === "discard") {
    button.closest("dialog")?.close();
    discard(form);
  }
  if (does === "discard") refresh(true);
  if (does === "copy") {
    // The clipboard API is missing on plain HTTP, where the selection is the next best thing.
    const code = button.previousElementSibling;
    getSelection().selectAllChildren(code);
    navigator.clipboard?.writeText(code.textContent).then(() => say("Copied."), () => {});
  }
});

document.addEventListener("keydown", (event) => {
  // A held Enter would press one button after another.
  if (event.repeat && event.key === "Enter" && !event.target.matches("textarea")) event.preventDefault();
});

// What is said of one choice shows only while that is chosen.
function followChoice(form) {
  all("[data-when]", form).forEach((each) => (each.hidden = each.dataset.when !== one("select", form).value));
}

function followLaunch(form) {
  const { variants, ramp, question, shadow } = collect(form);
  const different = new Set(variants.map((each) => JSON.stringify([each.prompts, each.params ?? {}])));
  one("[data-alike]", form).hidden = different.size === variants.length;
  one("[data-whole]", form).disabled = ramp.length > 0 || Boolean(shadow);
  one("[data-cheaper]", form).hidden = !question;
  all("[data-cheaper] [data-field]", form).forEach((field) => (field.disabled = !question));
  one("[data-better]", form).closest("label").hidden = Boolean(question);
}

document.addEventListener("input", ({ target }) => {
  const form = target.closest("form");
  if (!form) return;
  followChoice(form);
  if (form.dataset.shape === "launch") followLaunch(form);
  keep(form);
});

// `up` and `demo` print a link with the key after a #, which a browser sends to no server.
function signInFromLink() {
  const key = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("key");
  if (!key || !one("#key")) return;
  history.replaceState(null, "", location.pathname + location.search);
  one("#key").value = key;
  one("#key").form.requestSubmit();
}
addEventListener("hashchange", signInFromLink);

// Without its empty fields, the address of a search says only what was asked.
document.addEventListener("formdata", ({ formData }) => {
  const given = [...formData].filter(([, value]) => value !== "");
  [...formData.keys()].forEach((name) => formData.delete(name));
  given.forEach((entry) => formData.append(...entry));
});

restoreDrafts();
document.body.classList.remove("loading");
one("[autofocus]")?.focus();
schedule();
signInFromLink();
