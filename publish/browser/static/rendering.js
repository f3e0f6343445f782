// Renders the checker's feedback. Text becomes only text nodes, or formulas that KaTeX builds.
"use strict";

{
  const { createElement } = hatmatrix;

  // A box that overflows must be focusable. One that fits should not be a tab stop.
  const resizeObserver = new ResizeObserver((entries) => {
    for (const { target: box } of entries) {
      if (!box.isConnected) resizeObserver.unobserve(box);
      else if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
      else box.removeAttribute("tabindex");
    }
  });
  const observeOverflow = (box) => {
    resizeObserver.observe(box);
    return box;
  };

  const renderFormula = (tex, displayMode = false) => {
    const element = createElement("span", { class: "math" });
    katex.render(tex, element, { displayMode, strict: "ignore", throwOnError: false });
    return element;
  };

  // `nodes` is a tree from bridge/rendering.py.
  const renderNodes = (nodes) =>
    nodes.map((node) => {
      if (typeof node === "string") return node;
      const [tag, ...children] = node;
      if (tag === "math") return renderFormula(children[0]);
      if (tag === "display") {
        const formulas = children.map((tex) => renderFormula(tex, true));
        return observeOverflow(createElement("span", { class: "display formula-group" }, ...formulas));
      }
      if (tag === "a") return createElement("a", { href: children[0] }, ...renderNodes(children.slice(1)));
      const element = createElement(tag, {}, ...renderNodes(children));
      return tag === "pre" || tag === "p" ? observeOverflow(element) : element;
    });

  Object.assign(hatmatrix, { observeOverflow, renderNodes });
}
