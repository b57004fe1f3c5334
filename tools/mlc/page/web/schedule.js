// The commands of the step, in their order, with the layers that each works for.
import { html, isolated, joined, quiet, tag } from "./dom.js";
import { describeLaunches } from "./figures.js";
import { bytes, flops, grouped } from "./format.js";
import { showItems } from "./item_list.js";
import { twoLines } from "./list.js";
import { isLaunch, isWithin, layersOf, plan } from "./plan.js";
import { inScope, selection } from "./selection.js";
import { commandName, layerNames, numberOf } from "./wording.js";

const MAX_WORK_SHOWN = 6;

/** The chosen layer's share comes first, since the line may be cut short. */
function describeFusion({ work }) {
  const isChosen = ({ layer }) => Boolean(selection.layer) && isWithin(layer, selection.layer);
  const shares = work.toSorted((a, b) => isChosen(b) - isChosen(a)).slice(0, MAX_WORK_SHOWN);
  const describe = ({ layer, ops }) => [isolated(layer.label), " ", quiet(ops.join(" "))];
  return joined(shares.map(describe), " + ");
}

function describeCommandRow(command) {
  const { kind, phase, times, depth } = command;
  const start = { start: command, wait: command.partner }[kind];
  const layers = layersOf(command);
  const notes = [
    start
      ? tag(start.bucket ? "bucket" : "mid-step", start.bucket ? "bucket" : "blocking")
      : tag(phase, phase),
    kind === "library" && tag("library"),
    layers.length > 1 && tag(`${grouped(layers.length)} layers`),
    command.isRecomputed && tag("recomputed", "blocking"),
  ];
  const row = twoLines({
    before: html("span", { class: "number" }, numberOf(command)),
    first: joined([html("code", {}, commandName(command)), ...notes], " "),
    second: isLaunch(command) ? describeFusion(command) : layerNames(layers),
    after: [
      html("div", {}, start ? bytes(start.count) : command.flops > 0 && flops(command.flops)),
      times > 1 && quiet(`× ${grouped(times)}`),
    ],
  });
  row[1].classList.toggle("nested", depth > 0);
  return row;
}

export function showSchedule() {
  showItems("schedule", {
    listItems: () => inScope(plan.commands),
    describe: describeCommandRow,
    caption: (commands) => describeLaunches(commands)[0],
  });
}
