// The top of the overview: one group's map, and its report.

import { all, get, path, request } from "../api.js";
import { save } from "../charts/downloads.js";
import { mapLegend, placesMap, rowSwatch } from "../charts/map.js";
import { UNITS } from "../dates.js";
import { href, note } from "../places.js";
import { may } from "../session.js";
import { fill, h } from "../ui/dom.js";
import { action, field, select } from "../ui/forms.js";
import { card, hint, link, row, seriesLink, simulatedBadge, small } from "../ui/layout.js";
import { loaded } from "../ui/states.js";
import { numeric, table } from "../ui/table.js";
import { warnings } from "../ui/warnings.js";
import { counted } from "../words.js";

const LAYERS = [["rate", "Rate"], ["trend", "Trend"], ["intensity", "Intensity"], ["excess", "Excess"]];
const HORIZONS = { daily: [1, 3, 7, 14], weekly: [1, 2, 3, 4], monthly: [1, 2, 3, 6, 12], yearly: [1, 2, 3] };

/** `update` takes the overview's rows. It resolves once the map is drawn, and never fails. */
export function briefingCard(query) {
  const element = h("div", {});
  let shown, drawn;

  async function update(rows) {
    const series = rows.filter((each) => !each.sum_of && each.last_observed && (!query.disease || each.disease === query.disease));
    const groups = Map.groupBy(series, (each) => each.group);
    const mapped = await all("maps").then((maps) => maps.map(({ group }) => group), () => []);
    const largest = [...groups.keys()].sort((one, other) => groups.get(other).length - groups.get(one).length);
    const group = [query.map, query.group, ...mapped, ...largest].find((name) => groups.has(name));
    const state = JSON.stringify([group, query.disease, mapped, largest]);
    if (state !== drawn) {
      const choose = (name) => {
        note(Object.assign(query, { map: name }));
        update(rows).then(() => element.querySelector("[name=map]").focus());
      };
      const picker = groups.size > 1 && field("Map and report of", select("map", largest.sort(), group, choose));
      shown = group && groupCard(query, groups.get(group), mapped.includes(group), picker);
      drawn = state;
      fill(element, shown?.element);
    } else shown?.refresh();
    await shown?.ready;
  }

  return { element, update };
}

function groupCard(query, series, hasShapes, picker) {
  const [{ group, frequency }] = series;
  const download = async () => {
    const reply = await request("GET", "report", { query: { group, disease: query.disease } });
    save(await reply.blob(), `${group} report ${new Date().toLocaleDateString("sv")}`, "html");
  };
  const head = (title, ...controls) =>
    h("div", { class: "card-head" }, title, row(picker, controls, action("Download the report", download, { class: "primary" })));
  if (!hasShapes) {
    const upload = may("write") && [link("Upload a GeoJSON file", href("upload", { tab: "places" })), " to add a map."];
    const about = hint("One page to print or mail. ", series.length > 1 && upload);
    return { element: card(null, head(h("div", {}, h("h2", {}, "Situation report"), about))), refresh() {} };
  }

  const [title, view] = [h("h2", {}, "Map"), {}];
  let map, latest;
  const { promise: ready, resolve } = Promise.withResolvers();

  async function draw() {
    const asked = (latest = get(path`maps/${group}`, { show: query.layer, horizon: query.ahead, disease: query.disease }));
    const [layer, drawing] = await Promise.all([asked, map ?? get(path`maps/${group}/outlines`).then(placesMap)]).finally(resolve);
    if (asked !== latest) return null; // a later choice has the map now
    map = drawing;
    fill(title, layer.title, " ", simulatedBadge(series[0]));
    const notes = map.paint(layer);
    return [
      query.ahead > 0 && warnings("Read this map with care", layer.warnings, { group }),
      h(
        "div",
        { class: "map-and-table" },
        h("div", { class: "stack" }, map.element, mapLegend(layer), notes.length > 0 && hint(notes.join(" "))),
        placesTable(layer, view),
      ),
    ];
  }

  const content = loaded(draw);
  const control = (label, name, options) =>
    field(
      label,
      select(name, options, query[name], async (value) => {
        note(Object.assign(query, { [name]: value }));
        content.ariaBusy = "true";
        await content.reload();
        content.ariaBusy = null;
      }),
    );
  const ahead = HORIZONS[frequency].map((count) => [count, `${counted(count, UNITS[frequency])} ahead`]);
  const controls = [control("Colour by", "layer", LAYERS), control("When", "ahead", [["", "Now"], ...ahead])];
  return { element: card(null, head(title, controls), content), refresh: content.reload, ready };
}

function placesTable(layer, view) {
  const uses = Map.groupBy(layer.rows, (place) => place.name);
  const columns = [
    {
      label: "Place",
      cell: (place) => [rowSwatch(layer, place), seriesLink(place.series, place.name), uses.get(place.name).length > 1 && small(place.series)],
    },
    numeric("On the map", (place) => place.text),
  ];
  return table("The map as a table", columns, layer.rows, { view });
}
