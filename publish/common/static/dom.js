// The DOM builder that the site, the answer forms and the slides share.
// Scripts are classic, not modules, so that pages also work at a file: URL.
"use strict";

const hatmatrix = (window.hatmatrix = { figures: {} });

// An attribute named "on…" adds an event listener. A string child becomes a text node, never HTML.
hatmatrix.createElement = (tag, attributes = {}, ...children) => {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
};

hatmatrix.createButton = (text, onclick, className = "link-button") =>
  hatmatrix.createElement("button", { type: "button", class: className, onclick }, text);
