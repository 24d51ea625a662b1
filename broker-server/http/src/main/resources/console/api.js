/** @import { Views } from "./views.js" */

const PATIENCE_MS = 15_000;

/** The broker has answered, and said no. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @template {keyof Views} Name
 * @param {Name} view
 * @param {URLSearchParams} [query]
 * @returns {Promise<Views[Name]>}
 */
export async function ask(view, query) {
  // The page's own address may hold a name and password, which fetch refuses.
  const url = `${location.origin}${location.pathname}console/${view}?${query ?? ""}`;
  const reply = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!reply.ok) {
    throw new Refusal(reply.status, (await reply.text()).trim());
  }
  return reply.json();
}
