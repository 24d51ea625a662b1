import { ask } from "../api.js";
import { count, duration, printable } from "../format.js";
import { html, nothing } from "../lit/lit-html.js";
import { atLeast, badge, figures, heading, pager, search, section, table, topicLink } from "../parts.js";
import { linkTo } from "../place.js";
import { plot, Series } from "../plot.js";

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
            ["State", (group) => state(group.state)],
            ["Topics", topicsOf, "wraps"],
            ["Members", (group) => count(group.members), "number"],
            ["Lag", (group) => atLeast(group.lag, count, group.partial), "number"],
            [
              "Oldest unread",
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
    return html`${heading(query.get("group") || "(no name)", state(detail.state), html`<a href=${linkTo("groups")}>Groups</a>`)}
      ${detail.hasHiddenTopics ? html`<p class="notice warn">The group also reads topics that you may not describe. They are left out.</p>` : nothing}
      ${figures([
        ["Lag", atLeast(detail.lag, count, detail.partial)],
        ["Members", count(detail.memberCount)],
        ["Protocol", detail.protocol],
        ["Assignor", printable(detail.assignor) || "–"],
        ["Coordinator", `Broker ${detail.coordinator}`],
      ])}
      ${plot("Lag in offsets", lag, count)} ${offsets(detail)} ${members(detail)}`;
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
        [
          "Committed",
          ({ topic, partition, committed }) =>
            committed === null
              ? "–"
              : html`<a href=${linkTo("records", { topic, partition, offset: committed })}>${count(committed)}</a>`,
          "number",
        ],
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

/** @param {GroupDetail} detail */
function members({ members, memberCount }) {
  return section(
    "Members",
    table(
      members,
      [
        ["Client id", (member) => printable(member.clientId), "wraps"],
        ["Host", (member) => member.host.replace(/^\//, "")],
        ["Member id", (member) => printable(member.id), "wraps"],
        ["Instance id", (member) => printable(member.instanceId || "–"), "wraps"],
        ["Partitions", (member) => count(member.partitions), "number"],
      ],
      "The group has no members.",
    ),
    members.length < memberCount ? html`<span class="faint">The first ${members.length}</span>` : nothing,
  );
}
