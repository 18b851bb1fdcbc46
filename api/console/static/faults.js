// Says a refusal in the form's words: the API names a field by its path, and a person by its label.
import { all, one } from "./dom.js";

const PLAINER = [
  [/^Field required|^String should have at least 1 character$/, "must be filled in"],
  [/^String should match pattern.*/, "has characters that it may not have"],
  [/^List should have at least (\d+) items? after validation.*/, "give at least $1"],
  [/^List should have at most (\d+) items? after validation.*/, "give at most $1"],
  [/^(String|Input|Value) should/, "must"],
  [/greater than or equal to/, "at least"],
  [/less than or equal to/, "at most"],
  [/a valid integer.*/, "a whole number"],
  [/ \(--[a-z-]+\)/g, ""],
  [/require_audits is false/, "no audits are asked for"],
  [/\brequire_audits\b/, "asking for audits"],
  [/\bauto_ship\b/, "automatic shipping"],
  [/\brelative_margin\b/, "percentage"],
  [/\ban? target_url\b/, "an address to call"],
  [/`shadow`/, "shadows"],
];

const labelOf = (node) =>
  node.dataset.label ?? node.ariaLabel ?? node.labels?.[0]?.textContent.trim().split("\n")[0].trim();

function find(form, path) {
  let [node, row] = [form, ""];
  for (const [, name, index] of path.matchAll(/([^.[\]]+)(?:\[(\d+)\])?/g)) {
    const named = ({ dataset }) => [dataset.field, dataset.list, dataset.object].includes(name);
    node = all("[data-field], [data-list], [data-object]", node).find(named) ?? node;
    if (index && node.dataset.list) [node, row] = [node.children[index] ?? node, ` in row ${+index + 1}`];
  }
  return { node, name: node === form ? "" : (labelOf(node) ?? "").concat(row).replace(/^ in r/, "R") };
}

function reword(form, fault) {
  const [, path = "", told] = fault.match(/^(?:([a-z_][^\s:]*): )?([^]*)$/);
  const { node, name } = find(form, path);
  if (node.matches("[data-field]")) node.ariaInvalid = "true";
  const key = (word) => {
    const shown = find(form, word).name || one(`option[value=${word}]`, form)?.textContent;
    return shown && shown !== word ? `“${shown}”` : word;
  };
  const message = PLAINER.reduce((text, rule) => text.replace(...rule), told).replace(/\b[a-z]+(_[a-z]+)+\b/g, key);
  return name ? `${name}: ${message}` : message;
}

export function clearFault(form) {
  one(".fault", form)?.replaceChildren();
  all("[aria-invalid]", form).forEach((field) => (field.ariaInvalid = null));
  all(".conflict", form).forEach((each) => (each.hidden = true));
}

export function explain(form, detail) {
  const words = detail.split(/; (?=[a-z_][^\s:]*: )/).map((fault) => reword(form, fault));
  if (detail.startsWith("base_")) all(".conflict", form).forEach((each) => (each.hidden = false));
  one("[aria-invalid]", form)?.focus();
  return words.map((each) => each.replace(/\.?$/, ".")).join(" ");
}
