import { ask } from "../api.js";
import { count, duration, printable } from "../format.js";
import { html, nothing } from "../lit/lit-html.js";
import { atLeast, badge, figures, heading, pager, search, section, table, topicLink } from "../parts.js";
import { linkTo } from "../place.js";
import { plot, Series } from "../plot.js";

/** @import { Column } from "../parts.js" */
/** @import { GroupDetail, GroupRow } from "../views.js" */

const TOPICS_NAMED = 3;

/** @param {URLSearchParams} query */
export function groups(query) {
  return async () => {
    const { groups, incomplete } = await ask("groups", query);
    return html`${heading("Groups", search("Find a group", query))}
      ${incomplete ? html`<p class="notice warn">Some groups are missing: a coordinator has not answered, or has too many.</p>` : nothing}
      ${section(
        "All groups",
        table(
          groups.rows,
          [
            [
              "Group",
              ({ id }) => html`<a href=${linkTo("group", { group: id })}>${printable(id) || "(no name)"}</a>`,
              "wraps",
            ],
            ["Type", (group) => group.type || "–"],
            ["State", (group) => state(group.state)],
            ["Topics", topicsOf, "wraps"],
            ["Members", (group) => count(group.members), "number"],
            ["Lag or backlog", (group) => atLeast(group.lag, count, group.partial), "number"],
            [
              "Oldest record",
              (group) => (group.ageMs > 0 || group.agePartial ? atLeast(group.ageMs, duration, group.agePartial) : "–"),
              "number",
            ],
          ],
          query.has("find") ? "No group with such a name was found." : "There are no groups to show.",
        ),
        pager(groups),
      )}`;
  };
}

/** @param {URLSearchParams} query */
export function group(query) {
  const lag = new Series();
  return async () => {
    const detail = await ask("group", query);
    lag.add(detail.partial ? null : detail.lag);
    const isShareGroup = detail.protocol === "share";
    const behind = isShareGroup ? "Backlog" : "Lag";
    return html`${heading(query.get("group") || "(no name)", state(detail.state), html`<a href=${linkTo("groups")}>Groups</a>`)}
      ${detail.hasHiddenTopics ? html`<p class="notice warn">The group also reads topics that you may not describe. They are left out.</p>` : nothing}
      ${figures([
        [behind, atLeast(detail.lag, count, detail.partial)],
        ["Members", count(detail.memberCount)],
        ["Protocol", detail.protocol],
        ["Assignor", printable(detail.assignor) || "–"],
        ["Coordinator", `Broker ${detail.coordinator}`],
      ])}
      ${problems(detail)} ${plot(`${behind} in offsets`, lag, count)} ${isShareGroup ? sharePartitions(detail) : offsets(detail)}
      ${members(detail, isShareGroup)}`;
  };
}

/** @param {string} name */
function state(name) {
  return badge(name === "Stable" ? "good" : name === "Empty" ? "plain" : "warn", name);
}

/** @param {GroupRow} group */
function topicsOf({ topics }) {
  const more = topics.length - TOPICS_NAMED;
  return topics.slice(0, TOPICS_NAMED).join(", ") + (more > 0 ? ` and ${count(more)} more` : "");
}

/** @param {GroupDetail} detail */
function offsets({ offsets }) {
  return section(
    "Offsets",
    table(
      offsets.rows,
      [
        ["Topic", (row) => topicLink(row.topic), "wraps"],
        ["Partition", (row) => row.partition, "number"],
        ["Committed", offsetLink, "number"],
        ["End", (row) => count(row.end), "number"],
        ["Lag", (row) => count(row.lag), "number"],
        ["Oldest unread", (row) => duration(row.ageMs), "number"],
        ["Read by", (row) => printable(row.owner ?? "–"), "wraps"],
      ],
      "There are no offsets to show.",
    ),
    pager(offsets),
  );
}

/** Those of this page. The broker puts partitions with a problem first. @param {GroupDetail} detail */
function problems({ offsets }) {
  const heldUp = offsets.rows.filter(({ load }) => load?.problem);
  return heldUp.length === 0
    ? nothing
    : section(
        "Problems",
        table(
          heldUp,
          [
            ["Partition", ({ topic, partition }) => `${topic}-${partition}`, "wraps"],
            ["State", () => badge("bad", "Held up")],
            ["Problem", ({ load }) => printable(load?.problem ?? ""), "wraps"],
          ],
          "",
        ),
      );
}

/** @param {GroupDetail} detail */
function sharePartitions({ offsets }) {
  return section(
    "Partitions",
    table(
      offsets.rows,
      [
        ["Topic", (row) => topicLink(row.topic), "wraps"],
        ["Partition", (row) => row.partition, "number"],
        ["Start offset", offsetLink, "number"],
        ["Backlog", (row) => count(row.lag), "number"],
        ["Oldest unfinished", (row) => duration(row.ageMs), "number"],
        ["In flight", ({ load }) => count(load?.inFlight), "number"],
        ["Waiting", ({ load }) => count(load?.waiting), "number"],
        ["Dead letters due", ({ load }) => count(load?.deadLettersPending), "number"],
      ],
      "There are no partitions to show.",
    ),
    pager(offsets),
  );
}

/** @param {GroupDetail["offsets"]["rows"][number]} row */
function offsetLink({ topic, partition, committed }) {
  return committed === null
    ? "–"
    : html`<a href=${linkTo("records", { topic, partition, offset: committed })}>${count(committed)}</a>`;
}

/** @param {GroupDetail} detail @param {boolean} isShareGroup Its members have no instance id. */
function members({ members, memberCount }, isShareGroup) {
  /** @type {Column<GroupDetail["members"][number]>[]} */
  const instanceId = isShareGroup ? [] : [["Instance id", (member) => printable(member.instanceId || "–"), "wraps"]];
  return section(
    "Members",
    table(
      members,
      [
        ["Client id", (member) => printable(member.clientId), "wraps"],
        ["Host", (member) => member.host.replace(/^\//, "")],
        ["Member id", (member) => printable(member.id), "wraps"],
        ...instanceId,
        ["Partitions", (member) => count(member.partitions), "number"],
      ],
      "The group has no members.",
    ),
    members.length < memberCount ? html`<span class="faint">The first ${members.length}</span>` : nothing,
  );
}
