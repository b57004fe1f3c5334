// The planned memory: by kind at the peak, and tensor by tensor.
import { byId, fill, html, joined, quiet, swatch } from "./dom.js";
import { bytes, counted, sum, tensorType } from "./format.js";
import { showItems } from "./item_list.js";
import { twoLines } from "./list.js";
import { plan } from "./plan.js";
import { inScope, selection } from "./selection.js";
import { KINDS, tensorName } from "./wording.js";

/** They add up to the planned memory. */
function sharesAtPeak() {
  const shares = Object.entries(KINDS).map(([tone, [title]]) => ({
    tone,
    title,
    size: sum(plan.heldAtPeak, ({ kind, tensor }) => (kind === tone ? tensor.bytes : 0)),
  }));
  const unused = plan.stateBytes + plan.arenaBytes - sum(shares, ({ size }) => size);
  return [...shares, { tone: "unused", title: "Gaps", size: unused }];
}

function describeTensorRow(stored) {
  const { kind, tensor, phase, first, last } = stored;
  const note = phase ? `#${first + 1} to #${last + 1}` : tensorType(tensor);
  return twoLines({
    first: tensorName(stored),
    second: [swatch(kind), quiet(joined([KINDS[kind][1], note], " · "))],
    after: bytes(tensor.bytes),
  });
}

export function showMemory() {
  const shares = sharesAtPeak();
  const segment = ({ tone, size }) =>
    size > 0 && html("div", { style: `--tone: var(--${tone}); flex: ${size} 0 0` });
  const entry = ({ tone, title, size }) =>
    html("div", {}, html("dt", {}, swatch(tone), title), html("dd", {}, bytes(size)));
  fill(byId("shares-bar"), shares.map(segment));
  fill(byId("shares"), shares.map(entry));

  const all = [...plan.variables, ...plan.buffers];
  showItems("tensors", {
    listItems: () =>
      (selection.layer ? inScope(all) : plan.heldAtPeak).toSorted(
        (a, b) => b.tensor.bytes - a.tensor.bytes,
      ),
    describe: describeTensorRow,
    caption: ({ length }) => counted(length, "tensor") + (selection.layer ? "" : " at the peak"),
  });
}
