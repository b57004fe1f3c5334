// What the user has chosen. Every view follows it.
import { belongsTo } from "./plan.js";

/** `layer` narrows the views. `item` is a command, a buffer or a variable. Either may be null. */
export const selection = { layer: null, item: null };

const followers = [];

/** Calls `follower` now and after each change, with whether the layer is another. */
export function follow(follower) {
  followers.push(follower);
  follower(true);
}

function select(layer, item) {
  const isNewLayer = layer !== selection.layer;
  Object.assign(selection, { layer, item });
  for (const follower of followers) follower(isNewLayer);
}

export function chooseLayer(layer) {
  select(layer, null);
}

export function chooseItem(item) {
  const { layer } = selection;
  select(layer && belongsTo(item, layer) ? layer : null, item);
}

/** Those of `items` that belong to the chosen layer, or all without one. */
export function inScope(items) {
  return selection.layer ? items.filter((item) => belongsTo(item, selection.layer)) : items;
}

/** What the chosen command reads and writes, or the commands that do so to the chosen tensor. */
export function neighbours() {
  const { item } = selection;
  if (!item) return new Set();
  return new Set(item.work ? [...item.reads, ...item.writes] : [...item.readers, ...item.writers]);
}
