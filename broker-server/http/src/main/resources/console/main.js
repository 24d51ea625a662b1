// Shows the page that the URL names, and keeps it up to date.
import { ask, Refusal } from "./api.js";
import { printable } from "./format.js";
import { applyTheme, focusPage, frame } from "./frame.js";
import { html, render } from "./lit/lit-html.js";
import { group, groups } from "./pages/groups.js";
import { links } from "./pages/links.js";
import { overview } from "./pages/overview.js";
import { record, records } from "./pages/records.js";
import { moves, replicas } from "./pages/replicas.js";
import { topic, topics } from "./pages/topics.js";
import { tree } from "./pages/tree.js";
import { heading } from "./parts.js";
import { here } from "./place.js";

/** @import { Shown } from "./frame.js" */
/** @typedef {(query: URLSearchParams) => () => Promise<unknown>} Page Opens a page, and gives its refresh function. */

const REFRESH_MS = 1500;
const OVERDUE_MS = 6000;

/** @type {Map<string, [page: Page, section: string]>} */
const PAGES = new Map([
  ["", [overview, ""]],
  ["replicas", [replicas, "replicas"]],
  ["topics", [topics, "topics"]],
  ["topic", [topic, "topics"]],
  ["records", [records, "topics"]],
  ["record", [record, "topics"]],
  ["groups", [groups, "groups"]],
  ["group", [group, "groups"]],
  ["moves", [moves, "moves"]],
  ["links", [links, "links"]],
  ["tree", [tree, "tree"]],
]);

/** @type {Shown} */
const shown = {
  section: "",
  content: html`<p class="empty">Loading…</p>`,
  node: null,
  loadedAtMs: Date.now(),
  isOverdue: false,
  isPaused: false,
};

/** Counts navigations. A response for an earlier URL is dropped. */
let visit = 0;
let drawnVisit = 0;
let drawnPage = here().page;

function draw() {
  shown.isOverdue = drawnVisit > 0 && Date.now() - shown.loadedAtMs > OVERDUE_MS;
  render(frame(shown, togglePause), document.body);
  document.title = `${document.querySelector("h1")?.textContent ?? "Console"} · Millrace`;
}

function togglePause() {
  shown.isPaused = !shown.isPaused;
  draw();
}

/** @param {() => Promise<unknown>} load @returns {Promise<Partial<Shown>>} */
async function attempt(load) {
  const [node, content] = await Promise.allSettled([ask("node"), load()]);
  const about =
    node.status === "fulfilled" ? { node: node.value } : { node: shown.node && { ...shown.node, stale: false } };
  if (content.status === "fulfilled") {
    return { ...about, content: content.value };
  }
  const refusal = content.reason instanceof Refusal ? content.reason : null;
  const reason = refusal?.message ?? "This broker does not answer. If it stays down, open the console on another.";
  const title = refusal?.status === 403 ? "Not allowed" : refusal?.status === 404 ? "Not found" : "No answer";
  return { ...about, content: html`${heading(title)}<p class="card empty">${printable(reason)}</p>` };
}

async function follow() {
  const ownVisit = ++visit;
  const { page, query } = here();
  const [open, section] = PAGES.get(page) ?? [overview, ""];
  const load = open(query);
  while (ownVisit === visit) {
    if (drawnVisit !== ownVisit || !(shown.isPaused || document.hidden)) {
      const news = await attempt(load);
      if (ownVisit !== visit) {
        return;
      }
      Object.assign(shown, news, { section, loadedAtMs: Date.now() });
      draw();
      if (drawnVisit !== ownVisit) {
        // Input left over from the previous URL would look as if it applied to this one.
        document.querySelector("form")?.reset();
      }
      drawnVisit = ownVisit;
      settleOn(page);
    }
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  }
}

/** Resets the view as a full page load would. @param {string} page */
function settleOn(page) {
  if (page !== drawnPage) {
    drawnPage = page;
    scrollTo(0, 0);
    focusPage();
  }
}

addEventListener("hashchange", follow);
document.addEventListener("visibilitychange", draw);
setInterval(draw, REFRESH_MS);
addEventListener("keydown", (event) => {
  const box = document.querySelector("input[type=search]");
  if (event.key === "/" && box instanceof HTMLElement && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    box.focus();
  }
});
applyTheme();
draw();
follow();
