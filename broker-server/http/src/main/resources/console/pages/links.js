import { ask } from "../api.js";
import { byteRate, count, duration, printable, several } from "../format.js";
import { html } from "../lit/lit-html.js";
import { atLeast, badge, heading, pager, section, table, topicLink } from "../parts.js";

/** @import { Tone } from "../parts.js" */
/** @import { LinkRow, CopyRow } from "../views.js" */

/** @type {Record<CopyRow["state"], [Tone, string]>} */
const STATES = {
  NOT_COPIED: ["bad", "Not copied"],
  COPYING: ["good", "Copying"],
  PROMOTING: ["warn", "Promoting"],
  PROMOTED: ["plain", "Promoted"],
};

/** @param {LinkRow} link */
function linkBadge(link) {
  if (link.problemCount > 0) {
    return badge("bad", several(link.problemCount, "problem"));
  }
  return link.paused ? badge("warn", "Paused") : badge("good", "Running");
}

/** @param {CopyRow} row */
function topicBadge({ state, problem }) {
  return state === "COPYING" && problem !== "" ? badge("bad", "Held up") : badge(...STATES[state]);
}

/** @param {URLSearchParams} query */
export function links(query) {
  return async () => {
    const { links, topics } = await ask("links", query);
    return html`${heading("Links")}
      ${links.flatMap(({ name, problems }) => problems.map((problem) => html`<p class="notice bad">${name}: ${printable(problem)}</p>`))}
      ${section(
        "Sources",
        table(
          links,
          [
            ["Link", ({ name }) => name, "wraps"],
            ["State", linkBadge],
            ["Source", ({ source }) => source, "wraps"],
            ["Topics", ({ pattern }) => printable(pattern), "wraps"],
            ["Throttle", ({ throttle }) => (throttle === 0 ? "None" : byteRate(throttle)), "number"],
            // A source that cannot be read may have more than was last seen.
            ["Lag", ({ lag, problemCount }) => atLeast(lag, count, problemCount > 0), "number"],
            ["Behind for", ({ lagMs, problemCount }) => atLeast(lagMs, duration, problemCount > 0), "number"],
          ],
          "This cluster copies from no other.",
        ),
      )}
      ${section(
        "Topics",
        table(
          topics.rows,
          [
            ["Topic", ({ topic, state }) => (state === "NOT_COPIED" ? topic : topicLink(topic)), "wraps"],
            ["Link", ({ link }) => link, "wraps"],
            ["State", topicBadge],
            ["Partitions", ({ partitions }) => count(partitions), "number"],
            ["Lag", ({ lag, problem }) => atLeast(lag, count, problem !== ""), "number"],
            ["Behind for", ({ lagMs, problem }) => atLeast(lagMs, duration, problem !== ""), "number"],
            ["Problem", ({ problem }) => printable(problem), "wraps"],
          ],
          "No topic is copied.",
        ),
        pager(topics),
      )}`;
  };
}
