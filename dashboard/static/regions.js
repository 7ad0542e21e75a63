// Keeps each [data-region] up to date, a row at a time. dashboard/regions.py writes the rows.

import { markDrafts } from "./drafts.js";
import { disarm, prepare } from "./forms.js";
import { call, parse } from "./server.js";

const canHover = matchMedia("(hover: hover)");

function isHeld(region) {
  const paused = region.parentElement.querySelector(".pause")?.checked;
  const pointedAt = canHover.matches && region.matches(":hover");
  return "holds" in region.dataset && !region.released && (paused || pointedAt);
}

const markOf = (row) => row?.dataset.mark;

function draw({ key, mark, html }, old) {
  const row = parse(html).firstElementChild;
  Object.assign(row.dataset, { row: key, mark });
  if (old?.matches("details[open]")) row.open = true;
  return row;
}

/** A box that is being typed in is not redrawn. If it is out of date, the server refuses it. */
const isTypedIn = (row) => row.querySelector("input:focus");

/** A held region keeps each row in its place. Returns how many new rows wait behind it. */
function patch(region, rows) {
  const drawn = new Map([...region.children].map((row) => [row.dataset.row, row]));
  const listed = new Set(rows.map(({ key }) => key));
  const held = isHeld(region) && region.querySelector("button");
  const fresh = [];
  let moved = false;
  for (const [key, row] of drawn) {
    row.inert = !listed.has(key);
    if (row.inert && !held) {
      row.remove();
      moved = true;
    }
  }
  let place = region.firstElementChild;
  for (const wanted of rows.filter(({ key }) => !held || drawn.has(key))) {
    const old = drawn.get(wanted.key);
    const kept = old && (markOf(old) === wanted.mark || isTypedIn(old));
    const row = kept ? old : draw(wanted, old);
    if (!kept) {
      fresh.push(row);
      old?.replaceWith(row);
      if (place === old) place = row;
    }
    if (row === place) place = row.nextElementSibling;
    else if (!held) {
      region.insertBefore(row, place);
      moved = true;
    }
  }
  fresh.forEach(prepare);
  if (moved) disarm(region);
  return rows.filter(({ key }) => held && !drawn.has(key) && key !== "empty").length;
}

function update(region, rows, stamp) {
  // A row that is redrawn between a press and its release would lose the click.
  if (region.matches(":active")) return;
  const waiting = patch(region, rows);
  const note = "holds" in region.dataset && region.parentElement.querySelector(".held");
  if (note) note.textContent = waiting ? `Held still: ${waiting} new` : "";
  const caughtUp = `${[...region.children].map(markOf)}` === `${rows.map(({ mark }) => mark)}`;
  region.stamp = caughtUp ? stamp : "";
}

/** `screen` says what else the regions under `root` depend on. */
export async function refresh(root, screen, aroundPatch = (patchAll) => patchAll()) {
  const regions = [...root.querySelectorAll("[data-region]")];
  const drawn = regions.map((region) => [
    region.dataset.region,
    { stamp: (!region.released && region.stamp) || "", marks: [...region.children].map(markOf) },
  ]);
  const released = regions.filter((region) => region.released);
  const answer = await call("poll", { ...screen, regions: Object.fromEntries(drawn) });
  const changed = regions.filter((each) => each.isConnected && answer.regions[each.dataset.region]);
  if (!changed.length) return;
  aroundPatch(() => {
    for (const each of changed) update(each, answer.regions[each.dataset.region], answer.stamp);
  });
  for (const region of released) region.released = false;
  markDrafts();
}

/** After the editor's own act, a region catches up even under the pointer. */
export function release(region) {
  region.released = true;
}
