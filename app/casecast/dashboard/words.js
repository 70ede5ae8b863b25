// Numbers and chances in plain words.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const allDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 12 });
const ordinals = new Intl.PluralRules("en", { type: "ordinal" });

export const NONE = "–";

export const number = (value) =>
  value == null ? NONE : (Math.abs(value) >= 100 ? whole : threeDigits).format(value);
/** For a number that someone chose, such as a rule's threshold. */
export const exact = allDigits.format;

export function fixed(value, digits = 2) {
  const style = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" };
  return value?.toLocaleString("en", style) ?? NONE;
}

/** Rounding never gives 0% or 100%: those are kept for shares of exactly 0 and 1. */
export function percent(share) {
  if (share == null) return NONE;
  if (share > 0 && share < 0.01) return "<1%";
  return share > 0.99 && share < 1 ? ">99%" : `${whole.format(share * 100)}%`;
}

export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const spaced = (name) => capital(name.replaceAll("_", " "));
export const ordinal = (value) =>
  value + ({ one: "st", two: "nd", few: "rd" }[ordinals.select(value)] ?? "th");

/** No forecast is certain, so neither `chance` nor `chancePercent` ever reads as certain or impossible. */
export function chance(probability) {
  if (probability < 0.05) return "less than a 1 in 20 chance";
  if (probability > 0.95) return "more than a 19 in 20 chance";
  return `${Math.min(Math.round(probability * 10), 9)} in 10 chance`;
}

export const chancePercent = (probability) => percent(Math.min(Math.max(probability, 0.001), 0.999));

// A measure is "count", "rate" or "proportion", or { perCase } for counts that are shown per 100,000 people.
export const scaleOf = (measure) => measure.perCase ?? 1;
export const isCount = (measure) => measure === "count" || Boolean(measure.perCase);
/** What one value is called, if it is not a count of cases. */
export const measureName = (measure) => (measure.perCase ? "rate" : measure);

export function amount(value, measure) {
  if (measure.perCase) return `${number(value * measure.perCase)} per 100,000`;
  return measure === "count" ? counted(value, "case") : number(value);
}

/** Two numbers, in full if rounding would make them look the same. */
export const toldApart = (one, other) => [one, other].map(number(one) === number(other) ? exact : number);

/** Counts are whole, so above 150.75 is the same as above 150. */
export const limit = (threshold, measure) => (isCount(measure) ? Math.floor(threshold) : threshold);

export function moreThan(threshold, measure) {
  return `${isCount(measure) ? "more than" : `a ${measure} above`} ${amount(limit(threshold, measure), measure)}`;
}

/** Follows a sentence that gives what was observed. */
export function againstExpected(observed, expected, measure) {
  const extra = Math.max(observed - expected, 0);
  if (measure !== "count")
    return `About ${amount(expected, measure)} expected${extra ? `, so ${number(extra * scaleOf(measure))} higher` : ""}.`;
  return `About ${number(expected)} expected, so ${extra < 0.5 ? "no extra cases" : counted(Math.round(extra), "extra case")}.`;
}

export function ruleName(name) {
  const percentile = name.match(/^p(50|75|90)$/);
  if (percentile) return `${percentile[1]}th percentile`;
  if (name === "quiet_feed") return "No new reports";
  return name === "seasonal" ? "Seasonal limit" : name;
}

/** Words for a score divided by the naive forecast's score. Lower is better. */
export function againstNaive(ratio) {
  if (ratio == null || !Number.isFinite(ratio)) return NONE;
  if (Math.abs(ratio - 1) < 0.005) return "The same";
  if (ratio >= 2) return `${number(ratio)} times the error`;
  return ratio < 1 ? `${percent(1 - ratio)} less error` : `${percent(ratio - 1)} more error`;
}

/** Text without letter case or accents, for searching. */
export const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** Whether two names are one but for case, accents, punctuation, an ending or a slip of the hand. */
export function areAlike(...names) {
  const [one, other] = names
    .map((name) => folded(name).replace(/[^\p{L}\p{N}]/gu, ""))
    .sort((a, b) => a.length - b.length);
  if (one.length < 4) return one === other;
  const at = [...one].findIndex((letter, place) => letter !== other[place]);
  return at < 0 || [at, at + 1].some((rest) => one.slice(rest) === other.slice(at + 1));
}
