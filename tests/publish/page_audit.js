// Accessibility and layout checks, evaluated inside a page.
{
  const queryAll = (selector) => [...document.querySelectorAll(selector)];
  const waitForLayout = async () => {
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
    await document.fonts.ready;
  };

  window.audit = {
    async expandAll() {
      queryAll("details").forEach((details) => (details.open = true));
      queryAll('[data-interaction="slider"] .controls button').forEach((button) => button.click());
      await waitForLayout();
    },

    findRawTeX() {
      const isVerbatim = (node) => node.matches?.("annotation, code, pre, script, .editor");
      const filter = (node) => (isVerbatim(node) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT);
      const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_ALL, filter);
      const matches = [];
      while (walker.nextNode()) {
        const text = walker.currentNode.nodeValue;
        if (/\$|\\[A-Za-z]|[_^]\{|\*\*\w/.test(text ?? "")) matches.push(text);
      }
      return matches;
    },

    findCoveredTitles() {
      const getTop = (element) => element.getBoundingClientRect().top;
      return queryAll(".plot .annotation-text")
        .filter((title) => {
          const legend = title.closest(".plot").querySelector(".legend .bg");
          return title.textContent && legend?.getBoundingClientRect().bottom > getTop(title) + 2;
        })
        .map((title) => title.textContent);
    },

    async measureOverflow() {
      await waitForLayout();
      return document.documentElement.scrollWidth - document.documentElement.clientWidth;
    },

    // axe would take minutes over the spans of formulas and code, so they are simplified first.
    // Every colour that a page uses stays, and so does every width that could make a box scroll.
    simplifyPage() {
      const getColour = (element) => getComputedStyle(element).color;
      const getWidth = (formula) =>
        Math.max(0, ...[...formula.querySelectorAll(".katex-base")].map((base) => base.offsetWidth));
      const formulas = queryAll(".katex").map((formula) => [formula, formula.closest(".math"), getWidth(formula), getColour(formula)]);
      const isNarrowAndUncoloured = formulas.map(([, box, minWidth, formulaColour]) => minWidth < 200 && formulaColour === getColour(box.parentNode));
      formulas.forEach(([formula, box, minWidth], index) => {
        if (isNarrowAndUncoloured[index]) return box.replaceWith("xy");
        formula.textContent = "xy";
        Object.assign(formula.style, { display: "inline-block", minWidth: `${minWidth}px` });
      });
      const seen = new Set();
      for (const token of queryAll("pre span")) {
        if (seen.has(token.className)) token.replaceWith(token.textContent);
        seen.add(token.className);
      }
      queryAll("[role=img] > .plot").forEach((plot) => plot.remove()); // described as one picture
      document.body.normalize();
    },

    async findViolations(rules) {
      await waitForLayout();
      const tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "best-practice"];
      const runOnly = rules ? { type: "rule", values: rules } : { type: "tag", values: tags };
      const { violations } = await axe.run({ runOnly, resultTypes: ["violations"], preload: false });
      return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 160)}`));
    },
  };
}
