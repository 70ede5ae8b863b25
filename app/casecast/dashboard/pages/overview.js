// Every series, most urgent first.

import { all } from "../api.js";
import { sparkline } from "../charts/marks.js";
import { UNITS, periodName } from "../dates.js";
import { href, note } from "../places.js";
import { may } from "../session.js";
import { fill, h } from "../ui/dom.js";
import { field, input, select } from "../ui/forms.js";
import { badge, card, heading, hint, link, seriesLink, simulatedBadge, small, tiles } from "../ui/layout.js";
import { live } from "../ui/live.js";
import { empty } from "../ui/states.js";
import { numeric, table } from "../ui/table.js";
import { NONE, capital, counted, folded, number, percent, ruleName, spaced } from "../words.js";
import { basisBadge, gravity } from "./alerts/list.js";
import { briefingCard } from "./briefing.js";

const ARROWS = { rising: "↗", steady: "→", falling: "↘" };

const alarms = (series) => series.alerts.filter((alert) => alert.notify && alert.basis !== "silence");

const SHOWN = {
  "": ["All series", () => true],
  alerts: ["With an alert", (series) => alarms(series).length > 0],
  unseen: ["Alert not acknowledged", (series) => alarms(series).some((alert) => alert.status === "open")],
  rising: ["Growing", (series) => !series.stale && series.trend?.direction === "rising"],
  late: ["Data overdue", (series) => series.stale],
};

/** Sort keys, most significant first. Stale data says little about today, so ranks below alerts and rises. */
function urgency(series) {
  const alerts = alarms(series);
  const severity = [
    Math.sign(alerts.length),
    Math.max(0, ...alerts.map((alert) => alert.urgency)),
    Math.max(0, ...alerts.map(gravity)),
  ];
  // By the least growth that is plausible, so that a small count does not come first by chance.
  const rise = SHOWN.rising[1](series) ? Math.exp(series.trend.lower * series.trend.periods) : 0;
  return [...(series.stale ? [0, 0, 0] : severity), rise, Number(series.stale), ...severity];
}

const title = (series) => series.name ?? series.id;
const rate = ({ recent, measure, population }) =>
  measure === "count" && population && recent.length ? (recent.at(-1) * 100_000) / population : null;

const ORDERS = {
  "": ["Most urgent", urgency],
  cases: ["Most cases", (series) => [series.recent.at(-1) ?? -1]],
  rate: ["Highest rate", (series) => [rate(series) ?? -1]],
  growth: ["Fastest growth", (series) => [series.trend?.change ?? -Infinity]],
  name: ["Name", () => []],
};
const chosen = (options, name) => options[Object.hasOwn(options, name) ? name : ""][1];
const byName = new Intl.Collator("en", { numeric: true }).compare;

function sorted(rows, order) {
  const before = ([keys, one], [others, other]) =>
    keys.map((key, at) => others[at] - key).find(Boolean) ?? byName(title(one), title(other));
  return rows
    .map((series) => [chosen(ORDERS, order)(series), series])
    .sort(before)
    .map(([, series]) => series);
}

export async function overviewPage(query) {
  const [summary, controls, list] = [h("div", {}), h("div", {}), h("div", {})];
  const count = h("p", { class: "hint", role: "status" });
  const briefing = briefingCard(query);
  const left = history.state; // where the user was in the list, if they have come back to it
  let [rows, mapDrawn] = [];
  let view = { shown: left?.shown };
  list.addEventListener("click", () => history.replaceState({ shown: view.shown, top: scrollY }, ""));

  function draw() {
    const matching = sorted(rows.filter(matcher(query)), query.order);
    fill(summary, rows.length > 0 && summaryTiles(rows.filter(matcher({ ...query, show: "" }))));
    // Drawn once, so that a refresh does not interrupt typing.
    if (rows.length && !controls.hasChildNodes()) fill(controls, filters(rows, query, filter));
    fill(
      count,
      matching.length < rows.length && `${number(matching.length)} of ${number(rows.length)} series match.`,
    );
    fill(list, matching.length ? table("Series", COLUMNS, matching, { stacked: true, view }) : nothing(rows));
  }

  function filter(change) {
    note(Object.assign(query, change, change.group && { map: null }));
    view = {};
    draw();
    if ("group" in change || "disease" in change) briefing.update(rows);
  }

  const notice = await live(
    () => all("overview"),
    (newer) => {
      rows = newer;
      draw();
      mapDrawn = briefing.update(rows);
    },
  );
  if (left) mapDrawn.then(() => setTimeout(() => list.isConnected && scrollTo(0, left.top)));
  return [
    heading("Overview", "This page keeps itself up to date."),
    notice,
    summary,
    briefing.element,
    card(null, controls, count, list),
  ];
}

function nothing(rows) {
  if (rows.length) return empty("No series matches.", hint("Try fewer words, or clear a filter."));
  return empty(
    "There are no series yet.",
    hint("A spreadsheet of dates and case counts is enough for a first forecast."),
    may("write") && link("Upload a file", href("upload"), { class: "button primary" }),
  );
}

function matcher({ search = "", show, ...query }) {
  const words = folded(search).split(/\s+/);
  const isShown = chosen(SHOWN, show);
  return (series) => {
    const { id, name, disease, location, group, labels } = series;
    const text = folded([id, name, disease, location, group, ...Object.values(labels)].join(" "));
    const isAmong = ["disease", "group", "frequency"].every(
      (name) => !query[name] || series[name] === query[name],
    );
    return isAmong && isShown(series) && words.every((word) => text.includes(word));
  };
}

function filters(rows, query, filter) {
  const among = (name) => {
    // A bookmark may name a value that no series has now, and it must be possible to clear it.
    const values = [...new Set([query[name], ...rows.map((series) => series[name])].filter(Boolean))].sort();
    return field(
      capital(name),
      select(name, [["", "Any"], ...values], query[name], (value) => filter({ [name]: value })),
    );
  };
  const oninput = (event) => filter({ search: event.target.value });
  const oneOf = (label, name, options) => {
    const listed = Object.entries(options).map(([value, [text]]) => [value, text]);
    return field(label, select(name, listed, query[name], (value) => filter({ [name]: value })));
  };
  return h(
    "div",
    { class: "filters", role: "search" },
    field(
      "Search",
      input("search", { type: "search", value: query.search, placeholder: "Name, place or label", oninput }),
    ),
    oneOf("Show", "show", SHOWN),
    oneOf("Order", "order", ORDERS),
    ["disease", "group", "frequency"].map(among),
  );
}

function summaryTiles(rows) {
  const tile = (name, detail, tone) => {
    const [label, isShown] = SHOWN[name];
    const count = rows.filter(isShown).length;
    return { label, value: number(count), note: detail, tone: count ? tone : "" };
  };
  const unseen = rows.filter(SHOWN.unseen[1]).length;
  return tiles(
    tile("alerts", `${number(unseen)} not yet acknowledged`, "danger"),
    tile("rising", "or likely growing"),
    tile("late", "later than reports usually are", "warning"),
    tile("", `in ${counted(new Set(rows.map((series) => series.group)).size, "group")}`),
  );
}

function nameCell(series) {
  const about = [series.disease, series.name ? series.id : series.location !== series.id && series.location];
  return [
    seriesLink(series.id, series.name),
    " ",
    simulatedBadge(series),
    small(about.filter(Boolean).join(" · ")),
  ];
}

function alertsCell(series) {
  const notifying = series.alerts.filter((alert) => alert.notify);
  const [gravest, ...rest] = (notifying.length ? notifying : series.alerts).toSorted(
    (one, other) => gravity(other) - gravity(one),
  );
  if (!gravest) return h("span", { class: "muted" }, "None");
  const names = [gravest, ...rest.filter((alert) => alert.basis === gravest.basis)].map((alert) =>
    ruleName(alert.rule),
  );
  const more = rest.length + 1 - names.length;
  const details = [
    gravest.basis !== "silence" && names.join(", "),
    more && `${more} more`,
    gravest.status !== "open" && gravest.status,
  ];
  return h("div", { class: "wide" }, basisBadge(gravest), small(details.filter(Boolean).join(" · ")));
}

function trendCell({ trend, frequency, stale }) {
  if (!trend) return NONE;
  const { direction } = trend;
  const arrow = h("span", { "aria-hidden": "true" }, ARROWS[direction]);
  const text = spaced(stale ? `was ${trend.category}` : trend.category);
  const unit = trend.periods > 1 ? "week" : UNITS[frequency];
  return [
    h("span", { class: `trend ${stale ? "muted" : direction}` }, arrow, ` ${text}`),
    direction !== "steady" && small(`by about ${percent(Math.abs(trend.change))} a ${unit}`),
  ];
}

function freshnessCell({ last_observed: last, periods_behind: behind, stale, frequency }) {
  if (!last) return h("span", { class: "muted" }, "No data yet");
  const delay = behind > 0 ? `${counted(behind, UNITS[frequency])} behind` : "Up to date";
  return [
    stale ? badge(delay, "warning") : delay,
    small((frequency === "weekly" ? "week of " : "") + periodName(last, frequency)),
  ];
}

function recentCell({ recent, frequency }) {
  const known = recent.filter((value) => value != null);
  const label = `From ${number(Math.min(...known))} to ${number(Math.max(...known))} in ${counted(recent.length, UNITS[frequency])}`;
  return known.length > 0 && sparkline(recent, label);
}

function latestCell(series) {
  const { recent, measure, so_far: running } = series;
  return [
    h("b", {}, number(recent.at(-1))),
    recent.length > 0 && measure === "count" && (recent.at(-1) === 1 ? " case" : " cases"),
    recent.length > 0 && measure !== "count" && small(measure),
    rate(series) != null && small(`${number(rate(series))} per 100,000`),
    running && small(`then ${number(running.cases)} so far`),
  ];
}

const COLUMNS = [
  { label: "Series", cell: nameCell },
  { label: "Alerts", cell: alertsCell },
  { label: "Recent", cell: recentCell },
  numeric("Latest", latestCell),
  { label: "Trend", cell: trendCell },
  { label: "Data", cell: freshnessCell },
];
