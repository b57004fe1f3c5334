// What the lists of commands, tensors and collectives have in common.
import { byId, fill, isolated } from "./dom.js";
import { List } from "./list.js";
import { chooseItem, follow, neighbours, selection } from "./selection.js";

/**
 * Fills the list box `id` with `listItems()`, again for each layer that is chosen, and captions it
 * with `caption(items)`.
 */
export function showItems(id, { listItems, describe, caption }) {
  const list = new List(byId(id), { describe, choose: chooseItem });
  follow((isNewLayer) => {
    const { layer, item } = selection;
    if (isNewLayer) {
      const items = listItems();
      list.setItems(items);
      fill(byId(`${id}-scope`), caption(items), layer && [" for ", isolated(layer.label)]);
    }
    const related = neighbours();
    list.mark(
      (each) => each === item,
      (each) => related.has(each),
    );
  });
}
