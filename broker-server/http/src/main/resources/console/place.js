// The navigation state. All of it is in the URL, so that links and the back button work.

/** @typedef {Record<string, string | number | null>} Changes A null removes the parameter. */

export function here() {
  const [path = "", ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { page: path, query: new URLSearchParams(query.join("?")) };
}

/** @param {URLSearchParams} query @param {Changes} changes */
export function changed(query, changes) {
  const result = new URLSearchParams(query);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) {
      result.delete(name);
    } else {
      result.set(name, String(value));
    }
  }
  return result;
}

/** @param {string} page @param {Changes} [parameters] @param {URLSearchParams} [base] */
export function linkTo(page, parameters = {}, base = new URLSearchParams()) {
  const query = changed(base, parameters).toString();
  return `#/${page}${query && "?"}${query}`;
}

/** @param {Changes} changes */
export function linkHere(changes) {
  return linkTo(here().page, changes, here().query);
}

/** Adds no step to the browser's history. @param {Changes} changes */
export function adjust(changes) {
  location.replace(linkHere(changes));
}
