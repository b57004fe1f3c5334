// The model's graph, drawn beside the rows of its calls. A call's output runs down a lane of its
// own as far as its last user, which may then take that lane over.
import { svg } from "./dom.js";
import { ROW_HEIGHT } from "./list.js";

const MARGIN = 14;
const LANE_WIDTH = 14;
const MAX_WIDTH = 112;

export class Graph {
  #nodes = new Map();
  #edges = [];
  #laneWidth;

  /** `calls` has an entry for each row, undefined where that is no call. */
  constructor(calls) {
    const lastUser = new Map();
    for (const call of calls) for (const input of call?.inputs ?? []) lastUser.set(input, call);
    const lanes = [];
    for (const [row, call] of calls.entries()) {
      if (!call) continue;
      const sources = call.inputs.map((input) => this.#nodes.get(input));
      const ending = sources.filter((source) => lastUser.get(source.call) === call);
      for (const { lane } of ending) lanes[lane] = false;
      const free = lanes.indexOf(false);
      const lane = ending.reduce(
        (least, source) => Math.min(least, source.lane),
        ending.length > 0 || free < 0 ? lanes.length : free,
      );
      lanes[lane] = lastUser.has(call);
      const node = { call, row, lane };
      this.#nodes.set(call, node);
      for (const source of sources) this.#edges.push([source, node]);
    }
    this.#laneWidth = Math.min(LANE_WIDTH, MAX_WIDTH / lanes.length);
    this.width = 2 * MARGIN + (lanes.length - 1) * this.#laneWidth;
  }

  /** The rows from `first` up to `end`, with the edges of `layer` lit. */
  draw(first, end, layer) {
    const x = ({ lane }) => MARGIN + lane * this.#laneWidth;
    const y = ({ row }) => (row - first + 0.5) * ROW_HEIGHT;
    const line = ([from, to]) => {
      const bend = y(to) - 0.7 * ROW_HEIGHT;
      const middle = (bend + y(to)) / 2;
      return `M${x(from)} ${y(from)}V${bend}C${x(from)} ${middle} ${x(to)} ${middle} ${x(to)} ${y(to)}`;
    };
    const dot = (node) => {
      const look = node.call.layer.parameters > 0 ? "weighted" : "";
      return svg("circle", { cx: x(node), cy: y(node), r: 4, class: look });
    };
    const edges = this.#edges.filter(([from, to]) => from.row < end && to.row >= first);
    const lit = edges.filter((ends) => ends.some(({ call }) => call.layer === layer));
    return svg(
      "svg",
      {
        class: "edges",
        width: this.width,
        height: (end - first) * ROW_HEIGHT,
        style: `top: ${first * ROW_HEIGHT}px`,
        "aria-hidden": true,
      },
      svg("path", { d: edges.map(line).join("") }),
      svg("path", { d: lit.map(line).join(""), class: "lit" }),
      [...this.#nodes.values()].filter(({ row }) => first <= row && row < end).map(dot),
    );
  }
}
