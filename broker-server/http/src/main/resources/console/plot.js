import { duration } from "./format.js";
import { html, svg } from "./lit/lit-html.js";

const MIN_WINDOW_MS = 30_000;
const MAX_WINDOW_MS = 300_000;

/** The last five minutes of one figure, as this page has seen them. */
export class Series {
  /** @type {{ atMs: number, value: number }[]} */
  points = [];

  /** @param {number} value */
  add(value) {
    const atMs = performance.now();
    this.points = [...this.points.filter((point) => atMs - point.atMs <= MAX_WINDOW_MS), { atMs, value }];
  }

  get latest() {
    return this.points.at(-1)?.value;
  }
}

/** @param {string} title @param {Series} series @param {(value: number | undefined) => string} format */
export function plot(title, series, format) {
  const endMs = series.points.at(-1)?.atMs ?? 0;
  const windowMs = Math.max(MIN_WINDOW_MS, endMs - (series.points[0]?.atMs ?? 0));
  const peak = Math.max(0, ...series.points.map((point) => point.value));
  const top = roundUp(peak);
  const xs = series.points.map((point) => 100 - (100 * (endMs - point.atMs)) / windowMs);
  const line = series.points.map((point, index) => `${xs[index]},${100 - (100 * point.value) / top}`).join(" ");
  return html`<figure class="card plot">
    <figcaption><span>${title}</span><strong>${format(series.latest)}</strong></figcaption>
    <div class="canvas">
      <div class="scale" aria-hidden="true"><span>${format(top)}</span><span>${format(top / 2)}</span><span>0</span></div>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label="${title}, at most ${format(peak)}">
        <path class="grid" d="M0 0H100M0 50H100M0 100H100" />
        ${line && svg`<polygon class="area" points="${xs[0]},100 ${line} 100,100" /><polyline class="line" points=${line} />`}
      </svg>
      <div class="times" aria-hidden="true"><span>${duration(windowMs)} ago</span><span>now</span></div>
    </div>
  </figure>`;
}

/** To a number that halves well. @param {number} value */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 10)));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}
