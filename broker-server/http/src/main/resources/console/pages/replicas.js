import { ask } from "../api.js";
import { html } from "../lit/lit-html.js";
import {
  badge,
  heading,
  legend,
  pager,
  replica,
  replicasOn,
  search,
  section,
  table,
  topicLink,
  UNKNOWN,
} from "../parts.js";
import { linkHere } from "../place.js";

/** @import { Column } from "../parts.js" */
/** @import { Placement } from "../views.js" */

/** A row for each topic and a column for each broker. @param {URLSearchParams} query */
export function replicas(query) {
  const onlyTroubled = query.has("troubled");
  return async () => {
    const { brokers, partitions } = await ask("replicas", query);
    const byTopic = Map.groupBy(partitions.rows, (placement) => placement.topic);
    /** @type {Column<[string, Placement[]]>[]} */
    const columns = brokers.map(({ id, active }) => [
      html`Broker ${id} ${active === false ? badge("bad", "Down") : ""}`,
      ([, placements]) =>
        html`<span class="replicas">${placements
          .filter((placement) => placement.replicas.includes(id))
          .map((placement) => replica(placement, id, placement.partition))}</span>`,
      "holdings",
    ]);
    const filters = html`
      <a class="button" aria-current=${onlyTroubled} href=${linkHere({ troubled: onlyTroubled ? null : "", skip: null })}>Only unhealthy partitions</a>
      ${search("Find a topic", query)}`;
    return html`${heading("Replicas", filters)} ${legend()}
      ${section(
        "Partitions on each broker",
        table([...byTopic], [["Topic", ([topic]) => topicLink(topic), "wraps"], ...columns], "No partition matches."),
        pager(partitions),
      )}`;
  };
}

/** @param {URLSearchParams} query */
export function moves(query) {
  return async () => {
    const moving = await ask("moves", query);
    return html`${heading("Reassignments", search("Find a topic", query))} ${legend()}
      ${section(
        "Under way",
        table(
          moving.rows,
          [
            ["Topic", ({ placement }) => topicLink(placement.topic), "wraps"],
            ["Partition", ({ placement }) => placement.partition, "number"],
            ["From brokers", ({ placement, from }) => replicasOn(placement, from)],
            ["To brokers", ({ placement, to }) => replicasOn(placement, to)],
            [
              "Caught up",
              ({ placement, to }) =>
                placement.health === "UNKNOWN"
                  ? UNKNOWN
                  : `${to.filter((id) => placement.isr.includes(id)).length} of ${to.length}`,
            ],
            ["Cause", ({ cause }) => cause],
          ],
          "No partition is being reassigned.",
        ),
        pager(moving),
      )}`;
  };
}
