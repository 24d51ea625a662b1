import { ask } from "../api.js";
import { bytes, count, printable } from "../format.js";
import { html, nothing } from "../lit/lit-html.js";
import {
  atLeast,
  badge,
  figures,
  heading,
  healthBadge,
  pager,
  replicasOn,
  search,
  section,
  table,
  topicLink,
} from "../parts.js";
import { linkTo } from "../place.js";

/** @import { Views } from "../views.js" */

const OFFSETS = html`<span title="From first to next offset. Markers, and aborted and compacted records, count too">Offsets</span>`;

/** @type {Record<string, string>} */
const SOURCES = { TOPIC: "This topic", BROKER: "This broker", CLUSTER: "All brokers", FILE: "The broker's file" };

/** @param {URLSearchParams} query */
export function topics(query) {
  return async () => {
    const slice = await ask("topics", query);
    return html`${heading("Topics", search("Find a topic", query))}
      ${section(
        "All topics",
        table(
          slice.rows,
          [
            [
              "Name",
              (topic) => html`${topicLink(topic.name)} ${topic.internal ? badge("plain", "internal") : nothing}`,
              "wraps",
            ],
            ["Health", (topic) => healthBadge(topic.health)],
            ["Partitions", (topic) => count(topic.partitions), "number"],
            ["Replicas", (topic) => topic.replicationFactor, "number"],
            [OFFSETS, (topic) => atLeast(topic.offsets, count, topic.unmeasured > 0), "number"],
            ["Size of one copy", (topic) => atLeast(topic.sizeBytes, bytes, topic.unmeasured > 0), "number"],
          ],
          query.has("find") ? "No topic has such a name." : "There are no topics to show.",
        ),
        pager(slice),
      )}`;
  };
}

/** @param {URLSearchParams} query */
export function topic(query) {
  return async () => {
    const { summary, partitions, configs } = await ask("topic", query);
    const filled = partitions.rows.find(({ span }) => span && span.end > span.start)?.placement.partition ?? 0;
    /** @param {number} partition */
    const browse = (partition) => linkTo("records", { topic: summary.name, partition });
    return html`${heading(
      summary.name,
      html`${healthBadge(summary.health)}<a class="button" href=${browse(filled)}>Browse records</a>`,
      html`<a href=${linkTo("topics")}>Topics</a> / id ${summary.id}`,
    )}
      ${figures([
        ["Partitions", count(summary.partitions)],
        ["Replicas", summary.replicationFactor],
        [OFFSETS, atLeast(summary.offsets, count, summary.unmeasured > 0)],
        ["Size of one copy", atLeast(summary.sizeBytes, bytes, summary.unmeasured > 0)],
        ...(summary.remoteBytes > 0
          ? [/** @type {[string, string]} */ (["In the object store", bytes(summary.remoteBytes)])]
          : []),
      ])}
      ${section(
        "Partitions",
        table(
          partitions.rows,
          [
            [
              "Partition",
              ({ placement }) => html`<a href=${browse(placement.partition)}>Partition ${placement.partition}</a>`,
            ],
            ["Health", ({ placement }) => healthBadge(placement.health)],
            [
              summary.health === "UNKNOWN" ? "Last known leader" : "Leader",
              ({ placement }) => (placement.leader < 0 ? "none" : placement.leader),
              "number",
            ],
            ["Replicas", ({ placement }) => replicasOn(placement, placement.replicas)],
            ["First offset", ({ span }) => count(span?.start), "number"],
            ["Next offset", ({ span }) => count(span?.end), "number"],
            ["Size", ({ span }) => bytes(span?.sizeBytes), "number"],
          ],
          "",
        ),
        pager(partitions),
      )}
      ${settings(configs)}`;
  };
}

/** @param {Views["topic"]["configs"]} configs */
function settings(configs) {
  return section(
    "Configs",
    table(
      configs ?? [],
      [
        ["Name", (config) => config.name],
        ["Value", (config) => html`<code class="contents">${printable(config.value ?? "")}</code>`, "wraps"],
        ["Set by", (config) => SOURCES[config.source] ?? html`<span class="faint">Default</span>`],
      ],
      "Viewing them needs DescribeConfigs on the topic.",
    ),
  );
}
