// The parts of a run's report that move. All text from the run goes in as text nodes, never as markup.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const find = (selector) => document.querySelector(selector);
const count = (number) => number.toLocaleString("en");
const short = (text, length) => (text.length > length ? text.slice(0, length - 1) + "…" : text);
const SVG = new Set(["svg", "g", "line", "path", "circle", "rect", "text"]);
const VERBS = {
  sent: "sends to",
  received: "gets from",
  input: "reads its input",
  output: "outputs",
  recorded: "records",
  gathered: "hears in time from",
  silent: "hears no more from",
  published: "publishes",
};

function make(tag, attributes = {}, ...children) {
  const node = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function table(header, rows) {
  const cell = (tag, value, like) => make(tag, typeof like === "number" ? { class: "number" } : {}, typeof value === "number" ? count(value) : value);
  const head = make("tr", {}, ...header.map((name, at) => cell("th", name, rows[0]?.[at])));
  const body = rows.map((row) => make("tr", {}, ...row.map((value) => cell("td", value, value))));
  return make("table", {}, make("thead", {}, head), make("tbody", {}, ...body));
}

// ---- Parties

const LISTED = 100;
const parties = new Map();
for (const [name, role, host, output, received, speaker] of data.parties.rows) parties.set(name, { name, role, host, output, received, speaker });
const pools = new Map(data.parties.pools);
// One who plays for all the nodes of a host goes by that host's name.
const called = (name) => (pools.has(name) ? parties.get(name).host : name);
let chosen = parties.values().next().value;
let round = data.rounds?.shown.find((shown) => shown.number > 0) ?? data.rounds?.shown[0];

function listParties() {
  const wanted = find("#search").value.toLowerCase();
  const found = [...parties.values()].filter((party) => `${party.name} ${party.role}`.toLowerCase().includes(wanted));
  found.sort((a, b) => (b.name.toLowerCase() === wanted) - (a.name.toLowerCase() === wanted));
  const listed = found.slice(0, LISTED);
  const columns = data.parties.opened ? 4 : 3;
  const rows = listed.map((party) => [party.name, party.role, party.host, short(party.output, 40)].slice(0, columns));
  const roster = table(["party", "role", "host", "last output"].slice(0, columns), rows);
  listed.forEach((party, at) => {
    const row = roster.tBodies[0].rows[at];
    row.classList.toggle("chosen", party === chosen);
    row.tabIndex = 0;
    row.onclick = () => choose(party);
    row.onkeydown = (event) => event.key === "Enter" && choose(party);
  });
  find("#roster").replaceChildren(roster);
  find("#found").textContent = found.length > LISTED ? `the first ${LISTED} of ${count(found.length)}` : `${found.length} listed`;
}

function choose(party) {
  chosen = party;
  listParties();
  const learns = new Map(data.parties.learns).get(party.role);
  const parts = [make("figcaption", {}, party.name)];
  if (learns.length) parts.push(make("h3", {}, "What it learns"), make("ul", {}, ...learns.map((what) => make("li", {}, what))));
  if (party.output) parts.push(make("h3", {}, "Its last output"), make("p", { class: "note" }, party.output));
  if (!data.parties.opened) {
    parts.push(make("p", { class: "note" }, "What it saw is in its own journal, which is not public."));
  } else {
    const received = parties.get(party.speaker).received.map(([type, messages, bytes]) => [data.parties.types[type], messages, bytes]);
    const who = pools.has(party.speaker) ? `the ${count(pools.get(party.speaker))} ${party.role}s of ${party.host}` : "it";
    parts.push(make("h3", {}, `What ${who} received in all`), table(["type", "messages", "bytes"], received));
  }
  if (round && data.rounds.lanes.includes(party.speaker)) {
    const seen = round.steps.filter(([who, , effect]) => who === party.speaker && effect !== "sent");
    const rows = seen.map(([, , effect, peer, kind, size, content]) => [`${VERBS[effect]} ${peer}`, kind, content || (kind && `${count(size)} bytes`)]);
    parts.push(make("h3", {}, `What it saw in ${round.name}`), make("div", { class: "scroll" }, table(["step", "type", "content"], rows)));
  } else if (round) {
    parts.push(make("p", { class: "note" }, "For its steps, name it with: naisho report --party"));
  }
  find("#party").replaceChildren(...parts);
}

// ---- The sequence diagram

const ROW = 24;
let rows = [];

// A row for each local step, and for each message. Like messages that follow one another share a row.
function rowsOf(steps) {
  const lanes = new Set(data.rounds.lanes);
  const made = [];
  const underWay = new Map();
  for (const [party, scope, effect, peer, kind, size, content] of steps) {
    if (effect === "silent") continue;
    if (!kind) {
      made.push({ from: party, scope, label: `${effect} ${short(content, 22)}`, text: `${party} ${VERBS[effect]}${peer && " " + peer}${content && ": " + content}` });
      continue;
    }
    const [from, to] = effect === "sent" ? [party, peer] : [peer, party];
    const link = JSON.stringify([from, to, scope]);
    const last = made.at(-1);
    let row = effect === "received" && lanes.has(from) && underWay.get(link)?.shift();
    if (!row) {
      const alike = last?.kind === kind && last.scope === scope && last.effect === effect;
      const joins = alike && (effect === "sent" ? last.from === from && !last.to.has(to) : last.to.has(to));
      row = joins ? last : { from, to: new Set(), scope, kind, effect, label: kind, messages: 0, bytes: 0, views: new Map() };
      if (!joins) made.push(row);
      row.to.add(to);
      row.messages += 1;
      row.bytes += size;
      if (effect === "sent") underWay.set(link, [...(underWay.get(link) ?? []), row]);
    }
    if (content) row.views.set(content, new Set(row.views.get(content)).add(party));
  }
  return made;
}

function some(names) {
  const all = [...names].map(called);
  return all.length > 4 ? `${all.slice(0, 3).join(", ")} and ${count(all.length - 3)} more` : all.join(", ");
}

function describe(row) {
  const scope = row.scope && `[${row.scope}] `;
  if (!row.kind) return scope + row.text;
  const from = row.effect === "received" && row.messages > 1 ? `${called(row.from)} and others` : called(row.from);
  const head = `${scope}${from} → ${some(row.to)}: ${row.messages > 1 ? `${count(row.messages)} × ` : ""}${row.kind}, ${count(row.bytes)} bytes`;
  return [head, ...[...row.views].slice(0, 3).map(([content, who]) => `To ${some(who)} it reads: ${content}`)].join("\n");
}

function drawRound() {
  const { lanes, others } = data.rounds;
  const names = [...lanes.map(called), ...(others ? [`${count(others)} others`] : [])];
  const gap = Math.max(Math.min(96, 8 * Math.max(...names.map((name) => name.length))), (find("#diagram").clientWidth - 60) / names.length);
  const width = gap * names.length + 40;
  const x = (name) => gap * ((lanes.includes(name) ? lanes.indexOf(name) : lanes.length) + 0.5);
  rows = rowsOf(round.steps);
  const height = ROW * (rows.length + 0.5);
  const titles = names.map((name, at) => make("text", { x: gap * (at + 0.5), y: 16, "text-anchor": "middle" }, short(name, Math.floor(gap / 7.5))));
  const lives = names.map((_, at) => make("line", { class: "life", x1: gap * (at + 0.5), x2: gap * (at + 0.5), y2: height }));
  rows.forEach((row, at) => {
    const y = ROW * (at + 0.8);
    const start = x(row.from);
    const ends = [...new Set([...(row.to ?? [])].map(x))];
    const leftwards = ends.length ? Math.max(...ends) < start : start > width / 2;
    const label = { x: start + (leftwards ? -8 : 8), y: y + (row.kind ? -4 : 4), "text-anchor": leftwards ? "end" : "start" };
    row.node = make(
      "g",
      {},
      make("rect", { y: y - ROW * 0.7, width, height: ROW }),
      make("circle", { cx: start, cy: y, r: row.kind ? 2 : 4 }),
      make("line", { x1: Math.min(start, ...ends), x2: Math.max(start, ...ends), y1: y, y2: y }),
      ...ends.map((end) => make("path", { d: `M${end} ${y}l${end > start ? -8 : 8} -3.5v7z` })),
      make("text", label, row.label + (row.messages > 1 ? ` × ${count(row.messages)}` : "")),
    );
    row.node.onclick = () => goTo(at);
  });
  const drawing = make("svg", { width, height }, ...lives, ...rows.map((row) => row.node));
  find("#diagram").replaceChildren(make("svg", { class: "lanes", width, height: 24 }, ...titles), drawing);
  find("#step").max = Math.max(0, rows.length - 1);
  find("#round").selectedIndex = data.rounds.shown.indexOf(round);
  choose(chosen);
}

function goTo(step) {
  const neighbour = data.rounds.shown[data.rounds.shown.indexOf(round) + (step < 0 ? -1 : 1)];
  if ((step < 0 || step >= Math.max(1, rows.length)) && neighbour) {
    round = neighbour;
    drawRound();
    step = step < 0 ? rows.length - 1 : 0;
  }
  step = Math.max(0, Math.min(step, rows.length - 1));
  rows.forEach((row, at) => row.node.setAttribute("class", at === step ? "now" : at > step ? "later" : ""));
  find("#step").value = step;
  find("#count").textContent = `step ${Math.min(step + 1, rows.length)} of ${rows.length}` + (round.omitted ? `; ${count(round.omitted)} later events are left out` : "");
  find("#detail").textContent = rows.length ? describe(rows[step]) : "These parties did nothing here.";
  find("#diagram").scrollTop = ROW * step - find("#diagram").clientHeight / 2;
}

function startDiagram() {
  const move = (by) => goTo(Number(find("#step").value) + by);
  find("#round").append(...data.rounds.shown.map((shown) => make("option", {}, shown.name)));
  find("#round").onchange = () => {
    round = data.rounds.shown[find("#round").selectedIndex];
    drawRound();
    goTo(0);
  };
  find("#back").onclick = () => move(-1);
  find("#forward").onclick = () => move(1);
  find("#step").oninput = () => move(0);
  document.onkeydown = (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && !event.altKey && !event.target.matches("input, select")) move(by);
  };
  drawRound();
  goTo(0);
}

// ---- The graph

function drawGraph({ names, x, y, edges, sizes, classes, legend }) {
  const canvas = find("#graph canvas");
  const [width, height, margin] = [2240, 1240, 50];
  Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  const place = (at) => [margin + x[at] * (width - 2 * margin), margin + y[at] * (height - 2 * margin)];
  const unit = Math.max(2, Math.min(16, 240 / Math.sqrt(names.length)));
  const radius = (at) => (sizes ? Math.max(unit / 3, sizes[at] * Math.max(24, 2.4 * unit)) : unit);
  pen.strokeStyle = `rgba(70, 84, 100, ${Math.max(0.04, Math.min(0.4, 16 / Math.sqrt(edges.length)))})`;
  pen.lineWidth = edges.length < 4000 ? 2 : 1;
  for (let at = 0; at < edges.length; at += 2) {
    pen.beginPath();
    pen.moveTo(...place(edges[at]));
    pen.lineTo(...place(edges[at + 1]));
    pen.stroke();
  }
  pen.globalAlpha = 0.85;
  names.forEach((_, at) => {
    pen.fillStyle = legend[classes[at]][1];
    pen.beginPath();
    pen.arc(...place(at), radius(at), 0, 2 * Math.PI);
    pen.fill();
  });
  Object.assign(pen, { globalAlpha: 1, fillStyle: "#1c232b", font: "22px system-ui, sans-serif" });
  if (names.length <= 80) names.forEach((name, at) => pen.fillText(short(name, 16), place(at)[0] + radius(at) + 3, place(at)[1] + 7));
  find("#graph .legend").append(...legend.map(([label, colour]) => make("li", {}, make("i", { style: `background: ${colour}` }), label)));

  function pointedAt(event) {
    const scale = width / canvas.clientWidth;
    const distance = (at) => Math.hypot(place(at)[0] - event.offsetX * scale, place(at)[1] - event.offsetY * scale);
    return parties.get(names[names.reduce((best, _, at) => (distance(at) < distance(best) ? at : best), 0)]);
  }
  canvas.onmousemove = (event) => {
    const party = pointedAt(event);
    find("#pointed").textContent = `${party.name}: ${party.output}`;
  };
  canvas.onclick = (event) => {
    choose(pointedAt(event));
    find("#parties").scrollIntoView();
  };
}

for (const heading of document.querySelectorAll("section > h2")) {
  find("nav").append(make("a", { href: `#${heading.parentNode.id}` }, heading.textContent));
}
find("#search").oninput = listParties;
if (round) startDiagram();
else choose(chosen);
if (data.graph) drawGraph(data.graph);
