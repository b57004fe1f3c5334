// Says all about what is chosen, with links to what it touches.
import { byId, fill, html, isolated, joined, quiet, swatch, tag } from "./dom.js";
import { explainWaiting } from "./exchanges.js";
import { bytes, counted, flops, grouped, tensorType } from "./format.js";
import { isLaunch, isWithin, layersOf, PHASES, plan } from "./plan.js";
import { chooseItem, chooseLayer, follow, inScope, selection } from "./selection.js";
import { commandName, KINDS, numberOf, tensorName } from "./wording.js";

function link(content, choose) {
  const button = html("button", { type: "button", class: "link" }, content);
  button.addEventListener("click", choose);
  return button;
}

function layerLink(layer) {
  return link(isolated(layer.label), () => chooseLayer(layer));
}

function commandLink(command) {
  return link(`${numberOf(command)} ${commandName(command)}`, () => chooseItem(command));
}

function tensorLink(stored) {
  return link([swatch(stored.kind), tensorName(stored)], () => chooseItem(stored));
}

function headline(title, ...facts) {
  return html("p", {}, joined([html("b", {}, title), ...facts], " · "));
}

/** Nothing without items. */
function listing(title, items, describe, separator = ", ") {
  const described = joined([...new Set(items)].map(describe), separator);
  return items.length > 0 && html("p", {}, quiet(title, " "), described);
}

function explainPage() {
  const { peak, arenaBytes } = plan;
  return [
    html(
      "p",
      {},
      html("b", {}, `At the peak, ${bytes(peak.bytesInUse)} are in use`),
      ` of an arena of ${bytes(arenaBytes)}, during `,
      commandLink(peak),
      ".",
    ),
    plan.replicas > 1 && html("p", {}, explainWaiting()),
    html(
      "p",
      { class: "quiet" },
      "Each box is a tensor: its place in the arena, from the command that writes it to the last " +
        "that reads it. The line is their sum. Commands stand in order, and not by their time. " +
        "Activations are what the backward pass needs from the forward pass. " +
        "Choose a layer, a box or a row to see what belongs to it.",
    ),
  ];
}

function explainLayer(layer) {
  const isOwn = (other) => isWithin(other, layer);
  const launches = inScope(plan.commands).filter(isLaunch);
  const calls = plan.calls.filter((call) => isOwn(call.layer));
  const users = plan.calls.filter((call) => call.inputs.some((input) => isOwn(input.layer)));
  const others = (layers) => layers.filter((other) => !isOwn(other));
  const inPhase = (phase) =>
    launches.filter(({ work }) => work.some((each) => each.phase === phase && isOwn(each.layer)));
  return [
    headline(
      isolated(layer.label),
      layer.className,
      layer.calls.flatMap((call) => call.shapes).join(", "),
      layer.className && counted(layer.allParameters, "parameter"),
      `${bytes(layer.heldBytes)} at the peak`,
    ),
    launches.length === 0 &&
      html(
        "p",
        {},
        "No launch names it: it only passes values on, or was folded into a neighbour.",
      ),
    PHASES.map((phase) => listing(tag(phase, phase), inPhase(phase), commandLink)),
    listing("Takes", others(calls.flatMap((c) => c.inputs.map((i) => i.layer))), layerLink),
    listing("Feeds", others(users.map((call) => call.layer)), layerLink),
    listing("Shares launches with", others(launches.flatMap(layersOf)), layerLink),
  ];
}

function explainCommand(command) {
  const { kind, partner } = command;
  const describeWork = ({ layer, phase, ops }) =>
    ops.length > 0
      ? joined([layerLink(layer), tag(phase, phase), html("code", {}, ops.join(" "))], " ")
      : layerLink(layer);
  const partnerTitle = { loop: "ends with ", start: "until ", wait: "began at " }[kind];
  return [
    headline(
      `${numberOf(command)} ${commandName(command)}`,
      { kernel: "a generated kernel", library: "a library call" }[kind],
      kind === "start" && `${bytes(command.count)} from each replica`,
      partner && [partnerTitle, commandLink(partner)],
      command.times > 1 && `runs ${grouped(command.times)} times`,
      command.isRecomputed && "repeated to meet the memory limit",
      command.flops > 0 && flops(command.flops),
      `${bytes(command.bytesInUse)} of the arena in use`,
    ),
    listing("For", command.work, describeWork, "; "),
    listing("Reads", command.reads, tensorLink),
    listing("Writes", command.writes, tensorLink),
  ];
}

function explainTensor(stored) {
  const { tensor, kind, phase } = stored;
  return [
    headline(
      [swatch(kind), tensorName(stored)],
      [`${KINDS[kind][1]} of `, layerLink(stored.layer)],
      !phase && tensorType(tensor),
      bytes(tensor.bytes),
      `at offset ${grouped(tensor.offset)} of the ${phase ? "arena" : "state"}`,
      stored.isOverwritten && "overwritten in place",
    ),
    listing("Written by", stored.writers, commandLink),
    listing("Read by", stored.readers, commandLink),
  ];
}

function explainSelection() {
  const { layer, item } = selection;
  if (item) return item.work ? explainCommand(item) : explainTensor(item);
  return layer ? explainLayer(layer) : explainPage();
}

export function showDetails() {
  const box = byId("details");
  follow(() => {
    // The link that has the focus is about to go.
    if (box.contains(document.activeElement)) box.focus();
    fill(box, explainSelection()).scrollTop = 0;
  });
}
