// Every view is rendered by the server and has an address. This loads them without a flash, fetches what comes into
// sight, keeps the timeline current, and handles the keys.
"use strict";

const POLL_MS = 2000;
const SPLIT_PX = 1250; // a narrower window shows unified diffs, until the person chooses
const root = document.documentElement;
const home = document.body.dataset.home;
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const timeline = one("#timeline");
const here = () => location.pathname + location.search;

let revision = document.body.dataset.revision;
let shown = { address: here(), html: one("main").outerHTML }; // as the server sent it
let navigation = 0;
let wasAway = true; // and so may have changed files

function parsed(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

const fetchPart = (address) => fetch(address, { headers: { "Handrail-Part": "1" } });

// Parts that are fetched when they come into sight

const watcher = new IntersectionObserver(
  (seen) => seen.filter((entry) => entry.isIntersecting).forEach((entry) => load(entry.target)),
  { rootMargin: "400px", scrollMargin: "400px" },
);

async function load(link) {
  if (link.ariaBusy) return;
  const hadFocus = link === document.activeElement;
  watcher.unobserve(link);
  link.ariaBusy = "true";
  link.textContent = "Loading…";
  try {
    const response = await fetchPart(link.dataset.load);
    const part = parsed(await response.text());
    if (!response.ok) throw new Error(one("p", part)?.textContent ?? response.statusText);
    const holder = link.closest("[data-part]") ?? link;
    const card = holder.closest(".card");
    holder.replaceWith(part);
    if (hadFocus) card?.focus({ preventScroll: true });
    prepare();
  } catch (error) {
    link.ariaBusy = null;
    link.dataset.onClick = "";
    link.textContent = `This could not be loaded (${error.message}). Try again`;
  }
}

function prepare() {
  all("[data-load]:not([data-on-click])").forEach((link) => watcher.observe(link));
  all(".card > .total").forEach((total) => one("h3", total.parentElement).after(total));
  for (const entry of all(".entry")) {
    entry.ariaCurrent = entry.getAttribute("href") === one("main").dataset.selected ? "page" : null;
  }
  showLayout();
}

// Going from view to view

function show(html, scroll) {
  const main = one("main", parsed(html));
  const focused = document.activeElement.closest("main") && document.activeElement;
  const listed = one(".versions")?.scrollTop;
  shown = { address: here(), html: main.outerHTML };
  one("main").replaceWith(main);
  main.scrollTop = scroll;
  if (listed && one(".versions")) one(".versions").scrollTop = listed;
  if (focused) (document.getElementById(focused.id) ?? main).focus({ preventScroll: true });
  document.title = `${main.dataset.title} · Handrail`;
  one("#newer").hidden = true;
  prepare();
}

function arrive() {
  const line = Number(new URLSearchParams(location.search).get("line"));
  const found = line && one(`.whole i[data-n="${line}"]`)?.parentElement;
  if (found) found.classList.add("found");
  for (const target of [found, one(".step[aria-current]"), one(".entry[aria-current]")]) {
    if (target) target.scrollIntoView({ block: target === found ? "center" : "nearest" });
  }
  one("#confirm")?.focus({ preventScroll: true });
}

async function go(address, { isNew = true } = {}) {
  const mine = ++navigation;
  document.body.ariaBusy = "true";
  try {
    const response = await fetchPart(address);
    const html = await response.text();
    if (mine !== navigation) return;
    if (!html.startsWith("<main")) return location.assign(address);
    if (isNew) {
      history.replaceState({ ...history.state, scroll: one("main").scrollTop }, "");
      history.pushState({ hasPrevious: true }, "", address);
    }
    show(html, history.state?.scroll ?? 0);
    arrive();
  } catch {
    one("#stopped").hidden = false;
  } finally {
    if (mine === navigation) document.body.ariaBusy = null;
  }
}

addEventListener("popstate", () => here() !== shown.address && go(here(), { isNew: false }));

document.addEventListener("click", (event) => {
  all(".menu[open]").forEach((menu) => (menu.open = menu.contains(event.target) && !event.target.closest("a")));
  const target = event.target.closest("a, button");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const address = target.getAttribute("href") ?? "";
  if (target.dataset.load) load(target);
  else if (target.dataset.layout) choose("layout", target.dataset.layout);
  else if ("back" in target.dataset && history.state?.hasPrevious) history.back();
  else if (address.startsWith("#file-")) showFile(one(address));
  else if (address.startsWith(home) && !target.matches("[download], [data-whole]")) go(address);
  else return;
  event.preventDefault();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method === "get") {
    event.preventDefault();
    go(`${form.getAttribute("action")}?${new URLSearchParams(new FormData(form))}`);
  } else if (form.method === "post") {
    document.body.ariaBusy = "true";
    one("button", form).disabled = true; // a second click would be answered as stale
  }
});

document.addEventListener("change", (event) => event.target.closest("[data-on-change]")?.requestSubmit());

// Keeping up with an agent

async function refresh() {
  const [mine, main] = [navigation, one("main")];
  if (timeline.scrollTop > 100 || one("[data-whole]", timeline)) return false; // the person is reading further back
  const latest = await fetchPart(`${home}timeline`);
  if (!latest.ok) return false;
  const focused = timeline.contains(document.activeElement) && document.activeElement.getAttribute("href");
  timeline.replaceChildren(parsed(await latest.text()));
  all(".entry").find((entry) => entry.getAttribute("href") === focused)?.focus();
  prepare();
  if ("live" in main.dataset) {
    const html = await (await fetchPart(here())).text();
    if (mine !== navigation || one("main", parsed(html))?.outerHTML === shown.html) return true;
    if (main.scrollTop < 100 && !one(".menu[open]")) show(html, main.scrollTop);
    else one("#newer").hidden = false;
  }
  return true;
}

async function poll() {
  try {
    if (!document.hidden && !document.body.ariaBusy) {
      const response = await fetch(`${home}revision${wasAway ? "?look=1" : ""}`);
      wasAway = false;
      const now = await response.text();
      one("#stopped").hidden = response.status !== 403;
      if (response.ok && now !== revision && (await refresh())) revision = now;
    }
  } catch {
    one("#stopped").hidden = false;
  }
  setTimeout(poll, POLL_MS);
}

// What the person prefers. A cookie outlives the port, which local storage does not.

function choose(name, value) {
  root.dataset[name] = value;
  document.cookie = `handrail-${name}=${value}; path=/; max-age=31536000; samesite=strict`;
  showLayout();
}

function showLayout() {
  root.dataset.shown = root.dataset.layout || (innerWidth >= SPLIT_PX ? "split" : "unified");
  all(".switch button").forEach((button) => (button.ariaPressed = button.dataset.layout === root.dataset.shown));
}

addEventListener("resize", showLayout);
one("#help").onclick = () => one("#keys").showModal();
one("#newer").onclick = () => go(here(), { isNew: false });
one("#theme").onclick = () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  choose("theme", isDark ? "light" : "dark");
};

// Keys

function showFile(card) {
  card?.scrollIntoView();
  card?.focus({ preventScroll: true });
}

function stepThroughTimeline(by) {
  const entries = all(".entry");
  const from = document.activeElement.closest(".entry") ?? one(".entry[aria-current]");
  const next = entries[from ? entries.indexOf(from) + by : 0];
  next?.focus();
  next?.click();
}

function stepThroughFiles(by) {
  const cards = all(".card");
  const from = document.activeElement.closest(".card");
  const top = one("main").getBoundingClientRect().top;
  showFile(from ? cards[cards.indexOf(from) + by] : cards.find((card) => card.getBoundingClientRect().bottom > top));
}

function closeMenus() {
  for (const menu of all(".menu[open]")) {
    menu.open = false;
    one("summary", menu).focus();
  }
}

const KEYS = {
  j: () => stepThroughTimeline(1),
  k: () => stepThroughTimeline(-1),
  n: () => stepThroughFiles(1),
  p: () => stepThroughFiles(-1),
  r: () => one("#restore")?.click(),
  v: () => choose("layout", root.dataset.shown === "split" ? "unified" : "split"),
  t: () => one("#trash").click(),
  w: () => {
    one("#workspaces").open = true;
    one("#workspaces a").focus();
  },
  "/": () => one(".search input").select(),
  "?": () => one("#help").click(),
};

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input[type=search]");
  if (event.key === "Enter" && event.repeat) return event.preventDefault(); // a held key must not confirm a preview
  if (event.key === "Escape") return isTyping ? one("main").focus() : closeMenus();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || one("dialog[open]") || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
});

addEventListener("focus", () => (wasAway = true));
addEventListener("pageshow", (event) => event.persisted && location.reload());
prepare();
arrive();
setTimeout(poll, POLL_MS);
