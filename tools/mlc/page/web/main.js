import { Chart } from "./chart.js";
import { showDetails } from "./details.js";
import { byId } from "./dom.js";
import { showExchanges } from "./exchanges.js";
import { showFigures } from "./figures.js";
import { showLayers } from "./layers.js";
import { showMemory } from "./memory.js";
import { showSchedule } from "./schedule.js";
import { chooseLayer, follow, selection } from "./selection.js";

showFigures();
showLayers();
showMemory();
showSchedule();
showExchanges();
showDetails();
new Chart();

byId("show-all").addEventListener("click", () => {
  chooseLayer(null);
  byId("layers").focus({ preventScroll: true });
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") chooseLayer(null);
});
follow(() => {
  byId("show-all").hidden = !selection.layer;
});
