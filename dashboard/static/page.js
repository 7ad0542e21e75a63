// The pages' script. Streamlit draws a page once for each address, and this keeps it alive.

import { keepDraft } from "./drafts.js";
import { pressKey, sayFailure, send } from "./forms.js";
import { refresh, release } from "./regions.js";
import { NoAnswer, Refusal } from "./server.js";
import { Workspace } from "./workspace.js";

const POLL_MS = 500;
const roots = () => [...document.querySelectorAll(".stApp [data-debate]")];
const workspace = () => document.querySelector(".workspace")?.workspace;
let wake = () => {};
let stale = false;

function pollSoon() {
  stale = true;
  wake();
}

/** Streamlit draws the page again whenever the browser's history moves. */
function go(address, how = "pushState") {
  history[how](null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

function mount(root) {
  root.mounted = true;
  if (root.matches(".workspace")) root.workspace = new Workspace(root);
  if (root.matches("header")) {
    root.querySelector(".editor").value = localStorage.editor ?? "";
    // A copied address must go on meaning this debate when a later one has been stored.
    const address = new URL(location);
    if (root.dataset.debate && !address.searchParams.get("debate")) {
      address.searchParams.set("debate", root.dataset.debate);
      history.replaceState(null, "", address);
    }
  }
  pollSoon();
}

async function keepUp() {
  for (;;) {
    stale = false;
    const polls = roots().map((root) => root.workspace?.refresh() ?? refresh(root, root.dataset));
    const errors = (await Promise.allSettled(polls)).flatMap(({ reason }) => reason ?? []);
    document.body.classList.toggle("disconnected", errors.length > 0);
    for (const error of errors) {
      if (error instanceof Refusal) sayFailure(error);
      else if (!(error instanceof NoAnswer)) reportError(error);
    }
    const arrived = document.querySelector("[data-follow]");
    if (arrived) go(arrived.href, "replaceState");
    arrived?.removeAttribute("data-follow");
    if (!stale) await new Promise((resolve) => setTimeout((wake = resolve), POLL_MS));
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest('.dw a[href^="?"]');
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go(link.href);
  }
});

document.addEventListener("input", ({ target }) => {
  if (target.matches(".editor")) localStorage.editor = target.value;
  else if (target.matches("[data-goes]")) go(target.value);
  else if (target.form?.dataset.draft) keepDraft(target.form);
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.closest(".dw")) return;
  event.preventDefault();
  if (!form.dataset.call) return go(`?${new URLSearchParams(new FormData(form))}`);
  const asked = await send(form, event.submitter);
  if (asked) {
    if (form.contains(document.activeElement)) document.activeElement.blur();
    const region = form.closest("[data-region]");
    if (region) release(region);
    workspace()?.sent(asked, form);
  }
  pollSoon();
});

document.addEventListener("keydown", pressKey);
document.addEventListener("stale", pollSoon);
addEventListener("popstate", () => workspace()?.navigated());

const mountNew = () => roots().filter((root) => !root.mounted).forEach(mount);
new MutationObserver(mountNew).observe(document.body, { childList: true, subtree: true });
mountNew();
keepUp();
