// The pieces that pages are made of.
import { count, printable } from "./format.js";
import { html, nothing } from "./lit/lit-html.js";
import { adjust, linkHere, linkTo } from "./place.js";

/** @import { Health, Placement, Slice } from "./views.js" */
/** @typedef {"good" | "warn" | "bad" | "plain"} Tone */

/**
 * @template Row
 * @typedef {[title: unknown, cell: (row: Row) => unknown, style?: string]} Column
 */

/** @type {Record<Health, [Tone, string]>} */
const HEALTH = {
  HEALTHY: ["good", "In sync"],
  UNDER_REPLICATED: ["warn", "Under-replicated"],
  UNDER_MIN_ISR: ["bad", "Below min ISR"],
  OFFLINE: ["bad", "Offline"],
  UNKNOWN: ["plain", "Unknown"],
};

const REPLICA_ROLES = {
  leader: "leader",
  follower: "in sync",
  behind: "out of sync",
  joining: "being added",
  unknown: "not known",
};

export const UNKNOWN = html`<span class="faint">Unknown</span>`;

/** @param {Tone} tone @param {string} text */
export function badge(tone, text) {
  return html`<span class="badge ${tone}">${text}</span>`;
}

/** @param {Health} health */
export function healthBadge(health) {
  return badge(...HEALTH[health]);
}

/** @param {string} title @param {unknown} [beside] @param {unknown} [above] */
export function heading(title, beside = nothing, above = nothing) {
  return html`<header class="heading">
    <div><div class="trail">${above}</div><h1>${printable(title)}</h1></div>
    <div class="tools">${beside}</div>
  </header>`;
}

/** @param {[label: unknown, value: unknown, tone?: Tone][]} items */
export function figures(items) {
  return html`<dl class="figures">
    ${items.map(([label, value, tone = "plain"]) => html`<div class="card ${tone}"><dt>${label}</dt><dd>${value}</dd></div>`)}
  </dl>`;
}

/** @param {string} title @param {unknown} body @param {unknown} [beside] */
export function section(title, body, beside = nothing) {
  return html`<section class="card" aria-label=${title}><header><h2>${title}</h2>${beside}</header>${body}</section>`;
}

/**
 * @template Row
 * @param {Row[]} rows @param {Column<Row>[]} columns @param {string} whenEmpty
 */
export function table(rows, columns, whenEmpty) {
  if (rows.length === 0) {
    return html`<p class="empty">${whenEmpty}</p>`;
  }
  return html`<div class="scrolls"><table>
    <thead><tr>${columns.map(([title, , style = ""]) => html`<th scope="col" class=${style}>${title}</th>`)}</tr></thead>
    <tbody>${rows.map(
      (row) => html`<tr>${columns.map(([, cell, style = ""]) => html`<td class=${style}>${cell(row)}</td>`)}</tr>`,
    )}</tbody>
  </table></div>`;
}

/** It stays a link on the first or last page, so that the keyboard's focus is not lost. @param {string} text @param {string} href @param {boolean} isPossible */
export function step(text, href, isPossible) {
  return html`<a class="button" href=${isPossible ? href : linkHere({})} aria-disabled=${!isPossible}>${text}</a>`;
}

/** @param {Slice<unknown>} slice */
export function pager({ skipped, rows, total, pageSize }) {
  if (total <= pageSize) {
    return nothing;
  }
  const hasMore = skipped + pageSize < total;
  return html`<div class="tools pager">
    <span class="faint">${count(skipped + 1)}–${count(skipped + rows.length)} of ${count(total)}</span>
    ${step("First", linkHere({ skip: null }), skipped > 0)}
    ${step("Previous", linkHere({ skip: Math.max(0, skipped - pageSize) }), skipped > 0)}
    ${step("Next", linkHere({ skip: skipped + pageSize }), hasMore)}
    ${step("Last", linkHere({ skip: total }), hasMore)}
  </div>`;
}

/** @param {string} label @param {URLSearchParams} query */
export function search(label, query) {
  /** @param {{ target: HTMLInputElement }} event */
  const onInput = ({ target }) => adjust({ find: target.value || null, skip: null });
  return html`<input type="search" aria-label=${label} aria-keyshortcuts="/" placeholder="${label}  ( / )"
    .value=${query.get("find") ?? ""} @input=${onInput} />`;
}

/** @param {string} topic */
export function topicLink(topic) {
  return html`<a href=${linkTo("topic", { topic })}>${topic}</a>`;
}

/** @param {Placement} placement @param {number} broker @param {number} label */
export function replica(placement, broker, label) {
  const isInSync = placement.isr.includes(broker);
  const outside = placement.adding.includes(broker) ? "joining" : "behind";
  const role = placement.leader === broker ? "leader" : isInSync ? "follower" : outside;
  const isKnown = placement.health !== "UNKNOWN";
  const words = `${placement.topic}-${placement.partition} on broker ${broker}: ${isKnown ? "" : "last known as "}${REPLICA_ROLES[role]}`;
  return html`<span class="replica ${isKnown ? role : "unknown"}" role="img" title=${words} aria-label=${words}>${label}</span>`;
}

/** @param {Placement} placement @param {number[]} brokers */
export function replicasOn(placement, brokers) {
  return html`<span class="replicas">${brokers.map((broker) => replica(placement, broker, broker))}</span>`;
}

export function legend() {
  return html`<ul class="legend">
    ${Object.entries(REPLICA_ROLES).map(([role, words]) => html`<li><span class="replica ${role}"></span>${words}</li>`)}
  </ul>`;
}

/**
 * A sum from which some parts may be missing. A lower bound of zero says nothing.
 * @param {number} value @param {(value: number) => string} format @param {boolean} isPartial
 */
export function atLeast(value, format, isPartial) {
  if (!isPartial) {
    return format(value);
  }
  return value > 0 ? html`<span title="A part of it is not known">≥ ${format(value)}</span>` : UNKNOWN;
}
