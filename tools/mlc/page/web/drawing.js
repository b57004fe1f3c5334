// Paints the chart of the step on a canvas.
import { bytes, grouped } from "./format.js";
import { AXIS_WIDTH, LABEL_HEIGHT, STRIP_HEIGHT } from "./layout.js";
import { belongsTo, isLaunch, plan } from "./plan.js";
import { inScope, neighbours, selection } from "./selection.js";

const BUCKET_LANES = 3;
const FAINT = 0.18;

/** The least of 1, 2, 5, 10, 20 and so on that is `least` or more. */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

/** The step in three stretches. Some work of a phase, such as an early update, lies in another's. */
function phaseStretches() {
  const { commands } = plan;
  const isBackward = (command) => isLaunch(command) && command.phase === "backward";
  const [first, last] = [commands.findIndex(isBackward), commands.findLastIndex(isBackward)];
  if (first < 0) return [["forward", 0, commands.length - 1]];
  return [
    ["forward", 0, first - 1],
    ["backward", first, last],
    ["update", last + 1, commands.length - 1],
  ].filter(([, from, to]) => from <= to);
}

function opacityOf(item) {
  return selection.layer && !belongsTo(item, selection.layer) ? FAINT : 1;
}

export class Painter {
  #pen;
  #layout;
  #style = getComputedStyle(document.documentElement);
  #colors = {};

  constructor(canvas, layout) {
    const { width, height } = layout;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    this.#layout = layout;
    this.#pen = canvas.getContext("2d");
    this.#pen.scale(devicePixelRatio, devicePixelRatio);
    this.#pen.font = "11px system-ui, sans-serif";
    this.#pen.textBaseline = "middle";
  }

  paint() {
    this.#fill("inset", this.#layout.arena);
    this.#paintStrips();
    this.#paintCollectives();
    this.#paintBuffers();
    this.#paintUse();
    this.#paintSelection();
    this.#paintAxes();
  }

  #color(tone) {
    this.#colors[tone] ??= this.#style.getPropertyValue(`--${tone}`);
    return this.#colors[tone];
  }

  #fill(tone, rectangle, opacity = 1) {
    this.#pen.fillStyle = this.#color(tone);
    this.#pen.globalAlpha = opacity;
    this.#pen.fillRect(...rectangle);
    this.#pen.globalAlpha = 1;
  }

  #outline(tone, rectangle, lineWidth) {
    Object.assign(this.#pen, { strokeStyle: this.#color(tone), lineWidth });
    this.#pen.strokeRect(...rectangle);
  }

  #write(text, x, y, textAlign, tone = "quiet") {
    Object.assign(this.#pen, { fillStyle: this.#color(tone), textAlign });
    this.#pen.fillText(text, x, y);
  }

  /** With its name in the part that is in view, if there is room. */
  #bar(tone, rectangle, name, opacity) {
    const [x, y, width, height] = rectangle;
    this.#fill(tone, rectangle, opacity);
    const [left, right] = [Math.max(x, AXIS_WIDTH), Math.min(x + width, this.#layout.width)];
    if (right - left > 16 && right - left > this.#pen.measureText(name).width + 6)
      this.#write(
        name,
        (left + right) / 2,
        y + height / 2,
        "center",
        opacity < 1 ? "quiet" : "panel",
      );
  }

  #paintStrips() {
    const layout = this.#layout;
    for (const [phase, first, last] of phaseStretches())
      this.#bar(phase, layout.span("phase", first, last), phase, selection.layer ? FAINT : 1);
    for (const { index, phase } of selection.layer ? inScope(plan.commands) : [])
      this.#fill(phase, layout.span("phase", index, index));
    for (const loop of plan.commands.filter(({ kind }) => kind === "loop")) {
      const span = layout.span("loops", loop.index, loop.partner.index);
      this.#bar("quiet", span, `× ${grouped(loop.count)}`, opacityOf(loop));
      this.#outline("panel", span, 1);
    }
  }

  #paintCollectives() {
    const spanOf = (start) => this.#layout.span("replicas", start.index, start.partner.index);
    for (const start of plan.midStep) this.#fill("blocking", spanOf(start), opacityOf(start));
    const lanes = Math.min(plan.buckets.length, BUCKET_LANES);
    for (const start of plan.buckets) {
      const [x, y, width, height] = spanOf(start);
      const middle = y + ((((start.bucket - 1) % lanes) + 0.5) * height) / lanes;
      const opacity = opacityOf(start);
      this.#fill("bucket", [x, middle - 1.5, width, 3], opacity);
      for (const end of [x, x + width - 2]) this.#fill("bucket", [end, y, 2, height], opacity);
    }
  }

  #paintBuffers() {
    const layout = this.#layout;
    const paint = (buffer, leastSize) => {
      const [x, y, width, height] = layout.box(buffer);
      if (x + width < AXIS_WIDTH || x > layout.width) return;
      this.#fill(buffer.kind, [x, y, Math.max(width, leastSize), Math.max(height, leastSize)]);
      if (width > 3 && height > 3) this.#outline("inset", [x, y, width, height], 0.75);
    };
    for (const buffer of plan.buffers) paint(buffer, 0.5);
    if (!selection.layer) return;
    // One veil over all: faint boxes would add up where many share a pixel.
    this.#fill("inset", layout.arena, 1 - FAINT);
    for (const buffer of inScope(plan.buffers)) paint(buffer, 2);
  }

  #paintUse() {
    const [pen, layout, { peak }] = [this.#pen, this.#layout, plan];
    pen.beginPath();
    for (const { index, bytesInUse } of plan.commands)
      for (const time of [index, index + 1]) pen.lineTo(layout.x(time), layout.y(bytesInUse));
    Object.assign(pen, { strokeStyle: this.#color("text"), lineWidth: 1, lineJoin: "round" });
    pen.stroke();

    const x = layout.x(peak.index + 0.5);
    if (!layout.shows(x)) return;
    const label = `peak ${bytes(peak.bytesInUse)}`;
    const half = pen.measureText(label).width / 2 + 2;
    const middle = Math.max(AXIS_WIDTH + half, Math.min(x, layout.width - half));
    this.#write(label, middle, layout.top - LABEL_HEIGHT / 2 - 1, "center", "text");
    for (let y = layout.top - 3; y < layout.bottom; y += 6) this.#fill("text", [x - 0.5, y, 1, 3]);
  }

  #paintSelection() {
    const layout = this.#layout;
    const { item } = selection;
    const marked = item ? [...neighbours(), item] : [];
    const buffers = marked.filter((each) => each.origin);
    // Filling after all outlines leaves one outline around the many tensors of a bucket.
    for (const buffer of buffers) this.#outline("text", layout.box(buffer), 3);
    for (const buffer of buffers) this.#fill(buffer.kind, layout.box(buffer));
    for (const command of marked.filter((each) => each.work)) {
      const column = [layout.x(command.index), 0, Math.max(layout.column, 1), layout.bottom];
      this.#fill("accent", column, FAINT);
      if (command === item) this.#outline("accent", column, 1.5);
    }
  }

  #paintAxes() {
    const layout = this.#layout;
    this.#fill("panel", [0, 0, AXIS_WIDTH, layout.height]);
    const label = (text, y) => this.#write(text, AXIS_WIDTH - 6, y, "right");
    for (const strip of layout.strips) label(strip, layout.span(strip, 0, 0)[1] + STRIP_HEIGHT / 2);
    const bytesApart = 2 ** Math.ceil(Math.log2(Math.max(plan.arenaBytes / 6, 1)));
    for (let offset = 0; offset <= plan.arenaBytes; offset += bytesApart) {
      label(bytes(offset).replace(".0 ", " "), layout.y(offset));
      this.#fill("quiet", [AXIS_WIDTH - 3, layout.y(offset) - 0.5, 3, 1]);
    }
    const apart = roundStep(70 / layout.column);
    for (let number = apart; number <= plan.commands.length; number += apart) {
      const x = layout.x(number - 0.5);
      if (layout.shows(x - 12) && layout.shows(x + 20))
        this.#write(`#${number}`, x, layout.bottom + LABEL_HEIGHT / 2 + 2, "center");
    }
  }
}
