// Replaces a figure's static image with its Plotly form.
"use strict";

const MAX_ZOOM = 1.35; // enlarges the notebook's labels and lines for projection
const SLIDER_MESSAGE = "hatmatrix-slider";
const sliders = [];
const plotPromises = new Map();

function addFigureControl(figure) {
  const [control] = JSON.parse(figure.dataset.plotly).layout.sliders ?? [];
  figure.querySelector("figcaption").prepend(control ? createSlider(figure, control) : createRotateButton(figure));
}

// A 3D figure's static image has hand-tuned labels, so it stays until the speaker asks to rotate it.
function createRotateButton(figure) {
  return hatmatrix.createButton("Turn it by hand", ({ target: button }) => {
    if (!document.createElement("canvas").getContext("webgl")) {
      return button.replaceWith("Turning it needs WebGL.");
    }
    button.remove();
    drawFigure(figure);
  });
}

function createSlider(figure, control) {
  const sliderIndex = sliders.length;
  const slider = hatmatrix.Slider.fromPlotly(control, (stepIndex) => {
    applyStep(sliderIndex, stepIndex);
    sendSliderMessage({ sliderIndex, stepIndex });
  });
  sliders.push({ figure, control, slider });
  const { element, input, output, labels } = slider;
  // The value stays on the line of the name's last word, and its fixed width prevents reflow.
  const [, nameStart, lastWord] = element.firstChild.textContent.match(/^(.*?)(\S*)$/s);
  output.style.minWidth = `${Math.max(...labels.map((label) => label.length))}ch`;
  element.replaceChildren(nameStart, hatmatrix.createElement("span", { class: "nowrap" }, `${lastWord} = `, output), input);
  // reveal.js ignores keys while an input has the focus, and a range input takes PageDown for itself.
  input.addEventListener("pointerup", () => input.blur());
  input.addEventListener("keydown", (event) => {
    if (![" ", "PageDown", "PageUp"].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    input.blur();
    if (event.key === "PageUp" || event.shiftKey) Reveal.prev();
    else Reveal.next();
  });
  return element;
}

async function applyStep(sliderIndex, stepIndex) {
  const { figure, control, slider } = sliders[sliderIndex];
  slider.index = stepIndex;
  const plot = await drawFigure(figure);
  await Plotly.update(plot, ...structuredClone(control.steps[stepIndex].args));
}

// The speaker's window shows the deck in an iframe, and its opener is the projector's window.
// postMessage works between file: URLs, which share no origin.
const projectorWindow = parent === window ? null : parent.opener;
const speakerFrames = new Set();

function sendSliderMessage(message) {
  for (const target of projectorWindow ? [projectorWindow] : speakerFrames) {
    target.postMessage({ type: SLIDER_MESSAGE, ...message }, "*");
  }
}

function connectSpeakerWindow() {
  addEventListener("message", ({ data, source }) => {
    if (data?.type !== SLIDER_MESSAGE) return;
    if (source !== projectorWindow && source?.parent?.opener !== window) return;
    if ("stepIndex" in data) return applyStep(data.sliderIndex, data.stepIndex);
    speakerFrames.add(source);
    sliders.forEach(({ control, slider }, sliderIndex) => {
      if (slider.index !== control.active) sendSliderMessage({ sliderIndex, stepIndex: slider.index });
    });
  });
  if (projectorWindow) sendSliderMessage({}); // registers this frame
}

// Resolves to the figure's plot, which is created once.
function drawFigure(figure) {
  if (!plotPromises.has(figure)) plotPromises.set(figure, createPlot(figure));
  return plotPromises.get(figure);
}

async function createPlot(figure) {
  const spec = JSON.parse(figure.dataset.plotly);
  const { data, layout } = spec.layout.scene ? hatmatrix.convertSceneLabels(spec) : spec;
  const canvas = figure.querySelector(".canvas");
  const { width, height } = canvas.dataset;
  // A plot that is narrower than in the notebook would clip its titles.
  const zoom = Math.min(MAX_ZOOM, width / figure.dataset.width);
  const plot = hatmatrix.createElement("div", { class: "plot", style: `scale: ${zoom}` });
  canvas.append(plot);
  const size = { width: width / zoom, height: height / zoom };
  const font = { ...layout.font, family: "'Source Sans 3', sans-serif", size: 15 };
  if (layout.scene) {
    const { camera, xaxis, yaxis, zaxis } = layout.scene;
    if (xaxis.visible) for (const name in camera.eye) camera.eye[name] *= 0.85;
    camera.center = { x: 0, y: 0, z: -0.1 }; // a projected scene extends further down than up
    for (const axis of [xaxis, yaxis, zaxis]) {
      Object.assign(axis, { nticks: 4, tickfont: { size: 12 } });
    }
  }
  for (const [name, axis] of Object.entries(layout)) {
    if (!/^[xy]axis/.test(name)) continue;
    axis.automargin = true;
    axis.title.font.size = font.size;
  }
  const slideLayout = { ...layout, ...size, font, sliders: [] };
  await Plotly.newPlot(plot, data, slideLayout, { ...spec.config, responsive: false });
  figure.classList.add("interactive");
  return plot;
}
