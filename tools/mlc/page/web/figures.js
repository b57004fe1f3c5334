// The head of the page: the figures of the text summary.
import { byId, fill, html } from "./dom.js";
import { bytes, counted, flops, grouped, sum } from "./format.js";
import { plan } from "./plan.js";

/** With every iteration of a loop counted. */
export function describeLaunches(commands) {
  const [kernels, calls, copies] = ["kernel", "library", "copy"].map((kind) =>
    sum(commands, (command) => (command.kind === kind ? command.times : 0)),
  );
  return [
    counted(kernels + calls + copies, "launch", "launches"),
    `${counted(kernels, "kernel")}, ${counted(calls, "library call")}, ${counted(copies, "copy", "copies")}`,
  ];
}

export function describeTraffic(starts) {
  const times = sum(starts, (start) => start.times);
  return [bytes(sum(starts, (start) => start.times * start.count)), counted(times, "collective")];
}

function figure(title, value, note) {
  return html(
    "div",
    {},
    html("dt", {}, title),
    html("dd", { class: "value" }, value),
    html("dd", { class: "quiet" }, note),
  );
}

function describeSettings() {
  const { batchSize, optimizer, target, replicas, rowsPerReplica } = plan;
  const shards = `${grouped(replicas)} replicas of up to ${counted(rowsPerReplica, "row")}`;
  return [
    `Batch of ${grouped(batchSize)}`,
    optimizer,
    target,
    replicas > 1 ? `${shards}; figures are for one` : "1 replica",
  ].join(" · ");
}

export function showFigures() {
  const { layers, commands, stateBytes, arenaBytes, memoryLimit } = plan;
  document.title = `${plan.model}: the plan of a training step`;
  fill(byId("model"), plan.model);
  fill(byId("settings"), describeSettings());
  const [repeats] = describeLaunches(commands.filter((command) => command.isRecomputed));
  fill(
    byId("figures"),
    figure(
      "Parameters",
      grouped(sum(layers, (layer) => layer.parameters)),
      `${grouped(sum(layers, (layer) => layer.trainableParameters))} trainable`,
    ),
    figure(
      "Training step",
      flops(sum(commands, (command) => command.flops)),
      `${flops(plan.predictFlops)} to predict`,
    ),
    figure("Work", ...describeLaunches(commands)),
    figure(
      "Planned memory",
      bytes(stateBytes + arenaBytes),
      `${bytes(stateBytes)} of state, ${bytes(arenaBytes)} of arena`,
    ),
    memoryLimit > 0 && figure("Memory limit", bytes(memoryLimit), `repeats ${repeats}`),
    plan.replicas > 1 && figure("Exchanged", ...describeTraffic(plan.starts)),
  );
}
