// A table of alerts in plain words, from which they can be acknowledged.

import { all, path, post } from "../../api.js";
import { dateName, inPeriod, momentName } from "../../dates.js";
import { may } from "../../session.js";
import { h } from "../../ui/dom.js";
import { action } from "../../ui/forms.js";
import { badge, seriesLink, simulatedBadge, small } from "../../ui/layout.js";
import { announce } from "../../ui/states.js";
import { table } from "../../ui/table.js";
import { warningLine } from "../../ui/warnings.js";
import {
  againstExpected,
  amount,
  capital,
  chance,
  limit,
  measureName,
  moreThan,
  ruleName,
  scaleOf,
  toldApart,
} from "../../words.js";

const BASES = {
  excess: { text: "More cases than expected", tone: "danger", weight: 5 },
  observed: { text: "Over threshold", tone: "danger", weight: 4 },
  forecast: { text: "Likely to pass threshold", tone: "likely", weight: 3 },
  subsiding: { text: "Subsiding", tone: "plain", weight: 2 },
  silence: { text: "Feed is quiet", tone: "warning", weight: 1 },
};

const basisOf = ({ rule, basis }) => BASES[rule === "seasonal" && basis === "observed" ? "excess" : basis];
const weight = (alert) => 10 * alert.notify + basisOf(alert).weight;
const isPressing = ({ status, basis }) => status === "open" && ["observed", "forecast"].includes(basis);

/** Higher is graver: alerts that notify, and among them those of high cases that no one has acknowledged. */
export const gravity = (alert) => weight(alert) + 5 * isPressing(alert);
export const basisBadge = (alert) => badge(basisOf(alert).text, alert.notify ? basisOf(alert).tone : "plain");

/** The most urgent first, as on the overview. Acknowledging one moves no row. */
export async function openAlerts(series) {
  const alerts = await all("alerts", { series, sort: "severity" });
  return alerts.sort((one, other) => other.urgency - one.urgency || weight(other) - weight(one));
}

/** `changed` is awaited after an acknowledgement. `onSeriesPage` omits the series' name and warnings. */
export function alertsTable(alerts, series, { changed, view, onSeriesPage = false } = {}) {
  const byId = new Map(series.map((definition) => [definition.id, definition]));

  function mark(alert, text, route, done) {
    const about = `${alert.series}, ${ruleName(alert.rule)}`;
    async function send() {
      await post(path`alerts/${alert.id}/${route}`);
      announce(`${done}: ${about}.`);
      await changed();
      document.querySelector("[aria-label=Alerts]")?.focus({ preventScroll: true }); // its button is gone
    }
    return may("write") && action(text, send, { "aria-label": `${text} ${about}` });
  }

  function status(alert) {
    const seen = alert.acknowledged_at && [
      h("p", {}, `Acknowledged by ${alert.acknowledged_by}`),
      small(momentName(alert.acknowledged_at)),
      alert.note && small(alert.note),
    ];
    if (!alert.active)
      return [capital(alert.status), small(momentName(alert.closed_at)), seen ?? small("Not acknowledged")];
    if (seen) return [seen, mark(alert, "Undo", "unacknowledge", "No longer acknowledged")];
    return mark(alert, "Acknowledge", "acknowledge", "Acknowledged") || "Not yet acknowledged";
  }

  const columns = [
    !onSeriesPage && {
      label: "Series",
      cell: (alert) => [
        seriesLink(alert.series, byId.get(alert.series)?.name),
        " ",
        simulatedBadge(byId.get(alert.series)),
      ],
    },
    {
      label: "Alert",
      cell: (alert) =>
        h(
          "div",
          { class: "wide" },
          alert.active && basisBadge(alert),
          small(ruleName(alert.rule)),
          small(`Opened ${dateName(alert.opened_at)}`),
        ),
    },
    {
      label: "What is happening",
      cell: (alert) =>
        h(
          "div",
          { class: "wide prose" },
          story(alert, byId.get(alert.series)),
          !onSeriesPage && cautions(alert, byId.get(alert.series)),
        ),
    },
    { label: "Status", cell: status },
  ];
  return table("Alerts", columns, alerts, { stacked: true, view });
}

function story(alert, series) {
  if (!series) return alert.summary; // the series was created after the list of series was fetched
  if (!alert.active) return history(alert, series);
  const { frequency, measure } = series;
  const { point, ...last } = alert.evidence;
  const { severity } = alert;
  const when = `${last.complete ? "" : "so far "}${inPeriod(last.last_observed, frequency)}`;
  const extra = severity ? ` ${againstExpected(severity.observed, severity.expected, measure)}` : "";
  const reported = `${amount(last.last_cases, measure)} ${when}`;
  const ahead =
    point &&
    `${capital(chance(point.probability))} of ${moreThan(point.threshold, measure)} ${inPeriod(point.period_start, frequency)}.`;
  if (alert.basis === "silence") return `Nothing has come since ${reported}.`;
  if (alert.basis === "forecast") return [ahead, small(`Last reported: ${reported}.`, extra)];
  if (alert.basis === "subsiding")
    return [
      "Cases are not over the threshold, nor likely to pass it.",
      small(`Last reported: ${reported}.`, extra),
    ];
  const [cases, threshold] = toldApart(
    ...[last.last_cases, limit(last.last_threshold, measure)].map((value) => value * scaleOf(measure)),
  );
  const over =
    measure === "count"
      ? amount(last.last_cases, measure)
      : `A ${measureName(measure)} of ${cases}${measure.perCase ? " per 100,000" : ""}`;
  return [`${over} ${when}, over the threshold of ${threshold}.`, extra, ahead && small(ahead)];
}

/** What opened a closed alert, its peak, and why it closed. */
function history({ opening_evidence: opening, evidence: { peak }, ...alert }, series) {
  const wasOver = opening.last_threshold != null && opening.last_cases > opening.last_threshold;
  const basis = alert.rule === "quiet_feed" ? "silence" : wasOver || !opening.point ? "observed" : "forecast";
  const [start, cases] =
    opening.last_cases > peak?.cases
      ? [opening.last_observed, opening.last_cases]
      : [peak?.period_start, peak?.cases];
  // A withdrawn alert's counts may have been mistakes.
  const hasPeak = peak && alert.status === "resolved" && basis !== "silence";
  return [
    h("p", {}, "When it opened: ", story({ active: true, basis, evidence: opening }, series)),
    hasPeak && h("p", {}, `Peak: ${amount(cases, series.measure)} ${inPeriod(start, series.frequency)}.`),
    small(alert.closed_because),
  ];
}

function cautions({ active, basis, evidence }, series) {
  return (
    active &&
    basis !== "silence" &&
    evidence.warnings.map((warning) => h("p", { class: "caution" }, warningLine(warning, series)))
  );
}
