import { ask } from "../api.js";
import { json } from "../contents.js";
import { printable } from "../format.js";
import { html, nothing } from "../lit/lit-html.js";
import { heading, pager, search, section, table } from "../parts.js";
import { linkTo } from "../place.js";

/** @param {URLSearchParams} query */
export function tree(query) {
  const path = query.getAll("path");
  /** @param {string[]} steps @param {string} text */
  const link = (steps, text) =>
    html`<a href=${linkTo("tree", {}, new URLSearchParams(steps.map((step) => ["path", step])))}>${printable(text)}</a>`;
  return async () => {
    const { children, data } = await ask("tree", query);
    const isDirectory = data === null || children.total > 0 || query.has("find");
    const above = ["Metadata", ...path].slice(0, -1).map((name, depth) => html`${link(path.slice(0, depth), name)} / `);
    return html`${heading(path.at(-1) ?? "Metadata", isDirectory ? search("Find a child", query) : nothing, above)}
      ${data === null ? nothing : section("Data", html`<div class="sheet"><code class="contents">${json(JSON.stringify(data), true)}</code></div>`)}
      ${
        isDirectory
          ? section(
              "Children",
              table(children.rows, [["Name", (name) => link([...path, name], name), "wraps"]], "There are none."),
              pager(children),
            )
          : nothing
      }`;
  };
}
