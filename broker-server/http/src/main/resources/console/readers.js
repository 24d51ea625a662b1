// The two ways in which the record browser reads a partition. Each gives a function that is called at every refresh.
import { ask } from "./api.js";
import { count } from "./format.js";
import { changed } from "./place.js";

/** @import { ShownRecord, Views } from "./views.js" */
/** @typedef {{ from: number, to: number }} Skip Offsets that the live tail did not read, both ends included. */
/** @typedef {ShownRecord | Skip} Row */
/** @typedef {() => Promise<Views["records"] & { rows: Row[], note: string }>} Reader */

const TAIL_ROWS = 200;
const SKIPPED = "The tail has skipped records to keep up. The list shows where.";
const RECREATED = "The topic was deleted and created again. These are the new topic's records.";

/** Newest first. @param {URLSearchParams} query @returns {Reader} */
export function liveTail(query) {
  /** @param {number | null} offset */
  const from = (offset) => ask("records", changed(query, { offset, time: null }));
  /** @type {Views["records"] | null} */
  let last = null;
  /** @type {Row[]} */
  let rows = [];
  let note = "";
  return async () => {
    let read = await from(last?.page.next ?? null);
    if (last !== null && read.page.topicId !== last.page.topicId) {
      [last, rows, note] = [null, [], RECREATED];
      read = await from(null);
    }
    const { first, records } = read.page;
    const expected = last?.page.next ?? first;
    const skips = first > expected ? [{ from: expected, to: first - 1 }] : [];
    // After a change of leader the partition may end earlier than it did.
    const older = rows.filter((row) => ("offset" in row ? row.offset : row.from) < first);
    rows = [...records.toReversed(), ...skips, ...older].slice(0, TAIL_ROWS);
    last = read;
    return { ...read, rows, note: rows.some((row) => "from" in row) ? `${note} ${SKIPPED}` : note };
  };
}

/** A fixed page: its rows stay for as long as the partition has them. @param {URLSearchParams} query @returns {Reader} */
export function fixedPage(query) {
  const wanted = query.has("offset") || query.has("time") ? query : changed(query, { tail: "" });
  // Reads no record, and tells where the partition now starts and ends.
  const bounds = changed(query, { offset: Number.MAX_SAFE_INTEGER, time: null });
  /** @type {Views["records"] | null} */
  let read = null;
  let isRecreated = false;
  return async () => {
    const now = read && (await ask("records", bounds));
    if (read === null || now === null || isOutdated(read.page, now.page)) {
      isRecreated ||= read?.page.topicId !== now?.page.topicId;
      read = await ask("records", wanted);
    } else {
      read = { ...now, page: { ...read.page, start: now.page.start, end: now.page.end } };
    }
    const offset = Number(query.get("offset") ?? read.page.start);
    const early =
      offset < read.page.start
        ? `The partition no longer has offset ${count(offset)}, so the page begins at its start.`
        : "";
    const late = offset > read.page.end ? `The partition has not reached offset ${count(offset)}.` : "";
    return { ...read, rows: late ? [] : read.page.records, note: isRecreated ? RECREATED : early || late };
  };
}

/** @param {Views["records"]["page"]} shown @param {Views["records"]["page"]} now */
function isOutdated(shown, now) {
  const hasFirstRecords = shown.records.length === 0 && shown.next === shown.end && now.end > shown.end;
  return now.topicId !== shown.topicId || now.start > shown.first || now.end < shown.next || hasFirstRecords;
}
