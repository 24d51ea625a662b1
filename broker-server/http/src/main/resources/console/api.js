/** @import { Views } from "./views.js" */

const PATIENCE_MS = 15_000;

/** An HTTP error response from the broker, as opposed to no response. */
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
  const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) {
    throw new Refusal(response.status, (await response.text()).trim());
  }
  return response.json();
}
