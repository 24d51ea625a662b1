import { duration } from "./format.js";
import { html, svg } from "./lit/lit-html.js";

const MIN_WINDOW_MS = 30_000;
const MAX_WINDOW_MS = 300_000;

/** Samples that are further apart than this are not joined by a line. */
export const MAX_STEP_MS = 6000;

/** @typedef {{ atMs: number, value: number }} Point */

/** The last five minutes of one figure, as this page has seen them. */
export class Series {
  /** Stretches that were watched without a break, the newest first. @type {Point[][]} */
  stretches = [];

  /** @type {number | null} */
  latest = null;

  /** @param {number | null} value null if it is not known just now */
  add(value) {
    // Unlike performance.now(), this clock runs on while the machine sleeps.
    const atMs = Date.now();
    const last = this.stretches[0]?.at(-1);
    if (value !== null) {
      if (this.latest === null || last === undefined || Math.abs(atMs - last.atMs) > MAX_STEP_MS) {
        this.stretches.unshift([]);
      }
      this.stretches[0]?.push({ atMs, value });
    }
    this.latest = value;
    this.stretches = this.stretches
      .map((points) => points.filter((point) => point.atMs <= atMs && atMs - point.atMs <= MAX_WINDOW_MS))
      .filter((points) => points.length > 0);
  }
}

/** @param {string} title @param {Series} series @param {(value: number | null) => string} format */
export function plot(title, series, format) {
  const endMs = Date.now();
  const all = series.stretches.flat();
  const windowMs = Math.max(MIN_WINDOW_MS, ...all.map((point) => endMs - point.atMs));
  const peak = Math.max(0, ...all.map((point) => point.value));
  const top = roundUp(peak);
  /** @param {Point[]} points */
  const stretch = (points) => {
    const xs = points.map((point) => 100 - (100 * (endMs - point.atMs)) / windowMs);
    const corners = points.map((point, index) => `${xs[index]},${100 - (100 * point.value) / top}`);
    // A line of one point is not drawn, and one from a point to itself is a dot.
    const line = [corners[0], ...corners].join(" ");
    return svg`<polygon class="area" points="${xs[0]},100 ${line} ${xs.at(-1)},100" /><polyline class="line" points=${line} />`;
  };
  return html`<figure class="card plot">
    <figcaption><span>${title}</span><strong>${format(series.latest)}</strong></figcaption>
    <div class="canvas">
      <div class="scale" aria-hidden="true"><span>${format(top)}</span><span>${format(top / 2)}</span><span>0</span></div>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label="${title}, ${all.length > 0 ? `at most ${format(peak)}` : "not known"}">
        <path class="grid" d="M0 0H100M0 50H100M0 100H100" />
        ${series.stretches.map(stretch)}
      </svg>
      <div class="times" aria-hidden="true"><span>${duration(windowMs)} ago</span><span>now</span></div>
    </div>
  </figure>`;
}

/** Rounds up to a number whose half is a tidy axis label too. @param {number} value */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 10)));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}
