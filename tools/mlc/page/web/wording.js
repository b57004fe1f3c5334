// What the views call commands and tensors.
import { isolated, joined } from "./dom.js";
import { grouped, tensorType } from "./format.js";

/** For each kind of tensor: the name of all of them, and of one. */
export const KINDS = {
  weight: ["Weights", "weight"],
  optimizer: ["Optimizer state", "optimizer state"],
  other: ["Other state", "state"],
  activation: ["Activations", "activation"],
  gradient: ["Gradients", "gradient"],
  temporary: ["Temporaries", "temporary"],
};

export function numberOf(command) {
  return `#${command.index + 1}`;
}

export function collectiveName({ name }) {
  return name === "gather" ? "all-gather" : `all-reduce (${name})`;
}

export function commandName(command) {
  switch (command.kind) {
    case "loop":
      return `loop of ${grouped(command.count)} iterations`;
    case "start":
      return `start ${command.bucket ? `bucket ${command.bucket}` : collectiveName(command)}`;
    case "wait":
      return commandName(command.partner).replace("start", "wait for");
    default:
      return command.name;
  }
}

export function tensorName({ layer, name, tensor }) {
  // An optimizer's slot is named after its layer and its weight.
  const own = name?.startsWith(`${layer.name}/`) ? name.slice(layer.name.length + 1) : name;
  return [isolated(layer.label), " ", isolated(own ?? tensorType(tensor))];
}

/** The first few layers by name. */
export function layerNames(layers) {
  const shown = layers.slice(0, 4).map(({ label }) => isolated(label));
  const rest = layers.length - shown.length;
  return [joined(shown, ", "), rest > 0 && ` and ${grouped(rest)} more`];
}
