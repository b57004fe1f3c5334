// A list box of any length: only the rows in view exist.
import { fill, html } from "./dom.js";

export const ROW_HEIGHT = 40;
const SPARE_ROWS = 8;

/** Where a key leads from `index` among `count` places. Undefined for any other key. */
export function indexAfterKey(event, index, count, page) {
  if (event.altKey || event.ctrlKey || event.metaKey) return undefined;
  const target = {
    ArrowUp: index - 1,
    ArrowLeft: index - 1,
    ArrowDown: index + 1,
    ArrowRight: index + 1,
    PageUp: index - page,
    PageDown: index + page,
    Home: 0,
    End: count - 1,
  }[event.key];
  return target === undefined ? undefined : Math.max(0, Math.min(target, count - 1));
}

/** A row of two lines, with what stands before and after them. */
export function twoLines({ before, first, second, after }) {
  return [
    before,
    html("div", { class: "middle" }, html("div", {}, first), html("div", {}, second)),
    html("div", { class: "end" }, after),
  ];
}

export class List {
  #box;
  #content = html("div", { role: "presentation" });
  #options;
  #items = [];
  #active = -1;
  #isChosen = () => false;
  #isRelated = () => false;

  /** `overlay(first, end)` may draw over a range of rows. */
  constructor(box, { describe, choose, overlay = () => null }) {
    this.#box = fill(box, this.#content);
    this.#options = { describe, choose, overlay };
    box.addEventListener("scroll", () => this.#draw());
    box.addEventListener("keydown", (event) => this.#press(event));
    box.addEventListener("click", (event) => {
      const row = event.target.closest(".row");
      if (row) this.choose(Number(row.ariaPosInSet) - 1);
    });
    new ResizeObserver(() => this.#draw()).observe(box);
  }

  setItems(items) {
    this.#items = items;
    this.#active = -1;
    this.#content.style.height = `${items.length * ROW_HEIGHT}px`;
    this.#box.scrollTop = 0;
  }

  /** Marks the items, and brings a chosen one into view, or else a related one. */
  mark(isChosen, isRelated) {
    this.#isChosen = isChosen;
    this.#isRelated = isRelated;
    if (this.#active < 0 || !isChosen(this.#items[this.#active]))
      this.#active = this.#items.findIndex(isChosen);
    const shown = this.#active >= 0 ? this.#active : this.#items.findIndex(isRelated);
    if (shown >= 0) this.#reveal(shown);
    this.#draw();
  }

  choose(index) {
    this.#active = index;
    this.#options.choose(this.#items[index]);
  }

  #press(event) {
    const page = Math.floor(this.#box.clientHeight / ROW_HEIGHT);
    const index = indexAfterKey(event, this.#active, this.#items.length, page);
    if (index === undefined || this.#items.length === 0) return;
    event.preventDefault();
    this.choose(index);
  }

  #reveal(index) {
    const { scrollTop, clientHeight } = this.#box;
    const top = index * ROW_HEIGHT;
    const nearest = Math.min(top, Math.max(scrollTop, top + ROW_HEIGHT - clientHeight));
    const isFar = Math.abs(nearest - scrollTop) > 2 * ROW_HEIGHT;
    this.#box.scrollTop = isFar ? top - (clientHeight - ROW_HEIGHT) / 2 : nearest;
  }

  #row(index) {
    const item = this.#items[index];
    const attributes = {
      id: `${this.#box.id}-${index}`,
      class: this.#isRelated(item) ? "row related" : "row",
      role: "option",
      style: `top: ${index * ROW_HEIGHT}px; height: ${ROW_HEIGHT}px`,
      "aria-selected": this.#isChosen(item),
      "aria-posinset": index + 1,
      "aria-setsize": this.#items.length,
    };
    return html("div", attributes, this.#options.describe(item));
  }

  #draw() {
    const { scrollTop, clientHeight } = this.#box;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const below = Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS;
    const end = Math.min(below, this.#items.length);
    const rows = Array.from({ length: end - first }, (_, offset) => this.#row(first + offset));
    fill(this.#content, rows, this.#options.overlay(first, end));
    const active = rows[this.#active - first];
    if (active) this.#box.setAttribute("aria-activedescendant", active.id);
    else this.#box.removeAttribute("aria-activedescendant");
  }
}
