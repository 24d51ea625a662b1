const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const ROUNDED = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const BYTE_UNITS = ["B", "kB", "MB", "GB", "TB", "PB"];

/** @param {number | null | undefined} value */
export function count(value) {
  return value === null || value === undefined ? "–" : WHOLE.format(value);
}

/** @param {number} value @param {string} noun */
export function several(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** @param {number | null | undefined} value */
export function bytes(value) {
  if (value === null || value === undefined) {
    return "–";
  }
  const power = value < 1000 ? 0 : Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log10(value) / 3));
  return `${(power === 0 ? WHOLE : ROUNDED).format(value / 1000 ** power)} ${BYTE_UNITS[power]}`;
}

/** @param {number | null | undefined} value */
export function byteRate(value) {
  return value === null || value === undefined ? "–" : `${bytes(value)}/s`;
}

/** @param {number | null} ms */
export function duration(ms) {
  if (ms === null) {
    return "–";
  }
  /** @type {[number, string][]} */
  const units = [
    [86_400_000, "d"],
    [3_600_000, "h"],
    [60_000, "min"],
    [1000, "s"],
  ];
  const [size, name] = units.find(([size]) => ms >= size) ?? [1, "ms"];
  return `${Number((ms / size).toFixed(ms / size < 10 ? 1 : 0))} ${name}`;
}

/** In UTC. A producer may send any number as a time. @param {number} ms */
export function instant(ms) {
  const date = new Date(ms);
  return ms < 0 || Number.isNaN(date.getTime()) ? String(ms) : date.toISOString().replace("T", " ").replace("Z", "");
}

/** Shows the characters that would be invisible, or would reorder the text around them. @param {string} text */
export function printable(text) {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}
