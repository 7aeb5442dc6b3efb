// Back and Forward return to a view as it was left: each history entry keeps its elements.

const VISITS_KEPT = 30;

class Visits {
  #kept = new Map();
  #current = null;

  constructor(container) {
    this.container = container;
  }

  // Call it before the container's content is replaced.
  leave() {
    const scrollers = [document.scrollingElement, ...this.container.querySelectorAll("[data-scroller]")];
    this.#kept.delete(this.#current);
    this.#kept.set(this.#current, {
      elements: [...this.container.children],
      focus: this.container.contains(document.activeElement) ? document.activeElement : this.container,
      offsets: scrollers.map((scroller) => [scroller, scroller.scrollLeft, scroller.scrollTop]),
    });
    if (this.#kept.size > VISITS_KEPT) this.#kept.delete(this.#kept.keys().next().value);
  }

  // Puts back what the current history entry showed, and says whether there was any.
  resume() {
    if (!history.state?.visit) history.replaceState({ visit: Math.random() }, "");
    this.#current = history.state.visit;
    const visit = this.#kept.get(this.#current);
    if (!visit) return false;
    fill(this.container, visit.elements);
    visit.focus.focus({ preventScroll: true });
    for (const [scroller, left, top] of visit.offsets) scroller.scrollTo(left, top);
    return true;
  }
}
