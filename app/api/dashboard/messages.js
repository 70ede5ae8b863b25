// The service words its messages for programmers. This rewords them for people who only have these pages.

import { spaced } from "./words.js";

// Users' names are in quotes, and are left as they are.
const QUOTED = /((?<!\w)(?:'.*?'|".*?")(?!\w))/;
const CLAUSE_START = /(?<=\.)(?= )|(?=, and |: )/;
const ROUTE = /\b(GET|POST|PUT|DELETE) \//;
const FACT = /[\d'"]/;

const REWORDED = [
  [/\bPost(?= (the|them|its?|some|more|older|at least)\b)/g, "Upload"],
  [/\bpost(?= (the|them|its?)\b)/g, "upload"],
  [/\bdelete (its|this) batch\b/g, "undo $1 upload"],
  // Fields and options are named as their controls are labelled.
  [/`(\w+)`/g, (_, name) => `“${spaced(name)}”`],
  [/\b([a-z_]+)=([\w*-]*)/g, (_, name, value) => `“${spaced(name)}${value && `: ${value}`}”`],
];

/** Advice to call a route is left out, unless it holds a name or a number, or is all that was said. */
function withoutRoutes(message) {
  const [first, ...rest] = message.split(CLAUSE_START);
  const isAdvice = (clause) => ROUTE.test(clause) && !FACT.test(clause);
  const fullStop = (clause) => (/^[,:].*\.$/.test(clause) ? "." : "");
  return first + rest.map((clause) => (isAdvice(clause) ? fullStop(clause) : clause)).join("");
}

const reworded = (text) => REWORDED.reduce((own, [pattern, words]) => own.replace(pattern, words), text);

/** Wording that it does not know passes through unchanged. */
export const plain = (message) =>
  withoutRoutes(message)
    .split(QUOTED)
    .map((part, at) => (at % 2 ? part : reworded(part)))
    .join("");
