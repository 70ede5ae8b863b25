// The pieces of chart and table that a series' tabs share.

import { all, path } from "../../api.js";
import { periodAxis } from "../../charts/axes.js";
import { COLOURS } from "../../charts/marks.js";
import { PERIOD_DAYS, UNITS, dayOf, isoOf, periodHeading, periodName, shifted } from "../../dates.js";
import { isSimulated } from "../../ui/layout.js";
import { capital, measureName } from "../../words.js";

// How far back a chart may be asked to go, in periods. The first is the default.
export const SPANS = {
  daily: [
    [56, "8 weeks"],
    [365, "1 year"],
    [Infinity, "All"],
  ],
  weekly: [
    [26, "6 months"],
    [104, "2 years"],
    [Infinity, "All"],
  ],
  monthly: [
    [36, "3 years"],
    [120, "10 years"],
    [Infinity, "All"],
  ],
  yearly: [
    [15, "15 years"],
    [Infinity, "All"],
  ],
};

export const observationsOf = (series) => all(path`series/${series.id}/observations`);
export const signalsOf = (series, from) =>
  all(path`series/${series.id}/signals`, { from: from > -Infinity ? isoOf(from) : null });
export const interval = (point, level) => point.intervals.find((range) => range.level === level);
export const pointsOf = (rows, ...values) =>
  rows.map((row) => [dayOf(row.period_start), ...values.map((value) => value(row))]);

export const periodColumn = (frequency) => ({
  label: periodHeading(frequency),
  cell: (point) => periodName(point.period_start, frequency),
});

export function spanStart(last, frequency, periods = SPANS[frequency][0][0]) {
  return periods === Infinity ? -Infinity : dayOf(shifted(last, -periods, frequency));
}

/** A series chart's title, unit and axis. They mark simulated data, as a download is seen on its own. */
export function chartOf(
  series,
  subject,
  unit = `${series.measure === "count" ? "Cases" : capital(measureName(series.measure))} per ${UNITS[series.frequency]}`,
) {
  const simulated = isSimulated(series) ? " (simulated data)" : "";
  return {
    title: `${series.name ?? series.id}: ${subject}${simulated}`,
    unit: unit + simulated,
    axis: periodAxis(series.frequency),
  };
}

export function reportedLayers(observations, scale = 1) {
  const cases = (complete) =>
    pointsOf(
      observations.filter((observation) => observation.complete === complete),
      (observation) => observation.cases * scale,
    );
  return [
    { kind: "rings", name: "Incomplete so far", colour: COLOURS.faint, points: cases(false) },
    { kind: "line", name: "Reported", colour: COLOURS.ink, dotted: true, points: cases(true) },
  ];
}

export function signalLayers(signals, scale) {
  const scaled = (rows, ...names) => pointsOf(rows, ...names.map((name) => (row) => row[name] * scale));
  const tested = signals.filter((signal) => signal.upper != null);
  const flagged = signals.filter((signal) => signal.flagged);
  return {
    expected: {
      kind: "band",
      name: "Expected, up to its limit",
      colour: COLOURS.expected,
      points: scaled(tested, "expected", "upper"),
    },
    flagged: {
      kind: "triangles",
      name: "More than expected",
      colour: COLOURS.orange,
      points: scaled(flagged, "cases"),
    },
  };
}

export function fanLayers(forecast, scale = 1) {
  const late = forecast.nowcast.find((estimate) => estimate.horizon === 0);
  const last = (late?.expected ?? forecast.last_cases) * scale;
  const origin = dayOf(forecast.last_observed);
  const band = (level) => ({
    kind: "band",
    name: `${level}% range`,
    colour: COLOURS.bands[level],
    anchor: [origin, last, last],
    points: pointsOf(
      forecast.points,
      (point) => interval(point, level).lower * scale,
      (point) => interval(point, level).upper * scale,
    ),
  });
  const medians = pointsOf(forecast.points, (point) => point.median * scale);
  return {
    bands: [95, 80, 50].map(band), // the widest is drawn first, under the others
    median: {
      kind: "line",
      name: "Forecast",
      colour: COLOURS.blue,
      dotted: true,
      anchor: [origin, last],
      points: medians,
    },
  };
}

export const forecastDivider = (forecast) => ({
  at: dayOf(forecast.last_observed) + PERIOD_DAYS[forecast.frequency] / 2,
  name: "Forecast",
});
