import { bytes, count, duration, instant, printable } from "../format.js";
import { html, nothing } from "../lit/lit-html.js";
import { badge, section, table } from "../parts.js";

/** @import { Broker, Overview } from "../views.js" */

/** As in the alert. */
const MAX_UPLOAD_LAG_MS = 15 * 60 * 1000;

/** @param {Broker} broker */
export function lagsInUploads({ totals }) {
  return (totals?.uploadLagMs ?? 0) > MAX_UPLOAD_LAG_MS;
}

/** The overview's section on tiered storage and backups. @param {Overview} cluster */
export function objectStore({ store, brokers }) {
  if (!store) {
    return nothing;
  }
  const backup = store.lastCutMs === null ? "No backup" : `Latest backup ${instant(store.lastCutMs)}`;
  return section(
    "Object store",
    table(
      brokers.filter((broker) => broker.totals),
      [
        ["Broker", (broker) => broker.id],
        ["Uploads", uploads, "wraps"],
        ["Due", ({ totals }) => bytes(totals?.uploadLagBytes), "number"],
        ["Oldest due for", ({ totals }) => (totals?.uploadLagMs ? duration(totals.uploadLagMs) : "–"), "number"],
      ],
      "No broker answers.",
    ),
    html`<span class="faint">${bytes(store.sizeBytes)} in ${count(store.segments)} segments · ${backup}</span>`,
  );
}

/** @param {Broker} broker */
function uploads(broker) {
  if (broker.totals?.storeProblem) {
    return html`${badge("bad", "Failing")} ${printable(broker.totals.storeProblem)}`;
  }
  return lagsInUploads(broker) ? badge("warn", "Behind") : badge("good", "Working");
}
