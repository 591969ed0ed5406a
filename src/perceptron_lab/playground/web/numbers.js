// Numbers as people type them. One that a float cannot hold, such as 1/3, stays text.

const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const FRACTION = /^[-+]?\d+\/\d*[1-9]\d*$/;

// Reads what `perceptron trace` reads. Throws the reason for a refusal.
export function readNumber(typed) {
  const text = typed.trim().replaceAll("−", "-").replace(/ *\/ */, "/");
  if (/^[-+]?\d*,\d+$/.test(text)) throw new RangeError(`Write decimals with a point: ${text.replace(",", ".")}`);
  if (!DECIMAL.test(text) && !FRACTION.test(text)) throw new RangeError("Type a number, such as 2, -0.5, 1/3 or 1e-2.");
  if (text.length > 40) throw new RangeError("Use at most 40 characters.");
  const digits = text.split(/[e/]/i)[0].replace(/\D/g, "").replace(/^0+/, "");
  const size = Math.abs(toFloat(text));
  if (digits && !(size >= 1e-99 && size <= 1e99)) throw new RangeError("Keep its size between 1e-99 and 1e99.");
  const fitsFloat = DECIMAL.test(text) && (digits.length <= 15 || String(Number(text)) === text);
  return fitsFloat ? Number(text) + 0 : text;
}

export function toFloat(number) {
  if (typeof number === "number") return number;
  const [above, below = 1] = number.split("/");
  return above / below;
}

// A fraction stays exact.
export function scaled(number, factor) {
  if (!String(number).includes("/")) return tidy(toFloat(number) * factor, 15);
  const [above, below] = number.split("/").map(Number);
  const parts = Number.isInteger(above * factor) ? [above * factor, below] : [above, below / factor];
  return parts.every(Number.isSafeInteger) ? parts.join("/") : toFloat(number) * factor;
}

export function tidy(number, digits = 3) {
  return Number(number.toPrecision(digits)) + 0;
}
