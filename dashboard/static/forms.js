// Sends forms, acknowledges them, and keeps a click or a key from landing on what was not read.

import { restoreDraft, sendingDraft, touched } from "./drafts.js";
import { call, debateOf, parse, Refusal } from "./server.js";

// Longer than a slow double click, and shorter than reading a quote.
const UNREAD_MS = 800;
const ACKNOWLEDGED_MS = 20000;
const TYPING_MS = 1000;

const toast = Object.assign(document.createElement("div"), { className: "dw toast", role: "status" });
document.body.append(toast);
let clearing;
let strayKeyAt = -Infinity;

/** For anything that has just appeared or moved. */
export function disarm(element) {
  for (const button of element.querySelectorAll("[data-decides]")) {
    button.disabled = true;
    clearTimeout(button.arming);
    button.arming = setTimeout(() => (button.disabled = false), UNREAD_MS);
  }
}

/** For anything that has just been put on the page. */
export function prepare(element) {
  disarm(element);
  const forms = "form[data-draft]";
  (element.matches(forms) ? [element] : element.querySelectorAll(forms)).forEach(restoreDraft);
}

function say(content, failed) {
  toast.replaceChildren(content);
  toast.classList.toggle("failed", failed);
  disarm(toast);
  clearTimeout(clearing);
  clearing = setTimeout(() => toast.replaceChildren(), ACKNOWLEDGED_MS);
}

export function sayFailure(error) {
  const unknown = "No answer from debatewatch. Check whether it was done once it is back.";
  say(`▲ ${error instanceof Refusal ? `Not done. ${error.message}` : unknown}`, true);
}

/** Returns what was sent, or nothing if it was not done. */
export async function send(form, button) {
  if (form.ariaBusy) return;
  const fixed = [...form.querySelectorAll("[type=hidden]"), button].filter((each) => each?.name);
  const asked = { debate: debateOf(form), ...touched(form) };
  for (const { name, value } of fixed) asked[name] = value;
  const forgetDraft = sendingDraft(form);
  form.ariaBusy = "true";
  try {
    const { html } = await call(form.dataset.call, asked);
    forgetDraft();
    say(parse(html), false);
    disarm(form);
    return asked;
  } catch (error) {
    sayFailure(error);
  } finally {
    form.ariaBusy = null;
  }
}

/** Presses the button that the key names, unless the editor seems to be typing. */
export function pressKey(event) {
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  const box = event.target.closest("input:not([type=checkbox]), select, textarea");
  if (box && event.key === "Escape") box.blur();
  if (box || modified || event.repeat || event.key.length !== 1) return;
  const button = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!button || event.timeStamp - strayKeyAt < TYPING_MS) strayKeyAt = event.timeStamp;
  else button.click();
}
