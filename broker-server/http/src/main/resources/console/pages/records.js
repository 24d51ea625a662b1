import { ask } from "../api.js";
import { contents } from "../contents.js";
import { bytes, count, instant } from "../format.js";
import { html, nothing } from "../lit/lit-html.js";
import { badge, heading, section, step, table, topicLink } from "../parts.js";
import { changed, linkHere, linkTo } from "../place.js";
import { fixedPage, liveTail } from "../readers.js";

/** @import { Changes } from "../place.js" */
/** @import { Column } from "../parts.js" */
/** @import { Row, Skip } from "../readers.js" */
/** @import { RecordPage, ShownRecord } from "../views.js" */

const PAGE_RECORDS = 50;
const NO_TIMESTAMP = -1;
const FORMATS = { text: "Text", json: "JSON", hex: "Hex" };
const TRANSACTIONS = {
  COMMITTED: nothing,
  ABORTED: badge("bad", "Aborted"),
  UNDECIDED: badge("warn", "Undecided when read"),
};

/** @type {Changes} */
const NO_START = { offset: null, time: null, tail: null };

/** Starts at an offset or a time, or else shows the latest records. @param {URLSearchParams} query */
export function records(query) {
  const isLive = query.has("tail");
  const format = query.get("as") ?? "text";
  const read = isLive ? liveTail(query) : fixedPage(query);
  return async () => {
    const { page, partitions, rows, note } = await read();
    const whenEmpty = page.next < page.end ? "These offsets hold no records." : "There are no records from here on.";
    return html`${heading(`Partition ${query.get("partition") ?? 0}`, formats(format), trail(query))}
      ${toolbar(query, partitions, page)} ${note ? html`<p class="notice warn">${note}</p>` : nothing}
      ${section(
        isLive ? "Newest first" : "Records",
        table(rows, columns(query, format), isLive ? "Waiting for records…" : whenEmpty),
        steps(page, isLive),
      )}`;
  };
}

/** @param {URLSearchParams} query @param {string} format @returns {Column<Row>[]} */
function columns(query, format) {
  /** @param {(record: ShownRecord) => unknown} ofRecord @param {(skip: Skip) => unknown} [ofSkip] */
  const cell =
    (ofRecord, ofSkip = () => "") =>
    (/** @type {Row} */ row) =>
      "offset" in row ? ofRecord(row) : ofSkip(row);
  /** @param {Skip} skip */
  const skipped = ({ from, to }) =>
    html`<a href=${linkHere({ ...NO_START, offset: from })}>${badge("warn", `Skipped offsets ${count(from)} to ${count(to)}`)}</a>`;
  return [
    [
      "Offset",
      cell(
        ({ offset }) => html`<a href=${linkTo("record", { ...NO_START, offset }, query)}>${offset}</a>`,
        () => "⋮",
      ),
      "number",
    ],
    ["Time, UTC", cell(time), "faint"],
    ["Key", cell((record) => contents(record.key, format, false)), "wraps"],
    [
      "Value",
      cell((record) => html`${TRANSACTIONS[record.transaction]} ${contents(record.value, format, false)}`, skipped),
      "wraps wide",
    ],
    ["Headers", cell((record) => record.headerCount || ""), "number"],
  ];
}

/** @param {ShownRecord} record */
function time({ timeMs }) {
  return timeMs === NO_TIMESTAMP ? "none" : instant(timeMs);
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
  return html`${top}<p class="faint">${record.timeMs === NO_TIMESTAMP ? "No timestamp" : `${instant(record.timeMs)} UTC`} ${TRANSACTIONS[record.transaction]}</p>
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

/** A single form, so that submitting from any field applies all of them. @param {URLSearchParams} query @param {number} partitions @param {RecordPage} page */
function toolbar(query, partitions, page) {
  const isLive = query.has("tail");
  const tail = { ...NO_START, tail: isLive ? null : "" };
  /** @param {SubmitEvent} event */
  const onSubmit = (event) => {
    event.preventDefault();
    const [offset, time] = [field("offset").value, field("time").value];
    go(
      offset
        ? { ...NO_START, offset: Number(offset) }
        : time
          ? { ...NO_START, time: Date.parse(`${time}Z`) }
          : { offset: null },
    );
  };
  /** @param {MouseEvent} event */
  const onTail = (event) => {
    event.preventDefault();
    go(tail);
  };
  /** @param {string} name */
  const clear = (name) => () => {
    field(name).value = "";
  };
  return html`<form class="card tools toolbar" @submit=${onSubmit}>
    <label>Partition <input name="partition" type="number" min="0" max=${partitions - 1} required value=${query.get("partition") ?? "0"} /></label>
    <label>Offset <input name="offset" type="number" min="0" @input=${clear("time")} /></label>
    <label>Time, UTC <input name="time" type="datetime-local" step="1" min="1970-01-01T00:00" @input=${clear("offset")} /></label>
    <button>Go</button>
    <a class="button" aria-current=${isLive} href=${linkHere(tail)} @click=${onTail}>Live tail</a>
    <span class="faint">${page.end > page.start ? `Offsets ${count(page.start)} to ${count(page.end - 1)}` : "Empty"}</span>
  </form>`;
}

/** @param {string} name */
function field(name) {
  return /** @type {HTMLInputElement} */ (document.querySelector(`.toolbar [name=${name}]`));
}

/** Navigates within the partition that the toolbar shows. @param {Changes} start */
function go(start) {
  if (field("partition").reportValidity()) {
    location.assign(linkHere({ ...start, partition: field("partition").valueAsNumber }));
  }
}

/** @param {RecordPage} page @param {boolean} isLive */
function steps({ first, next, start, end }, isLive) {
  /** @param {number} offset */
  const from = (offset) => linkHere({ ...NO_START, offset });
  return isLive
    ? nothing
    : html`<div class="tools">
    ${step("Oldest", from(start), first > start)} ${step("Older", from(Math.max(start, first - PAGE_RECORDS)), first > start)}
    ${step("Newer", from(next), next < end)} ${step("Newest", from(Math.max(start, end - PAGE_RECORDS)), next < end)}
  </div>`;
}
