// The transcript, the queue and the open flag. Only its editor's own act changes the open flag.

import { prepare, sayFailure } from "./forms.js";
import { refresh, release } from "./regions.js";
import { call, parse } from "./server.js";

const AT_END_PX = 40;
const MOST_PASSED = 500;
const narrow = matchMedia("(max-width: 900px)");

export class Workspace {
  view = "To review";
  seen = null;
  passed = [];
  opening = 0;

  constructor(root) {
    this.root = root;
    this.feed = root.querySelector(".feed");
    this.panel = root.querySelector(".panel");
    this.queue = root.querySelector("[data-region=queue]");
    this.remembered = `open ${root.dataset.debate}`;
    this.feed.addEventListener("scroll", () => root.classList.toggle("behind", !this.atEnd));
    root.addEventListener("click", (event) => this.click(event.target));
    if (this.queue && sessionStorage[this.remembered]) this.open(+sessionStorage[this.remembered]);
    this.navigated();
  }

  get screen() {
    return { ...this.root.dataset, view: this.view, seen: this.seen };
  }

  get atEnd() {
    return this.feed.scrollHeight - this.feed.scrollTop - this.feed.clientHeight < AT_END_PX;
  }

  /** The transcript page shows the sentence that its address names. */
  navigated() {
    const at = new URLSearchParams(location.search).get("at");
    if (!this.queue && /^\d{1,9}$/.test(at)) this.open(+at, { reveal: true });
  }

  click(target) {
    const opens = target.closest("[data-opens]")?.dataset.opens;
    const inFeed = this.feed.contains(target);
    const { isCollapsed, anchorNode } = getSelection();
    const copying = inFeed && !isCollapsed && this.feed.contains(anchorNode);
    if (opens && !copying) this.pick(+opens, { reveal: !inFeed && !this.queue });
    else if (target.closest(".next")) this.next();
    else if (target.closest(".latest")) this.feed.scrollTop = this.feed.scrollHeight;
    else if (target.closest(".close")) this.show({ seen: null, html: "" });
    else if (target.closest("[data-view]")) {
      this.view = target.closest("[data-view]").dataset.view;
      release(this.queue);
      this.root.dispatchEvent(new Event("stale", { bubbles: true }));
    }
  }

  /** On the transcript page, the next flag is the next one spoken. */
  next() {
    if (this.queue) return this.open(null);
    const marked = [...this.feed.querySelectorAll("mark")].map((mark) => +mark.dataset.opens);
    const seq = marked.find((each) => each > (this.seen?.last ?? -1)) ?? marked[0];
    if (seq !== undefined) this.pick(seq, { reveal: true });
  }

  async pick(seq, how) {
    if (!this.queue) {
      const address = new URL(location);
      address.searchParams.set("at", seq);
      if (address.href !== location.href) history.pushState(null, "", address);
    }
    await this.open(seq, how);
    if (this.queue && narrow.matches) this.panel.scrollIntoView();
  }

  /** With no `seq`, the next in the queue that no colleague has open. */
  async open(seq, { reveal = false } = {}) {
    const turn = ++this.opening;
    this.panel.inert = true;
    try {
      const opened = await call("open", { ...this.screen, seq, passed: this.passed });
      if (turn !== this.opening) return;
      this.revealing = reveal ? seq : undefined;
      this.show(opened);
    } catch (error) {
      sayFailure(error);
    } finally {
      if (turn === this.opening) this.panel.inert = false;
    }
  }

  show({ seen, html }) {
    this.seen = seen;
    this.panel.replaceChildren(parse(html));
    prepare(this.panel);
    if (seen) this.passed = [...this.passed.slice(-MOST_PASSED), seen.first];
    if (this.queue) sessionStorage[this.remembered] = seen?.first ?? "";
    this.highlight();
    if (seen) this.root.dispatchEvent(new Event("stale", { bubbles: true }));
  }

  highlight() {
    const { first, last } = this.seen ?? {};
    for (const each of this.root.querySelectorAll(".feed [id], .queued")) {
      each.classList.toggle("current", first <= +each.dataset.opens && +each.dataset.opens <= last);
    }
    const wanted = this.feed.querySelector(`#s${this.revealing}`);
    if (wanted) {
      const above = wanted.getBoundingClientRect().top - this.feed.getBoundingClientRect().top;
      this.feed.scrollTop += above - this.feed.clientHeight / 6;
      this.revealing = undefined;
    }
  }

  /** A decision on the open flag moves on. Anything else shows that flag as it now is. */
  sent(asked, form) {
    const decided = ["confirm", "dismiss"].includes(asked.do) && this.view === "To review";
    const stillOpen = asked.do === "undo" || (this.panel.contains(form) && !this.panel.inert);
    if (asked.debate !== this.root.dataset.debate || !stillOpen) return;
    if (decided && this.queue) this.open(null);
    else this.open(+asked.first, { reveal: asked.do === "undo" && !this.queue });
  }

  async refresh() {
    await refresh(this.root, this.screen, (patchAll) => {
      const following = this.atEnd && (this.queue || this.feed.children.length);
      patchAll();
      if (following) this.feed.scrollTop = this.feed.scrollHeight;
      this.root.classList.toggle("behind", !this.atEnd);
      this.highlight();
    });
    const idle = this.queue && !this.seen && !this.panel.inert && this.view === "To review";
    // A queue with no stamp is being held still, and may have a free flag behind it.
    if (idle && (!this.queue.stamp || this.queue.querySelector(".queued:not(.taken)"))) {
      await this.open(null);
    }
  }
}
