// Alerts, open and closed, and their rules.

import { all, get } from "../../api.js";
import { fill, h } from "../../ui/dom.js";
import { checkbox } from "../../ui/forms.js";
import { card, heading, hint, tabs } from "../../ui/layout.js";
import { empty, keptFresh, loaded } from "../../ui/states.js";
import { alertsTable, gravestFirst } from "./list.js";
import { rulesTab } from "./rules.js";

const CLOSED_SHOWN = 500;

export function alertsPage(query) {
  const { bar, draw } = tabs("alerts", query, {
    open: { label: "Open", draw: openTab },
    closed: { label: "Closed", draw: closedTab },
    rules: { label: "Rules", draw: rulesTab },
  });
  return [heading("Alerts", "An alert stays open, acknowledged or not, until cases are no longer high or likely to be."), bar, loaded(draw)];
}

async function openTab() {
  const list = h("div", {});
  const view = {};
  let [withSilent, drawn] = [false, null];

  async function refresh() {
    const [alerts, series] = await Promise.all([all("alerts", { active: true, notify: withSilent ? null : true }), all("series")]);
    const state = JSON.stringify(alerts);
    if (state === drawn) return;
    drawn = state;
    fill(list, alerts.length ? alertsTable(gravestFirst(alerts), series, { changed: refresh, view }) : empty("No alert is open."));
  }

  await refresh();
  const onchange = (event) => {
    withSilent = event.target.checked;
    refresh();
  };
  return [keptFresh(refresh), card(null, list, checkbox("Include rules that notify no one, such as the 50th percentile", "silent", { onchange }))];
}

async function closedTab() {
  const [page, series] = await Promise.all([get("alerts", { active: false, limit: CLOSED_SHOWN }), all("series")]);
  if (!page.rows.length) return card(null, empty("No alert has closed yet."));
  return card(null, alertsTable(page.rows, series), page.next && hint(`These are the newest ${CLOSED_SHOWN}.`));
}
