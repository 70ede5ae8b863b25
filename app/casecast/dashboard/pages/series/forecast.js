// A series' forecast: any excess, its warnings, the gist, the chart, and the chance of passing each threshold.

import { get } from "../../api.js";
import { chart } from "../../charts/chart.js";
import { COLOURS } from "../../charts/marks.js";
import { UNITS, inPeriod, periodName } from "../../dates.js";
import { worded } from "../../messages.js";
import { note } from "../../places.js";
import { fill, h } from "../../ui/dom.js";
import { choice, field, select } from "../../ui/forms.js";
import { card, cardHead, hint, row, small, tiles } from "../../ui/layout.js";
import { live } from "../../ui/live.js";
import { banner, empty, loaded } from "../../ui/states.js";
import { numeric, shaded, table } from "../../ui/table.js";
import { forecastWarnings } from "../../ui/warnings.js";
import {
  NONE,
  againstExpected,
  amount,
  capital,
  chance,
  chancePercent,
  isCount,
  limit,
  measureName,
  moreThan,
  number,
  ruleName,
  scaleOf,
} from "../../words.js";
import { alertsTable, openAlerts } from "../alerts/list.js";
import {
  SPANS,
  chartOf,
  fanLayers,
  forecastDivider,
  interval,
  observationsOf,
  periodColumn,
  pointsOf,
  reportedLayers,
  signalLayers,
  signalsOf,
  spanStart,
} from "./layers.js";
import { nowcastLayers, situation } from "./situation.js";

export async function forecastTab(series, query) {
  const box = h("div", { class: "stack" });
  const spans = SPANS[series.frequency].map(([span]) => span);
  const view = {
    span: spans.find((span) => String(span) === query.span) ?? spans[0],
    perPeople: hasRates(series) && query.per === "100000",
    rule: query.rule,
    table: {},
  };
  let latest;

  /** The address keeps each choice. Only the unit changes more than the chart. */
  function choose(change) {
    Object.assign(view, change);
    const { span, perPeople, rule } = view;
    note({ ...query, span: span === spans[0] ? null : span, per: perPeople ? 100_000 : null, rule });
    if (!("perPeople" in change)) return;
    draw(...latest);
    box.querySelector(".choice :checked").focus(); // the unit's control, which was drawn again
  }

  async function load() {
    const observations = await observationsOf(series);
    return Promise.all([
      observations,
      observations.length ? signalsOf(series, startOf(series, observations)) : [],
      forecastOrReason(series, observations),
      openAlerts(series.id),
    ]);
  }

  function draw([observations, signals, forecast, alerts], refresh) {
    latest = [[observations, signals, forecast, alerts], refresh];
    const shown = view.perPeople ? { ...series, measure: { perCase: 100_000 / series.population } } : series;
    fill(
      box,
      excess(shown, signals),
      observations.length
        ? outlook(shown, observations, signals, forecast, view, choose)
        : card(null, empty("No cases have been reported for this series yet.")),
      alerts.length > 0 &&
        card("Open alerts", alertsTable(alerts, [shown], { changed: refresh, onSeriesPage: true })),
    );
  }

  return [await live(load, draw), box];
}

const hasRates = (series) => isCount(series.measure) && series.population != null;

async function forecastOrReason(series, observations) {
  if (!observations.some((observation) => observation.complete))
    return { reason: `No complete ${UNITS[series.frequency]} has been reported.` };
  return get("forecast", { series: series.id }).catch((error) => {
    if (error.status === 422) return { reason: error.message };
    throw error;
  });
}

function startOf(series, observations, span) {
  const last = observations.findLast((observation) => observation.complete) ?? observations.at(-1);
  return spanStart(last.period_start, series.frequency, span);
}

/** A count so far that is not yet flagged does not hide a flag on the newest complete period. */
function excess({ measure, frequency }, signals) {
  const newest = signals.findLast((signal) => signal.flagged || signal.complete);
  if (!newest?.flagged) return null;
  const observed = `${measure === "count" ? "" : `A ${measureName(measure)} of `}${amount(newest.cases, measure)}`;
  const when = `${newest.complete ? "" : "so far "}${inPeriod(newest.period_start, frequency)}`;
  const late = newest.tested
    ? `, and likely ${amount(newest.tested, measure)} or more once late reports are in`
    : "";
  return banner(
    "excess",
    "More cases than expected",
    `${observed} ${when}${late}. ${againstExpected(newest.tested ?? newest.cases, newest.expected, measure)}`,
  );
}

/** `signals` cover the default span. A longer one's are fetched when it is chosen. */
function outlook(series, observations, signals, forecast, view, choose) {
  const points = forecast.points ?? [];
  const rules = [...new Set(points.flatMap((point) => point.alerts.map((alert) => alert.name)))];
  const gravest = gravestAlert(points);
  if (!rules.includes(view.rule)) view.rule = gravest?.name ?? rules[0];
  const fetched = { [startOf(series, observations)]: signals };
  const figure = loaded(async () => {
    const from = startOf(series, observations, view.span);
    fetched[from] ??= await signalsOf(series, from);
    return chart({
      ...casesChart(series, observations, fetched[from], forecast, view),
      from,
      view: view.table,
    });
  });
  const draw = (change) => figure.reload(choose(change));
  const controls = row(
    rules.length > 0 &&
      field(
        "Threshold",
        select(
          "rule",
          rules.map((name) => [name, ruleName(name)]),
          view.rule,
          (rule) => draw({ rule }),
        ),
      ),
    hasRates(series) &&
      choice(
        "Show",
        [
          [false, "Cases"],
          [true, "Per 100,000"],
        ],
        view.perPeople,
        (perPeople) => choose({ perPeople }),
      ),
    choice("History", SPANS[series.frequency], view.span, (span) => draw({ span })),
  );
  if (!forecast.points)
    return [
      banner("warning", "There is no forecast", forecast.reason),
      card(null, cardHead("Reported cases", controls), figure),
    ];
  return [
    forecastWarnings(forecast, series),
    gist(forecast, series, gravest),
    situation(forecast, series),
    card(null, cardHead("Reported and forecast", controls), figure),
    card(
      `${capital(UNITS[series.frequency])} by ${UNITS[series.frequency]}, with the chance of passing each threshold`,
      chancesTable(forecast, series, rules),
      hint(
        "▲ marks a chance that meets its alert rule. Percentiles are of the last five years; the seasonal limit is the most that is usual for the time of year. ",
        provenance(forecast),
      ),
    ),
  ];
}

/** The highest threshold that triggers, in its likeliest period; else the likeliest alert. Ignores p50. */
function gravestAlert(points) {
  const alerts = points.flatMap((point) =>
    point.alerts.map((alert) => ({ ...alert, start: point.period_start })),
  );
  const likeliest = (some) => some.toSorted((one, other) => other.probability - one.probability)[0];
  const notable = alerts.filter((alert) => alert.name !== "p50");
  const [highest] = notable
    .filter((alert) => alert.triggered)
    .sort((one, other) => other.threshold - one.threshold);
  return likeliest(
    highest ? notable.filter((alert) => alert.triggered && alert.name === highest.name) : notable,
  );
}

function gist({ points: [next], ...forecast }, { measure, frequency }, gravest) {
  const figure = (value) => number(value * scaleOf(measure));
  const { lower, upper } = interval(next, 95);
  const late = forecast.nowcast.find((estimate) => estimate.period_start === forecast.last_observed);
  return tiles(
    {
      label: "Last reported",
      value: amount(forecast.last_cases, measure),
      note:
        inPeriod(forecast.last_observed, frequency) +
        (late ? `; about ${figure(late.expected)} once late reports are in` : ""),
    },
    {
      label: "Forecast",
      value: `About ${amount(next.median, measure)}`,
      note: [
        inPeriod(next.period_start, frequency),
        h("br", {}),
        `very likely (95%) from ${figure(lower)} to ${figure(upper)}`,
      ],
    },
    gravest && {
      label: `Threshold: ${ruleName(gravest.name)}`,
      value: capital(chance(gravest.probability)),
      note: [`of ${moreThan(gravest.threshold, measure)} `, h("br", {}), inPeriod(gravest.start, frequency)],
      tone: gravest.triggered ? "danger" : "",
    },
  );
}

function casesChart(series, observations, signals, forecast, view) {
  const scale = scaleOf(series.measure);
  const unit = view.perPeople ? `Cases per 100,000 people per ${UNITS[series.frequency]}` : undefined;
  const { expected, flagged } = signalLayers(signals, scale);
  const reported = [flagged, ...reportedLayers(observations, scale)];
  if (!forecast.points) return { ...chartOf(series, "reported", unit), layers: [expected, ...reported] };
  const thresholdAt = (point) => point.alerts.find((alert) => alert.name === view.rule)?.threshold;
  const watched = forecast.points.filter((point) => thresholdAt(point) != null);
  const thresholds = pointsOf(watched, (point) => thresholdAt(point) * scale);
  const fan = fanLayers(forecast, scale);
  return {
    ...chartOf(
      series,
      `forecast from ${periodName(forecast.points[0].period_start, series.frequency)}`,
      unit,
    ),
    height: 380,
    divider: forecastDivider(forecast),
    notes: forecast.warnings.map(worded),
    layers: [
      expected,
      ...fan.bands,
      view.rule && {
        kind: "threshold",
        name: `Threshold: ${ruleName(view.rule)}`,
        colour: COLOURS.orange,
        points: thresholds,
      },
      ...nowcastLayers(forecast, scale),
      fan.median,
      ...reported,
    ],
  };
}

function chancesTable({ points }, { frequency, measure }, rules) {
  const scale = scaleOf(measure);
  const range = (level) => (point) =>
    `${number(interval(point, level).lower * scale)} to ${number(interval(point, level).upper * scale)}`;
  const passing = (name) => (point) => {
    const alert = point.alerts.find((candidate) => candidate.name === name);
    if (!alert) return NONE;
    const text = (alert.triggered ? "▲ " : "") + chancePercent(alert.probability);
    return [
      shaded(text, alert.probability, "orange"),
      small(`above ${number(limit(alert.threshold, measure) * scale)}`),
    ];
  };
  const columns = [
    periodColumn(frequency),
    numeric(measure.perCase ? "Forecast per 100,000" : "Forecast", (point) =>
      h("b", {}, number(point.median * scale)),
    ),
    numeric("50% range", range(50)),
    numeric("95% range", range(95)),
    ...rules.map((name) => numeric(ruleName(name), passing(name))),
  ];
  return table("Forecast by period", columns, points);
}

function provenance({ model, readings_used: readings }) {
  const source = model.version
    ? `model version ${model.version} (${model.forecaster})`
    : `a quick ${model.forecaster} fit`;
  return `Made by ${source}, from past cases${readings.length ? ` and ${readings.join(", ")}` : ""}.`;
}
