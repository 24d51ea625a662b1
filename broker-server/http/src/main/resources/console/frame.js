// The navigation, header and notices around every page.
import { instant, printable } from "./format.js";
import { html, nothing, svg } from "./lit/lit-html.js";
import { linkTo } from "./place.js";

/** @import { Views } from "./views.js" */

/**
 * @typedef {object} Shown
 * @property {string} section
 * @property {unknown} content
 * @property {Views["node"] | null} node
 * @property {number} loadedAtMs
 * @property {boolean} isOverdue the next response should have come by now
 * @property {boolean} isPaused
 */

/** @type {[page: string, title: string, icon: string][]} */
const SECTIONS = [
  ["", "Overview", "M2 10h4l2-6 4 12 2-6h4"],
  ["replicas", "Replicas", "M3 3h5v5H3zM12 3h5v5h-5zM3 12h5v5H3zM12 12h5v5h-5z"],
  ["topics", "Topics", "M3 5h14M3 10h14M3 15h9"],
  ["groups", "Groups", "M5 7a3 3 0 1 0 6 0a3 3 0 1 0-6 0M2 17c1-6 11-6 12 0M14 4c3 1 3 5 0 6M16 13l2 4"],
  ["moves", "Reassignments", "M3 6h13l-3-3M17 14H4l3 3"],
  ["links", "Links", "M2 7h5v6H2zM13 7h5v6h-5zM7 10h6"],
  ["tree", "Metadata", "M4 3v12h5M4 7h5M12 7h5M12 15h5"],
];

const STALE = "This broker is out of touch with the controller, so what it shows may be out of date.";

/** @param {Shown} shown @param {() => void} togglePause */
export function frame({ section, content, node, loadedAtMs, isOverdue, isPaused }, togglePause) {
  const age = `The page is as it was at ${instant(loadedAtMs).slice(0, -".000".length)} UTC.`;
  const delay = isPaused ? `Paused. ${age}` : isOverdue ? `Waiting for this broker. ${age}` : "";
  const warning = [delay, node?.stale && STALE].filter(Boolean).join(" ");
  return html`
    <button type="button" class="skip" @click=${focusPage}>Skip to the page</button>
    <aside>
      <a class="brand" href="#/"><img src="console/files/icon.svg" alt="" />Millrace</a>
      <nav aria-label="Sections">
        ${SECTIONS.map(
          ([page, title, icon]) => html`<a href=${linkTo(page)} aria-current=${page === section ? "page" : nothing}>
            <svg viewBox="0 0 20 20" aria-hidden="true">${svg`<path d=${icon} />`}</svg>${title}
          </a>`,
        )}
      </nav>
      <div class="about">
        ${
          node === null
            ? nothing
            : html`<dl>
          <dt>Cluster</dt><dd>${node.clusterId}</dd>
          <dt>Served by</dt><dd>Broker ${node.id}</dd>
          <dt>Version</dt><dd>${node.version}</dd>
          ${node.principal === "User:ANONYMOUS" ? nothing : html`<dt>Principal</dt><dd>${printable(node.principal)}</dd>`}
        </dl>`
        }
        <div class="tools">
          <button type="button" @click=${togglePause}>${isPaused ? "Resume" : "Pause"}</button>
          <button type="button" @click=${switchTheme}>Light / dark</button>
        </div>
      </div>
    </aside>
    <main tabindex="-1" class=${isOverdue && !isPaused ? "outdated" : nothing}>
      <div role="status">${warning && html`<p class="notice warn">${printable(warning)}</p>`}</div>
      ${content}
    </main>`;
}

export function focusPage() {
  document.querySelector("main")?.focus({ preventScroll: true });
}

/** Until the user chooses a color scheme, the operating system's applies. */
export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (localStorage.getItem("theme") ?? system) === "dark" ? "light" : "dark";
  if (other === system) {
    localStorage.removeItem("theme");
  } else {
    localStorage.setItem("theme", other);
  }
  applyTheme();
}
