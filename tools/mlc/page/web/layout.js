// The chart's geometry: a column for each command, with strips for the phases, loops and
// collectives above the arena.
import { isHeldAt, plan } from "./plan.js";

export const AXIS_WIDTH = 64;
export const STRIP_HEIGHT = 16;
export const LABEL_HEIGHT = 18;
const GAP = 3;
const ARENA_HEIGHT = 230;

/** Where things lie on a canvas of `width`, which shows a chart `zoom` times as wide. */
export class Layout {
  constructor(width, zoom, scroll) {
    this.width = width;
    this.column = (width * zoom - AXIS_WIDTH) / plan.commands.length;
    this.left = AXIS_WIDTH - scroll;
    const hasLoops = plan.commands.some(({ kind }) => kind === "loop");
    this.strips = ["phase", hasLoops && "loops", plan.replicas > 1 && "replicas"].filter(Boolean);
    this.top = this.strips.length * (STRIP_HEIGHT + GAP) + LABEL_HEIGHT;
    this.bottom = this.top + ARENA_HEIGHT;
    this.height = this.bottom + LABEL_HEIGHT;
    this.arena = [AXIS_WIDTH, this.top, width, ARENA_HEIGHT + 2];
  }

  x(time) {
    return this.left + time * this.column;
  }

  /** Offset 0 is at the bottom. */
  y(offset) {
    return this.bottom - (offset / Math.max(plan.arenaBytes, 1)) * ARENA_HEIGHT;
  }

  /** The rectangle of the commands from `first` to `last` in a strip. */
  span(strip, first, last) {
    const width = Math.max(1, (last + 1 - first) * this.column);
    return [this.x(first), this.strips.indexOf(strip) * (STRIP_HEIGHT + GAP), width, STRIP_HEIGHT];
  }

  box({ first, until, tensor }) {
    const top = this.y(tensor.offset + tensor.bytes);
    const width = Math.max(1, (until + 1 - first) * this.column);
    return [this.x(first), top, width, this.y(tensor.offset) - top];
  }

  shows(x) {
    return AXIS_WIDTH <= x && x < this.width;
  }

  /** The buffer at a point, or else the command whose column it is in. */
  itemAt(x, y) {
    if (!this.shows(x)) return undefined;
    const time = Math.floor((x - this.left) / this.column);
    const covers = ({ tensor }) =>
      this.y(tensor.offset + tensor.bytes) <= y && y < this.y(tensor.offset);
    return plan.buffers.find((each) => isHeldAt(each, time) && covers(each)) ?? plan.commands[time];
  }
}
