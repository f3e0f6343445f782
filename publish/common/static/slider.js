// The slider of an interactive figure, on the site and in the slides. Requires dom.js.
"use strict";

// A native range input over `labels`, so that keyboards and screen readers work.
hatmatrix.Slider = class {
  constructor(name, labels, index, onInput) {
    const { createElement } = hatmatrix;
    this.labels = labels;
    this.input = createElement("input", { type: "range", min: 0, max: labels.length - 1 });
    this.output = createElement("span", { class: "value", "aria-hidden": "true" });
    this.element = createElement("label", { class: "slider" }, createElement("span", {}, name), this.input, this.output);
    this.index = index;
    this.input.addEventListener("input", () => {
      this.#showLabel();
      onInput(this.index);
    });
  }

  // `control` is an entry of a Plotly layout's `sliders`, whose prefix is HTML-escaped.
  static fromPlotly(control, onInput) {
    const prefix = new DOMParser().parseFromString(control.currentvalue.prefix, "text/html").body.textContent;
    const labels = control.steps.map((step) => step.label.replace(/^-/, "−"));
    return new this(prefix.replace(/ = $/, ""), labels, control.active, onInput);
  }

  get index() {
    return Number(this.input.value);
  }

  // Does not call `onInput`.
  set index(index) {
    this.input.value = index;
    this.#showLabel();
  }

  #showLabel() {
    this.output.textContent = this.input.ariaValueText = this.labels[this.index];
  }
};
