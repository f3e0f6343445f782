// The scratchpad's drafts. A draft is the encoded fields of a link.
// The latest is stored under "scratchpad", and each earlier one under "scratchpad/<unique suffix>".
"use strict";

{
  const { createElement, createButton, answerStore } = hatmatrix;
  const LATEST_ID = "scratchpad";
  const MAX_TITLE_LENGTH = 60;

  const listDrafts = () => answerStore.getEntries().filter(([id]) => id.split("/")[0] === LATEST_ID);

  hatmatrix.DraftList = class {
    list = createElement("ul");
    element = createElement("div", { class: "drafts" }, createElement("p", { class: "overline" }, "Your other drafts"), this.list);
    current = null; // the draft that this page shows

    constructor(controller) {
      this.controller = controller;
      answerStore.subscribe(() => this.#render());
      this.#render();
    }

    get latest() {
      return answerStore.getEntry(LATEST_ID)?.answer;
    }

    // Records that the page now shows `draft`, without storing it.
    open(draft) {
      this.current = draft;
      this.#render();
    }

    // Replaces only the draft that this page showed. One from a link or another tab is kept.
    save(draft) {
      const latest = answerStore.getEntry(LATEST_ID);
      if (latest && latest.answer !== this.current && !answerStore.isBlank([LATEST_ID, latest])) {
        this.controller.saveEntry(`${LATEST_ID}/${Date.now()}-${Math.random().toString(36).slice(2, 8)}`, latest);
      }
      this.controller.saveEntry(LATEST_ID, { answer: draft, status: null, done: false });
      for (const [id, { answer }] of listDrafts()) {
        if (id !== LATEST_ID && [this.current, draft].includes(answer)) answerStore.deleteEntry(id);
      }
      this.open(draft);
    }

    #render() {
      const drafts = listDrafts().filter((draft) => draft[1].answer !== this.current && !answerStore.isBlank(draft));
      const items = drafts.reverse().map(([id, { answer }]) => {
        const fields = new URLSearchParams(answer);
        const text = (fields.get("text")?.trim() || fields.get("givens")?.trim() || fields.get("known")).trim();
        const title = text.length > MAX_TITLE_LENGTH ? `${text.slice(0, MAX_TITLE_LENGTH)}…` : text;
        const deleteDraft = () => {
          if (!confirm(`Delete the draft “${title}”?`)) return;
          answerStore.deleteEntry(id);
          this.#render();
        };
        const link = createElement("a", { href: `#${answer}` }, createElement("code", {}, title));
        return createElement("li", {}, link, createButton("Delete", deleteDraft));
      });
      this.list.replaceChildren(...items);
      this.element.hidden = !items.length;
    }
  };
}
