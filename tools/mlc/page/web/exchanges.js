// The collectives: where each starts, and how much work lies between that and its wait.
import { byId, fill, html, joined, quiet, swatch } from "./dom.js";
import { describeTraffic } from "./figures.js";
import { bytes, counted, grouped } from "./format.js";
import { showItems } from "./item_list.js";
import { twoLines } from "./list.js";
import { isLaunch, layersOf, plan } from "./plan.js";
import { inScope } from "./selection.js";
import { collectiveName, layerNames, numberOf } from "./wording.js";

const OVERLAP = {
  cpu: "Within a process, the cores make a bucket's sums at its wait.",
  cuda: "A bucket travels from its start on, while the GPU goes on with the step.",
};

/** For each command, how many launches the step has made before it. */
function countLaunchesBefore() {
  const counts = [0];
  for (const command of plan.commands)
    counts.push(counts.at(-1) + (isLaunch(command) ? command.times : 0));
  return counts;
}

function describeExchangeRow(start, launchesBefore) {
  const { bucket, partner: wait, times } = start;
  const between = (launchesBefore[wait.index] - launchesBefore[start.index]) / times;
  const delay = between > 0 ? `${counted(between, "launch", "launches")} later` : "at once";
  return twoLines({
    before: html("span", { class: "number" }, numberOf(start)),
    first: [
      swatch(bucket ? "bucket" : "blocking"),
      joined(
        [
          html("b", {}, bucket ? `Bucket ${bucket}` : "Mid-step"),
          `awaited ${delay}, at ${numberOf(wait)}`,
          quiet(collectiveName(start)),
        ],
        " · ",
      ),
    ],
    second: quiet(layerNames(layersOf(start))),
    after: [html("div", {}, bytes(start.count)), times > 1 && quiet(`× ${grouped(times)}`)],
  });
}

export function explainWaiting() {
  const { midStep, buckets } = plan;
  const [midStepBytes, midStepCount] = describeTraffic(midStep);
  const [bucketBytes] = describeTraffic(buckets);
  return [
    midStep.length > 0
      ? [swatch("blocking"), `In mid-step replicas wait for ${midStepCount}, of ${midStepBytes}. `]
      : "No replica waits for another in mid-step. ",
    buckets.length > 0 && [
      swatch("bucket"),
      `At the end they wait for ${counted(buckets.length, "bucket")}, of ${bucketBytes}. `,
    ],
  ];
}

export function showExchanges() {
  if (plan.replicas === 1) return;
  byId("exchanges-panel").hidden = false;
  fill(byId("waiting"), explainWaiting(), quiet(OVERLAP[plan.target]));
  const launchesBefore = countLaunchesBefore();
  showItems("exchanges", {
    listItems: () => inScope([...plan.buckets, ...plan.midStep]),
    describe: (start) => describeExchangeRow(start, launchesBefore),
    caption: (starts) => describeTraffic(starts)[1],
  });
}
