// The list of layers: a row for each call, under the nested models that it is in.
import { byId, fill, html, isolated, joined, quiet, tag } from "./dom.js";
import { bytes, counted, grouped } from "./format.js";
import { Graph } from "./graph.js";
import { List, twoLines } from "./list.js";
import { layersOf, plan } from "./plan.js";
import { chooseLayer, follow, selection } from "./selection.js";

const MAX_INDENTS = 5;
const PARTS = {
  loss: "the loss, and its gradient",
  metrics: "the counts behind the logs",
  optimizer: "what all updates share",
  other: "constants that layers share",
};

function modelsAround({ parent }) {
  return parent ? [...modelsAround(parent), parent] : [];
}

function listLayerRows() {
  const rows = [];
  let open = [];
  for (const call of plan.calls) {
    const models = modelsAround(call.layer);
    for (const [depth, layer] of models.entries())
      if (open[depth] !== layer) rows.push({ layer, depth });
    rows.push({ layer: call.layer, depth: models.length, call });
    open = models;
  }
  const working = new Set(plan.commands.flatMap(layersOf));
  const parts = plan.layers.filter((layer) => !layer.className && working.has(layer));
  return [...rows, ...parts.map((layer) => ({ layer, depth: 0 }))];
}

function describeLayerRow({ layer, depth, call }, mostBytes) {
  const { name, className, calls, heldBytes } = layer;
  const notes = [
    call?.isOutput && tag("output", "accent"),
    calls.length > 1 && tag(`call ${call.ordinal} of ${calls.length}`, "accent"),
  ];
  const size = call?.shapes.join(", ") ?? counted(layer.lastInner - layer.index, "layer");
  const share = `--share: ${Math.min(100, (100 * heldBytes) / mostBytes)}%`;
  const [, middle, end] = twoLines({
    first: joined([html("b", {}, isolated(name)), ...notes], " "),
    second: className ? [size, " ", quiet(className)] : quiet(PARTS[name]),
    after: heldBytes > 0 && [
      quiet(bytes(heldBytes)),
      html("div", { class: "meter", style: share }),
    ],
  });
  middle.title = [...middle.children].map((line) => line.textContent).join("\n");
  if (depth > 0) {
    middle.classList.add("nested");
    middle.style.marginLeft = `${10 * (Math.min(depth, MAX_INDENTS) - 1)}px`;
  }
  return [middle, end];
}

/** Typing goes to the first match, and Enter to the next. */
function enableSearch(rows, list) {
  const box = byId("search");
  let matches = [];
  let current = 0;
  const go = (step) => {
    if (matches.length === 0) return fill(byId("matches"), box.value && "none");
    current = (current + step + matches.length) % matches.length;
    fill(byId("matches"), `${grouped(current + 1)} of ${grouped(matches.length)}`);
    list.choose(matches[current]);
  };
  box.addEventListener("input", () => {
    const wanted = box.value.toLowerCase();
    const fits = ({ label, className }) => `${label} ${className}`.toLowerCase().includes(wanted);
    matches = wanted ? [...rows.keys()].filter((index) => fits(rows[index].layer)) : [];
    current = 0;
    go(0);
  });
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter") go(event.shiftKey ? -1 : 1);
  });
}

export function showLayers() {
  const rows = listLayerRows();
  const graph = new Graph(rows.map(({ call }) => call));
  const mostBytes = plan.calls.reduce((most, { layer }) => Math.max(most, layer.heldBytes), 1);
  byId("layers").style.setProperty("--indent", `${graph.width}px`);
  const list = new List(byId("layers"), {
    describe: (row) => describeLayerRow(row, mostBytes),
    choose: ({ layer }) => chooseLayer(layer),
    overlay: (first, end) => graph.draw(first, end, selection.layer),
  });
  list.setItems(rows);
  enableSearch(rows, list);
  follow(() => {
    const related = new Set(selection.item ? layersOf(selection.item) : []);
    list.mark(
      ({ layer }) => layer === selection.layer,
      ({ layer }) => related.has(layer),
    );
  });
}
