import { ask } from "../api.js";
import { contents } from "../contents.js";
import { bytes, count, instant } from "../format.js";
import { html, nothing } from "../lit/lit-html.js";
import { heading, section, step, table, topicLink } from "../parts.js";
import { changed, linkHere, linkTo } from "../place.js";

/** @import { Changes } from "../place.js" */
/** @import { RecordPage, ShownRecord, Views } from "../views.js" */

const PAGE_RECORDS = 50;
const TAIL_RECORDS = 200;
const FORMATS = { text: "Text", json: "JSON", hex: "Hex" };

/** @type {Changes} */
const NO_START = { offset: null, time: null, tail: null };

/** Starts at an offset or a time, or else shows the latest records. @param {URLSearchParams} query */
export function records(query) {
  const isLive = query.has("tail");
  const format = query.get("as") ?? "text";
  /** @type {Views["records"] | null} */
  let read = null;
  /** @type {ShownRecord[]} */
  let rows = [];
  return async () => {
    if (read === null || isLive) {
      const hasStart = query.has("offset") || query.has("time");
      read = await ask("records", hasStart ? query : changed(query, { tail: "", offset: read?.page.next ?? null }));
      rows = isLive ? [...read.page.records.toReversed(), ...rows].slice(0, TAIL_RECORDS) : read.page.records;
    }
    const { page, partitions } = read;
    return html`${heading(`Partition ${query.get("partition") ?? 0}`, formats(format), trail(query))}
      ${toolbar(query, partitions, page)}
      ${section(
        isLive ? "Newest first" : "Records",
        table(
          rows,
          [
            [
              "Offset",
              ({ offset }) => html`<a href=${linkTo("record", { ...NO_START, offset }, query)}>${offset}</a>`,
              "number",
            ],
            ["Time, UTC", (record) => instant(record.timeMs), "faint"],
            ["Key", (record) => contents(record.key, format, false), "wraps"],
            ["Value", (record) => contents(record.value, format, false), "wraps wide"],
            ["Headers", (record) => record.headerCount || "", "number"],
          ],
          isLive ? "Waiting for records…" : "There are no records from here on.",
        ),
        steps(page, isLive),
      )}`;
  };
}

/** @param {URLSearchParams} query */
export function record(query) {
  const format = query.get("as") ?? "text";
  /** @type {unknown} */
  let drawn = null;
  return async () => {
    drawn ??= single((await ask("records", changed(query, { single: "" }))).page.records[0], query, format);
    return drawn;
  };
}

/** @param {ShownRecord | undefined} record @param {URLSearchParams} query @param {string} format */
function single(record, query, format) {
  const top = heading(
    `Offset ${query.get("offset")}`,
    formats(format),
    html`${trail(query)} / <a href=${linkTo("records", {}, query)}>Partition ${query.get("partition") ?? 0}</a>`,
  );
  if (record === undefined || String(record.offset) !== query.get("offset")) {
    return html`${top}<p class="card empty">The partition has no record at this offset.</p>`;
  }
  /** @param {string} title @param {ShownRecord["key"]} excerpt */
  const part = (title, excerpt) =>
    section(
      title,
      html`<div class="sheet">${contents(excerpt, format, true)}</div>`,
      html`<span class="faint">${bytes(excerpt?.size)}</span>`,
    );
  return html`${top}<p class="faint">${instant(record.timeMs)} UTC</p>
    ${part("Key", record.key)} ${part("Value", record.value)}
    ${section(
      "Headers",
      table(
        record.headers,
        [
          ["Name", (header) => contents(header.key, "text", false), "wraps"],
          ["Value", (header) => contents(header.value, format, false), "wraps wide"],
        ],
        "It has none.",
      ),
      record.headers.length < record.headerCount
        ? html`<span class="faint">The first ${record.headers.length} of ${count(record.headerCount)}</span>`
        : nothing,
    )}`;
}

/** @param {URLSearchParams} query */
function trail(query) {
  return html`<a href=${linkTo("topics")}>Topics</a> / ${topicLink(query.get("topic") ?? "")}`;
}

/** @param {string} chosen */
function formats(chosen) {
  return Object.entries(FORMATS).map(
    ([as, title]) => html`<a class="button" aria-current=${as === chosen} href=${linkHere({ as })}>${title}</a>`,
  );
}

/** @param {URLSearchParams} query @param {number} partitions @param {RecordPage} page */
function toolbar(query, partitions, page) {
  const isLive = query.has("tail");
  return html`<div class="card tools toolbar">
    ${form(
      html`<label>Partition <input type="number" min="0" max=${partitions - 1} required .value=${query.get("partition") ?? "0"} /></label>`,
      (partition) => ({ partition, offset: null }),
    )}
    ${form(html`<label>Offset <input type="number" min="0" required /></label>`, (offset) => ({ ...NO_START, offset }))}
    ${form(
      html`<label>Time, UTC <input type="datetime-local" step="1" min="1970-01-01T00:00" required /></label>`,
      (time) => ({ ...NO_START, time: Date.parse(`${time}Z`) }),
    )}
    <a class="button" aria-current=${isLive} href=${linkHere({ ...NO_START, tail: isLive ? null : "" })}>Live tail</a>
    <span class="faint">${page.end > page.start ? `Offsets ${count(page.start)} to ${count(page.end - 1)}` : "Empty"}</span>
  </div>`;
}

/** @param {unknown} field @param {(value: string) => Changes} changesFor */
function form(field, changesFor) {
  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  const onSubmit = (event) => {
    event.preventDefault();
    location.assign(linkHere(changesFor(event.target.querySelector("input")?.value ?? "")));
  };
  return html`<form class="tools" @submit=${onSubmit}>${field}<button>Go</button></form>`;
}

/** @param {RecordPage} page @param {boolean} isLive */
function steps({ first, next, start, end }, isLive) {
  /** @param {number} offset */
  const from = (offset) => linkHere({ ...NO_START, offset });
  return isLive
    ? nothing
    : html`<div class="tools">
    ${step("Oldest", from(start), first > start)} ${step("Older", from(Math.max(start, first - PAGE_RECORDS)), first > start)}
    ${step("Newer", from(next), next < end)} ${step("Newest", linkHere(NO_START), true)}
  </div>`;
}
