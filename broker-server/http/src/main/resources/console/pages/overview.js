import { ask } from "../api.js";
import { byteRate, bytes, count, duration, printable, several } from "../format.js";
import { html, nothing } from "../lit/lit-html.js";
import { badge, figures, heading, section, table } from "../parts.js";
import { linkTo } from "../place.js";
import { plot, Series } from "../plot.js";

/** @import { Broker, Overview, Totals, Voter } from "../views.js" */
/** @typedef {{ recordsIn: number, bytesIn: number, bytesOut: number }} Rates */

const SILENT_MS = 2000;

// These outlive a visit to another page.
const history = { recordsIn: new Series(), bytesIn: new Series(), bytesOut: new Series() };
/** @type {Map<number, Totals | null>} */
let lastTotals = new Map();

export function overview() {
  return async () => {
    const cluster = await ask("cluster");
    const rates = takeRates(cluster.brokers);
    const up = cluster.brokers.filter((broker) => broker.state === "ACTIVE").length;
    return html`${heading("Overview")} ${verdict(cluster)}
      ${figures([
        ["Brokers up", `${up} of ${cluster.brokers.length}`, up < cluster.brokers.length ? "bad" : "plain"],
        ["Topics", count(cluster.topics)],
        ["Partitions", count(cluster.partitions)],
        ["Under-replicated", count(cluster.underReplicated), cluster.underReplicated > 0 ? "warn" : "plain"],
        ["Below min ISR", count(cluster.underMinIsr), cluster.underMinIsr > 0 ? "bad" : "plain"],
        ["Offline", count(cluster.offline), cluster.offline > 0 ? "bad" : "plain"],
      ])}
      <div class="columns">
        ${plot("Records written", history.recordsIn, (rate) => (rate === undefined ? "–" : `${count(rate)}/s`))}
        ${plot("Bytes written", history.bytesIn, byteRate)} ${plot("Bytes read", history.bytesOut, byteRate)}
      </div>
      ${brokers(cluster, rates)} ${quorum(cluster)}`;
  };
}

/** Each broker's rates since the last call, by its own clock. @param {Broker[]} brokers */
function takeRates(brokers) {
  /** @type {Map<number, Rates>} */
  const rates = new Map();
  for (const { id, totals } of brokers) {
    const last = lastTotals.get(id);
    if (totals && last && totals.clockMs > last.clockMs) {
      /** A restarted broker counts from zero. @param {keyof Rates} name */
      const rate = (name) => (1000 * Math.max(0, totals[name] - last[name])) / (totals.clockMs - last.clockMs);
      rates.set(id, { recordsIn: rate("recordsIn"), bytesIn: rate("bytesIn"), bytesOut: rate("bytesOut") });
    }
  }
  lastTotals = new Map(brokers.map((broker) => [broker.id, broker.totals]));
  if (rates.size > 0) {
    for (const name of /** @type {const} */ (["recordsIn", "bytesIn", "bytesOut"])) {
      history[name].add([...rates.values()].reduce((sum, own) => sum + own[name], 0));
    }
  }
  return rates;
}

/** @param {Voter} voter */
function isSilent(voter) {
  return voter.silentMs < 0 || voter.silentMs > SILENT_MS;
}

/** @param {Overview} cluster */
function verdict(cluster) {
  const down = cluster.brokers.filter((broker) => broker.state !== "ACTIVE").map((broker) => broker.id);
  const silent = cluster.quorum?.voters.filter((voter) => isSilent(voter) && !down.includes(voter.id)) ?? [];
  const grave = [
    cluster.quorum === null && "No controller answers.",
    cluster.offline > 0 && `No leader for ${several(cluster.offline, "partition")}.`,
    cluster.underMinIsr > 0 && `Too few replicas in sync to write to ${several(cluster.underMinIsr, "partition")}.`,
  ].filter(Boolean);
  const mild = [
    down.length > 0 && (down.length === 1 ? `Broker ${down[0]} is down.` : `Brokers ${down.join(", ")} are down.`),
    ...silent.map((voter) => `Voter ${voter.id} is silent.`),
    cluster.underReplicated > 0 && `A replica is out of sync in ${several(cluster.underReplicated, "partition")}.`,
  ].filter(Boolean);
  const tone = grave.length > 0 ? "bad" : mild.length > 0 ? "warn" : "good";
  const words = [...grave, ...mild].join(" ") || "Healthy. Every broker is up, and every replica is in sync.";
  const hasTroubled = cluster.offline + cluster.underMinIsr + cluster.underReplicated > 0;
  return html`<p class="notice ${tone}">${words}
    ${hasTroubled ? html`<a href=${linkTo("replicas", { troubled: "" })}><u>Show them</u></a>` : nothing}
    ${cluster.moving > 0 ? html`<a href=${linkTo("moves")}><u>${several(cluster.moving, "partition")} on the move</u></a>` : nothing}
  </p>`;
}

/** @param {Overview} cluster @param {Map<number, Rates>} rates */
function brokers(cluster, rates) {
  return section(
    "Brokers",
    table(
      cluster.brokers,
      [
        ["Broker", (broker) => broker.id],
        ["State", state],
        ["Address", (broker) => broker.address],
        ["Rack", (broker) => printable(broker.rack ?? "–")],
        ["Leaders", (broker) => count(broker.leaders), "number"],
        ["Replicas", (broker) => count(broker.replicas), "number"],
        ["In", (broker) => byteRate(rates.get(broker.id)?.bytesIn), "number"],
        ["Out", (broker) => byteRate(rates.get(broker.id)?.bytesOut), "number"],
        ["Fullest disk", (broker) => disk(broker.totals)],
      ],
      "No broker has registered.",
    ),
  );
}

/** @param {Broker} broker */
function state(broker) {
  if (broker.state !== "ACTIVE") {
    return badge("bad", broker.state === "STOPPED" ? "Stopped" : "Down");
  }
  return broker.draining ? badge("warn", "Draining") : badge("good", "Up");
}

/** @param {Totals | null} totals */
function disk(totals) {
  if (!totals?.diskUsedBytes) {
    return "–";
  }
  const percent = (100 * totals.diskUsedBytes) / (totals.diskUsedBytes + totals.diskUsableBytes);
  return html`<svg class="meter ${percent > 85 ? "bad" : ""}" role="img" aria-label="${count(percent)}% full">
      <rect width="${percent}%" height="100%" /></svg>${bytes(totals.diskUsableBytes)} free`;
}

/** @param {Overview} cluster */
function quorum({ quorum }) {
  /** @param {Voter} voter */
  const role = (voter) => {
    if (voter.id === quorum?.leader) {
      return badge("good", "Controller");
    }
    return isSilent(voter) ? badge("bad", "Silent") : badge("plain", "Follower");
  };
  return section(
    "Quorum",
    table(
      quorum?.voters ?? [],
      [
        ["Voter", (voter) => voter.id],
        ["Role", role],
        ["Address", (voter) => voter.address ?? "–"],
        ["Entries behind", (voter) => count(voter.lag), "number"],
        ["Last heard", (voter) => (voter.silentMs < 0 ? "never" : `${duration(voter.silentMs)} ago`), "number"],
      ],
      "No controller answers. Leaders go on serving, but none can be replaced.",
    ),
    quorum && html`<span class="faint">Epoch ${quorum.epoch} · ${count(quorum.committed)} entries committed</span>`,
  );
}
