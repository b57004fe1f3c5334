// Lets the user point at the chart, walk through it, and zoom it.
import { byId, html } from "./dom.js";
import { Painter } from "./drawing.js";
import { bytes } from "./format.js";
import { Layout } from "./layout.js";
import { indexAfterKey } from "./list.js";
import { plan } from "./plan.js";
import { chooseItem, follow, selection } from "./selection.js";
import { commandName, KINDS, numberOf, tensorName } from "./wording.js";

const WIDEST_COLUMN = 40;

function captionOf(item) {
  if (item.work) return `${numberOf(item)} ${commandName(item)}: ${bytes(item.bytesInUse)} in use`;
  const name = html("span", {}, tensorName(item)).textContent;
  return `${name}: ${KINDS[item.kind][1]}, ${bytes(item.tensor.bytes)}`;
}

/** The chosen command, or the one that makes the chosen buffer. */
function chosenTime() {
  return selection.item?.index ?? selection.item?.first;
}

export class Chart {
  #box = byId("chart");
  #canvas = byId("canvas");
  #zoom = 1;
  #layout;

  constructor() {
    const [box, canvas] = [this.#box, this.#canvas];
    const itemAt = (event) => this.#layout.itemAt(event.offsetX, event.offsetY);
    canvas.addEventListener("click", (event) => {
      const item = itemAt(event);
      if (item) chooseItem(item);
    });
    canvas.addEventListener("mousemove", (event) => {
      const item = itemAt(event);
      canvas.title = item ? captionOf(item) : "";
    });
    box.addEventListener("keydown", (event) => this.#press(event));
    box.addEventListener("scroll", () => this.#draw());
    byId("zoom-in").addEventListener("click", () => this.#zoomBy(2));
    byId("zoom-out").addEventListener("click", () => this.#zoomBy(0.5));
    window.addEventListener("resize", () => this.#draw());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#draw());
    box.ariaValueMax = plan.commands.length;
    follow(() => this.#followSelection());
  }

  #measure() {
    this.#layout = new Layout(this.#box.clientWidth, this.#zoom, this.#box.scrollLeft);
    return this.#layout;
  }

  #draw() {
    new Painter(this.#canvas, this.#measure()).paint();
  }

  #center(time) {
    const layout = this.#measure();
    this.#box.scrollLeft += layout.x(time + 0.5) - layout.width / 2;
  }

  #followSelection() {
    const time = chosenTime();
    if (time !== undefined && !this.#measure().shows(this.#layout.x(time))) this.#center(time);
    const command = plan.commands[time] ?? plan.peak;
    this.#box.ariaValueNow = command.index + 1;
    this.#box.ariaValueText = captionOf(command);
    this.#draw();
  }

  #zoomBy(factor) {
    const { left, column, width } = this.#measure();
    if (factor > 1 && column >= WIDEST_COLUMN) return;
    this.#zoom = Math.max(1, this.#zoom * factor);
    byId("chart-width").style.width = `${100 * this.#zoom}%`;
    this.#center(chosenTime() ?? (width / 2 - left) / column);
    this.#draw();
  }

  #press(event) {
    const count = plan.commands.length;
    const from = chosenTime() ?? plan.peak.index;
    const index = indexAfterKey(event, from, count, Math.ceil(count / 20));
    const factor = !event.ctrlKey && !event.metaKey && { "+": 2, "=": 2, "-": 0.5 }[event.key];
    if (index !== undefined) chooseItem(plan.commands[index]);
    else if (factor) this.#zoomBy(factor);
    else return;
    event.preventDefault();
  }
}
