// Numbers, worded and rounded as the text summary has them.

export function grouped(count) {
  return count.toLocaleString("en-US");
}

/** As printf does it, which takes a tie to the even digit. */
function oneDecimal(value) {
  const isTie = (value * 4) % 2 === 1;
  return (isTie ? Math.round(value * 5) / 5 : value).toFixed(1);
}

function scaled(amount, base, units) {
  let value = amount;
  let unit = 0;
  for (; value >= base && unit < units.length - 1; unit++) value /= base;
  return `${unit === 0 ? value : oneDecimal(value)} ${units[unit]}`;
}

export function bytes(count) {
  return scaled(count, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}

export function flops(count) {
  return scaled(count, 1000, ["FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP"]);
}

export function counted(count, noun, plural = `${noun}s`) {
  return `${grouped(count)} ${count === 1 ? noun : plural}`;
}

export function tensorType({ dtype, shape }) {
  return `${dtype}[${shape.join("×")}]`;
}

export function sum(items, amountOf) {
  return items.reduce((total, item) => total + amountOf(item), 0);
}
