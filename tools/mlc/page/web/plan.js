// The plan of plan.h, with objects in place of its indices, and with what follows from it.
import { byId } from "./dom.js";

export const PHASES = ["forward", "backward", "update"];

export function isLaunch(command) {
  return ["kernel", "library", "copy"].includes(command.kind);
}

/** Whether `layer` is `outer`, or lies in that nested model. */
export function isWithin(layer, outer) {
  return outer.index <= layer.index && layer.index <= outer.lastInner;
}

/** The layers that a command, buffer or variable belongs to. */
export function layersOf(item) {
  return item.work ? [...new Set(item.work.map((work) => work.layer))] : [item.layer];
}

export function belongsTo(item, outer) {
  return layersOf(item).some((layer) => isWithin(layer, outer));
}

export function isHeldAt(buffer, time) {
  return buffer.first <= time && time <= buffer.until;
}

function linkLayers({ layers, calls }) {
  layers.forEach((layer, index) => {
    Object.assign(layer, { index, lastInner: index, parent: layers[layer.parent], calls: [] });
    layer.heldBytes = 0;
  });
  for (const call of calls) {
    call.layer = layers[call.layer];
    call.inputs = [...new Set(call.inputs)].map((input) => calls[input]);
    call.ordinal = call.layer.calls.push(call);
  }
}

function linkTensors({ layers, variables, buffers }) {
  for (const variable of variables)
    Object.assign(variable, { layer: layers[variable.layer], kind: variable.role });
  for (const buffer of buffers) {
    Object.assign(buffer, { layer: layers[buffer.origin.layer], phase: buffer.origin.phase });
    buffer.until = buffer.isOverwritten ? buffer.last - 1 : buffer.last;
  }
  for (const stored of [...variables, ...buffers])
    Object.assign(stored, { readers: [], writers: [] });
}

/** The latest among the layers' own work: the optimizer also counts steps, and draws keys. */
function phaseOf({ work }) {
  const own = work.filter(({ layer }) => layer.label !== "optimizer");
  return PHASES.findLast((phase) => own.some((each) => each.phase === phase)) ?? "update";
}

function linkCommands({ layers, variables, buffers, commands }) {
  const resolve = (accesses) => [
    ...accesses.variables.map((index) => variables[index]),
    ...accesses.buffers.map((index) => buffers[index]),
  ];
  const loops = [];
  commands.forEach((command, index) => {
    while (loops.length > 0 && loops.at(-1).partner.index < index) loops.pop();
    Object.assign(command, {
      depth: loops.length,
      partner: commands[command.partner],
      work: command.work.map(({ origin, ops }) => ({
        ...origin,
        layer: layers[origin.layer],
        ops,
      })),
      reads: resolve(command.reads),
      writes: resolve(command.writes),
    });
    command.phase = phaseOf(command);
    for (const stored of command.reads) stored.readers.push(command);
    for (const stored of command.writes) stored.writers.push(command);
    if (command.kind === "loop") loops.push(command);
  });
}

function kindOf(buffer) {
  if (buffer.phase === "backward") return "gradient";
  const isKept = buffer.readers.some((reader) => isLaunch(reader) && reader.phase !== "forward");
  return buffer.phase === "forward" && isKept ? "activation" : "temporary";
}

/** Gives each command the bytes of the arena that are in use then. Returns the first with most. */
function findPeak({ buffers, commands }) {
  const changes = new Float64Array(commands.length + 1);
  for (const { first, until, tensor } of buffers) {
    changes[first] += tensor.bytes;
    changes[until + 1] -= tensor.bytes;
  }
  let inUse = 0;
  for (const command of commands) {
    inUse += changes[command.index];
    command.bytesInUse = inUse;
  }
  return commands.reduce((peak, each) => (each.bytesInUse > peak.bytesInUse ? each : peak));
}

/** A nested model counts all that its layers have. */
function addUpLayers({ layers, heldAtPeak }) {
  for (const { layer, tensor } of heldAtPeak) layer.heldBytes += tensor.bytes;
  for (const layer of layers) layer.allParameters = layer.parameters;
  for (const { parent, lastInner, heldBytes, allParameters } of layers.toReversed()) {
    if (!parent) continue;
    parent.lastInner = Math.max(parent.lastInner, lastInner);
    parent.heldBytes += heldBytes;
    parent.allParameters += allParameters;
  }
}

function readPlan() {
  const data = JSON.parse(byId("plan").textContent);
  for (const [index, command] of data.commands.entries()) command.index = index;
  linkLayers(data);
  linkTensors(data);
  linkCommands(data);
  for (const buffer of data.buffers) buffer.kind = kindOf(buffer);
  data.peak = findPeak(data);
  data.heldAtPeak = [
    ...data.variables,
    ...data.buffers.filter((buffer) => isHeldAt(buffer, data.peak.index)),
  ];
  addUpLayers(data);
  data.starts = data.commands.filter(({ kind }) => kind === "start");
  data.buckets = data.starts.filter(({ isBucket, times }) => isBucket && times === 1);
  for (const [index, start] of data.buckets.entries()) start.bucket = index + 1;
  data.midStep = data.starts.filter(({ bucket }) => !bucket);
  return data;
}

export const plan = readPlan();
