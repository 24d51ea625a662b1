import { ask } from "../api.js";
import { byteRate, bytes, count, duration, printable, several } from "../format.js";
import { html, nothing } from "../lit/lit-html.js";
import { badge, figures, heading, section, table, UNKNOWN } from "../parts.js";
import { linkTo } from "../place.js";
import { MAX_STEP_MS, plot, Series } from "../plot.js";
import { lagsInUploads, objectStore } from "./store.js";

/** @import { Broker, Overview, Totals, Voter } from "../views.js" */
/** @import { Tone } from "../parts.js" */
/** @typedef {{ recordsIn: number, bytesIn: number, bytesOut: number }} Rates */

const SILENT_MS = 2000;
const NEARLY_FULL_PERCENT = 90;

const RATES = /** @type {const} */ (["recordsIn", "bytesIn", "bytesOut"]);

// Module state, so that the plots survive a visit to another page.
const history = { recordsIn: new Series(), bytesIn: new Series(), bytesOut: new Series() };
/** @type {Map<number, Totals | null>} */
let lastTotals = new Map();

export function overview() {
  return async () => {
    const cluster = await ask("cluster");
    const rates = takeRates(cluster.brokers);
    const up = cluster.brokers.filter(isUp).length;
    const { trouble } = cluster;
    return html`${heading("Overview")} ${verdict(cluster)}
      ${figures([
        [
          trouble ? "Brokers up" : "Brokers reached",
          `${up} of ${cluster.brokers.length}`,
          up < cluster.brokers.length ? "bad" : "plain",
        ],
        ["Topics", count(cluster.topics)],
        ["Partitions", count(cluster.partitions)],
        troubled("Under-replicated", trouble?.underReplicated, "warn"),
        troubled("Below min ISR", trouble?.underMinIsr, "bad"),
        troubled("Offline", trouble?.offline, "bad"),
      ])}
      <div class="columns">
        ${plot("Records written", history.recordsIn, (rate) => (rate === null ? "–" : `${count(rate)}/s`))}
        ${plot("Bytes written", history.bytesIn, byteRate)} ${plot("Bytes read", history.bytesOut, byteRate)}
      </div>
      ${brokers(cluster, rates)} ${objectStore(cluster)} ${quorum(cluster)}`;
  };
}

/** @param {string} label @param {number | undefined} partitions @param {Tone} tone @returns {[string, unknown, Tone]} */
function troubled(label, partitions, tone) {
  return [label, partitions === undefined ? UNKNOWN : count(partitions), partitions ? tone : "plain"];
}

/** The metadata alone is not enough: a broker that has just died is not fenced yet. @param {Broker} broker */
function isUp(broker) {
  return broker.state === "ACTIVE" && broker.totals !== null;
}

/** Each broker's rates since the last call, by its own clock. @param {Broker[]} brokers */
function takeRates(brokers) {
  /** @type {Map<number, Rates>} */
  const rates = new Map();
  for (const { id, totals } of brokers) {
    const last = lastTotals.get(id);
    const stepMs = totals && last ? totals.clockMs - last.clockMs : 0;
    // A restarted broker counts from zero.
    if (totals && last && stepMs > 0 && stepMs <= MAX_STEP_MS && RATES.every((name) => totals[name] >= last[name])) {
      /** @param {keyof Rates} name */
      const rate = (name) => (1000 * (totals[name] - last[name])) / stepMs;
      rates.set(id, { recordsIn: rate("recordsIn"), bytesIn: rate("bytesIn"), bytesOut: rate("bytesOut") });
    }
  }
  lastTotals = new Map(brokers.map((broker) => [broker.id, broker.totals]));
  const isWhole = rates.size > 0 && brokers.every((broker) => broker.state !== "ACTIVE" || rates.has(broker.id));
  for (const name of RATES) {
    history[name].add(isWhole ? [...rates.values()].reduce((sum, own) => sum + own[name], 0) : null);
  }
  return rates;
}

/** @param {Voter} voter */
function isSilent(voter) {
  return voter.silentMs < 0 || voter.silentMs > SILENT_MS;
}

/** As in "Broker 1 is down." @param {Broker[]} brokers @param {string} ofOne @param {string} ofSeveral */
function sentence(brokers, ofOne, ofSeveral) {
  const ids = brokers.map((broker) => broker.id).join(", ");
  return brokers.length > 0 && (brokers.length === 1 ? `Broker ${ids} ${ofOne}.` : `Brokers ${ids} ${ofSeveral}.`);
}

/** @param {Overview} cluster */
function verdict(cluster) {
  const { brokers, quorum } = cluster;
  const { offline, underMinIsr, underReplicated } = cluster.trouble ?? {
    offline: 0,
    underMinIsr: 0,
    underReplicated: 0,
  };
  const down = brokers.filter((broker) => broker.state !== "ACTIVE");
  const mute = brokers.filter((broker) => broker.state === "ACTIVE" && !isUp(broker));
  const silent = quorum?.voters.filter((voter) => isSilent(voter) && !down.some(({ id }) => id === voter.id)) ?? [];
  const failed = brokers.filter(({ totals }) => totals?.failedDirectories);
  const damaged = brokers.filter(({ totals }) => totals?.damagedReplicas);
  const lossy = brokers.filter(({ totals }) => totals?.lostOffsets);
  const full = brokers.filter(({ totals }) => totals && fullness(totals) >= NEARLY_FULL_PERCENT);
  const storeless = brokers.filter(({ totals }) => totals?.storeProblem);
  const grave = [
    quorum === null && "No controller answers, so the state of the partitions is not known.",
    offline > 0 && `No leader for ${several(offline, "partition")}.`,
    underMinIsr > 0 && `Too few replicas in sync to write to ${several(underMinIsr, "partition")}.`,
    sentence(failed, "has a failed directory", "have failed directories"),
    sentence(lossy, "has lost damaged records since it started", "have lost damaged records since they started"),
  ].filter(Boolean);
  const mild = [
    quorum
      ? sentence(down, "is down", "are down")
      : sentence(down, "was down when last known", "were down when last known"),
    sentence(mute, "does not answer", "do not answer"),
    ...silent.map((voter) => `Voter ${voter.id} is silent.`),
    underReplicated > 0 && `A replica is out of sync in ${several(underReplicated, "partition")}.`,
    sentence(damaged, "has damage that awaits repair", "have damage that awaits repair"),
    sentence(full, "has a disk that is nearly full", "have disks that are nearly full"),
    sentence(storeless, "cannot write to the object store", "cannot write to the object store"),
    sentence(brokers.filter(lagsInUploads), "is behind with its uploads", "are behind with their uploads"),
    brokers.some(({ totals }) => totals?.backupOverdue) && "A backup is overdue.",
  ].filter(Boolean);
  const tone = grave.length > 0 ? "bad" : mild.length > 0 ? "warn" : "good";
  const words = [...grave, ...mild].join(" ") || "Healthy. Every broker is up, and every replica is in sync.";
  const hasTroubled = offline + underMinIsr + underReplicated > 0;
  return html`<p class="notice ${tone}">${words}
    ${hasTroubled ? html`<a href=${linkTo("replicas", { troubled: "" })}><u>Show them</u></a>` : nothing}
    ${cluster.moving > 0 ? html`<a href=${linkTo("moves")}><u>${several(cluster.moving, "partition")} being reassigned</u></a>` : nothing}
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
        ["State", (broker) => state(broker, cluster.quorum !== null)],
        ["Address", (broker) => broker.address],
        ["Rack", (broker) => printable(broker.rack ?? "–")],
        ["Leaders", (broker) => (cluster.quorum ? count(broker.leaders) : UNKNOWN), "number"],
        ["Replicas", (broker) => count(broker.replicas), "number"],
        ["In", (broker) => byteRate(rates.get(broker.id)?.bytesIn), "number"],
        ["Out", (broker) => byteRate(rates.get(broker.id)?.bytesOut), "number"],
        ["Fullest disk", (broker) => disk(broker.totals)],
      ],
      "No broker has registered.",
    ),
  );
}

/** @param {Broker} broker @param {boolean} isCurrent */
function state(broker, isCurrent) {
  if (broker.state !== "ACTIVE") {
    return isCurrent ? badge("bad", broker.state === "STOPPED" ? "Stopped" : "Down") : badge("plain", "Unknown");
  }
  if (!isUp(broker)) {
    return badge("bad", "No answer");
  }
  if (!isCurrent) {
    return badge("plain", "Answers");
  }
  return broker.draining ? badge("warn", "Draining") : badge("good", "Up");
}

/** In percent. @param {Totals} totals */
function fullness({ diskUsedBytes, diskUsableBytes }) {
  return diskUsedBytes && (100 * diskUsedBytes) / (diskUsedBytes + diskUsableBytes);
}

/** @param {Totals | null} totals */
function disk(totals) {
  if (totals?.failedDirectories) {
    return badge("bad", "Failed");
  }
  if (!totals?.diskUsedBytes) {
    return "–";
  }
  const percent = fullness(totals);
  return html`<svg class="meter ${percent >= NEARLY_FULL_PERCENT ? "bad" : ""}" role="img" aria-label="${count(percent)}% full">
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
