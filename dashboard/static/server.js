// Calls to the dashboard's server, which say who is asking.

const TIMEOUT_MS = 20000;
const tab = (sessionStorage.tab ??= Math.random().toString(36).slice(2));

/** The server's own reason for doing nothing. */
export class Refusal extends Error {}

export class NoAnswer extends Error {}

function noAnswer() {
  throw new NoAnswer();
}

export async function call(name, asked) {
  const reply = await fetch(`./desk/${name}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ tab, editor: (localStorage.editor ?? "").trim(), ...asked }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(noAnswer);
  if (reply.status === 401) location.reload();
  const answer = await reply.json().catch(noAnswer);
  if (!reply.ok) throw new Refusal(answer.error);
  return answer;
}

/** The server escapes all that users wrote. */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

export const debateOf = (element) => element.closest("[data-debate]").dataset.debate;
