// Takes a reviewer's keys and clicks in order, each for the turn that they meant.
import { all, one, say } from "./dom.js";
import { submit } from "./forms.js";
import { refresh } from "./refresh.js";

const UNDO = "u";
const UNREAD = "That came too soon to be meant for this turn, so it was not taken.";

let underWay;

async function act(key) {
  const button = all("[aria-keyshortcuts]").find((each) => each.ariaKeyShortcuts === key);
  if (!button) return false;
  if (button.matches(":disabled")) return say(UNREAD);
  return button.type === "submit" ? submit(button.form, button) : refresh(true);
}

// An undo waits for the score before it, and a score for the turn that an undo brings back.
// A second score would be for a turn that nobody has seen.
function press(key) {
  const before = underWay;
  if (before && (before.key === UNDO) === (key === UNDO)) return say(UNREAD);
  const done = before ? before.done.then((worked) => worked && act(key)) : act(key);
  underWay = { key, done };
  done.finally(() => underWay?.done === done && (underWay = undefined));
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[aria-keyshortcuts]");
  if (!button) return;
  event.preventDefault();
  press(button.ariaKeyShortcuts);
});

document.addEventListener("keydown", ({ key, repeat, ctrlKey, metaKey, altKey }) => {
  if (/^\w$/.test(key) && !(repeat || ctrlKey || metaKey || altKey) && one("[aria-keyshortcuts]")) press(key);
});
