// Signs in, and draws the page that the address names.

import { get } from "./api.js";
import { alertsPage } from "./pages/alerts/page.js";
import { modelsPage } from "./pages/models/page.js";
import { overviewPage } from "./pages/overview.js";
import { seriesPage } from "./pages/series/page.js";
import { signInPage } from "./pages/sign_in.js";
import { uploadPage } from "./pages/upload/page.js";
import { here, href } from "./places.js";
import { forget, keep, may, session, signOutOtherTabs, signedOutElsewhere } from "./session.js";
import { fill, h } from "./ui/dom.js";
import { button } from "./ui/forms.js";
import { heading, link } from "./ui/layout.js";
import { loaded } from "./ui/states.js";

const PAGES = {
  "": { draw: overviewPage, scope: "read", label: "Overview" },
  series: { draw: seriesPage, scope: "read" },
  alerts: { draw: alertsPage, scope: "read", label: "Alerts" },
  models: { draw: modelsPage, scope: "read", label: "Models" },
  upload: { draw: uploadPage, scope: "write", label: "Upload" },
};

const main = document.querySelector("main");

const keyName = ({ name, scope }) => (name.endsWith(`${scope} key`) ? name : `${name} · ${scope} key`);

function drawMasthead() {
  const offered = Object.entries(PAGES).filter(([, page]) => session.key && page.label && may(page.scope));
  fill(
    document.querySelector("#pages"),
    offered.map(([page, { label }]) =>
      link(label, href(page), { "aria-current": page === here().page && "page" }),
    ),
  );
  fill(
    document.querySelector("#account"),
    session.key && [
      h("span", {}, keyName(session.key)),
      button("Sign out", () => {
        signOut();
        signOutOtherTabs();
      }),
    ],
  );
}

function signOut(reason) {
  forget();
  drawMasthead();
  fill(main, signInPage(draw, reason));
}

async function currentPage() {
  session.key ??= await get("keys/current").catch((error) => {
    if (error.status === 401) signOut(error.message);
    throw error;
  });
  drawMasthead();
  const { page, query } = here();
  if (!Object.hasOwn(PAGES, page))
    return heading("There is no such page", link("Go to the overview", href("")));
  if (!may(PAGES[page].scope))
    return heading("Your key can only read", "Ask an administrator for a write key.");
  return PAGES[page].draw(query);
}

function draw() {
  const linkedKey = new URLSearchParams(location.hash.slice(1)).get("key");
  if (linkedKey) {
    forget();
    keep(linkedKey, false);
    history.replaceState(null, "", href(""));
  }
  if (signedOutElsewhere()) signOut("You signed out in another tab.");
  else if (session.secret) fill(main, loaded(currentPage));
  else signOut();
}

// The title follows the heading on screen, since a page that the user has left may still finish loading.
new MutationObserver(() => {
  document.title = [main.querySelector("h1")?.textContent, "Casecast"].filter(Boolean).join(" · ");
}).observe(main, { childList: true, subtree: true });
addEventListener("key-refused", (event) => signOut(event.detail));
for (const event of ["storage", "pageshow"]) addEventListener(event, () => signedOutElsewhere() && draw());
addEventListener("hashchange", () => {
  draw();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
draw();
