// What was typed in a form and not yet sent. The browser keeps it until the server has it.

import { debateOf } from "./server.js";

const boxes = (form) =>
  [...form.querySelectorAll("input, select, textarea")].filter((box) => box.type !== "hidden");
const isTouched = (box) =>
  box.options ? !box.selectedOptions[0].defaultSelected : box.value !== box.defaultValue;

/** Only these are sent, so that a box left alone never undoes a colleague's change. */
export const touched = (form) =>
  Object.fromEntries(boxes(form).filter(isTouched).map((box) => [box.name, box.value]));

function keyOf(element) {
  const keys = element.dataset.draft.split(" ").map((key) => `draft ${debateOf(element)} ${key}`);
  return keys.find((key) => key in localStorage) ?? keys[0];
}

/** Marks the forms and the rows of the queue that have a draft. */
export function markDrafts() {
  for (const element of document.querySelectorAll("[data-draft]")) {
    element.classList.toggle("drafted", keyOf(element) in localStorage);
  }
}

export function keepDraft(form) {
  const draft = touched(form);
  if (Object.keys(draft).length) localStorage[keyOf(form)] = JSON.stringify(draft);
  else localStorage.removeItem(keyOf(form));
  for (const box of boxes(form)) box.classList.toggle("touched", box.name in draft);
  markDrafts();
}

export function restoreDraft(form) {
  const draft = JSON.parse(localStorage[keyOf(form)] ?? "{}");
  for (const box of boxes(form).filter(({ name }) => name in draft)) {
    if (box.options && ![...box.options].some(({ value }) => value === draft[box.name])) continue;
    box.value = draft[box.name];
    box.classList.add("touched");
    box.closest("details")?.setAttribute("open", "");
  }
}

/** Returns what to call once the server has the draft. Anything typed meanwhile stays. */
export function sendingDraft(form) {
  if (!form.dataset.draft) return () => {};
  const key = keyOf(form);
  const sent = localStorage[key];
  return () => localStorage[key] === sent && localStorage.removeItem(key);
}
