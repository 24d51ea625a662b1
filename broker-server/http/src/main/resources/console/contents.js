// A record's bytes as text, JSON or hex. They reach the page only as text nodes.
import { bytes, printable } from "./format.js";
import { html } from "./lit/lit-html.js";

/** @import { Excerpt } from "./views.js" */

const JSON_TOKEN = /"(?:[^"\\]|\\.)*"\s*:?|\{\s*\}|\[\s*\]|[{}[\],]|[^\s{}[\],"]+/g;
const MAX_COLOURED_TOKENS = 5000;
const MAX_INDENT = 40;
const HEX_ROW_BYTES = 16;

/** @param {Excerpt | null} excerpt @param {string} format @param {boolean} isSpread over several lines */
export function contents(excerpt, format, isSpread) {
  if (excerpt === null || excerpt.size === 0) {
    return html`<span class="faint">${excerpt === null ? "null" : "empty"}</span>`;
  }
  const data = Uint8Array.from(atob(excerpt.bytes), (character) => character.charCodeAt(0));
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(data);
  const shown = format === "hex" ? hex(data, isSpread) : format === "json" ? json(text, isSpread) : printable(text);
  const rest = data.length < excerpt.size ? html`<span class="faint"> … of ${bytes(excerpt.size)}</span>` : "";
  return html`<code class="contents">${shown}${rest}</code>`;
}

/**
 * Lays out the tokens as they are, since parsing would round large numbers. Other text is left alone.
 * @param {string} text @param {boolean} isSpread
 */
export function json(text, isSpread) {
  try {
    JSON.parse(text);
  } catch {
    return printable(text);
  }
  const tokens = text.match(JSON_TOKEN) ?? [];
  let depth = 0;
  const gap = () => (isSpread ? `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}` : " ");
  const pieces = tokens.map((token) => {
    if (token === "{" || token === "[") {
      depth++;
      return token + gap();
    }
    if (token === "}" || token === "]") {
      depth--;
      return gap() + token;
    }
    if (token === ",") {
      return token + gap();
    }
    const isName = token.endsWith(":");
    const word = printable(token.trim()) + (isName ? " " : "");
    const kind = isName ? "json-name" : token.startsWith('"') ? "json-text" : "json-value";
    return tokens.length > MAX_COLOURED_TOKENS ? word : html`<span class=${kind}>${word}</span>`;
  });
  return tokens.length > MAX_COLOURED_TOKENS ? pieces.join("") : pieces;
}

/** @param {Uint8Array} data @param {boolean} isSpread */
function hex(data, isSpread) {
  /** @param {Uint8Array} part */
  const pairs = (part) => Array.from(part, (byte) => byte.toString(16).padStart(2, "0")).join(" ");
  if (!isSpread) {
    return pairs(data);
  }
  const rows = [];
  for (let at = 0; at < data.length; at += HEX_ROW_BYTES) {
    const row = data.subarray(at, at + HEX_ROW_BYTES);
    const letters = String.fromCharCode(...row).replace(/[^ -~]/g, ".");
    rows.push(`${at.toString(16).padStart(6, "0")}  ${pairs(row).padEnd(3 * HEX_ROW_BYTES)} ${letters}`);
  }
  return rows.join("\n");
}
