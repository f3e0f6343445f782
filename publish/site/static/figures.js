// Replaces a figure's static image with its Plotly form. A figure with a slider loads as it
// scrolls into view, and a 3D figure on request.
"use strict";
{
  const { createElement, createButton, Slider } = hatmatrix;
  const STACKED_MAX_WIDTH = 520;
  const scriptPromises = new Map();

  // Resolves to `Plotly` as this script defined it, since both bundles use the same global.
  const loadScript = (src) => {
    if (!scriptPromises.has(src)) {
      const { promise, resolve, reject } = Promise.withResolvers();
      const onerror = () => {
        scriptPromises.delete(src);
        reject(new Error(`Could not load ${src}`));
      };
      document.head.append(createElement("script", { src, onload: () => resolve(window.Plotly), onerror }));
      scriptPromises.set(src, promise);
    }
    return scriptPromises.get(src);
  };

  // The notebook's layout without Plotly's own slider, and with its panels stacked on a phone.
  const createLayout = (spec, width, legendHeight) => {
    const { sliders, ...layout } = structuredClone(spec.layout);
    layout.font.family = '"Source Sans 3", sans-serif';
    layout.paper_bgcolor = layout.plot_bgcolor = "rgba(0,0,0,0)";
    layout.width = width;
    if (layout.scene) return { ...layout, height: Math.min(layout.height, width * 1.05) };

    const panelCount = layout.annotations.length;
    const hasTextLabels = spec.data.some((trace) => trace.mode === "text");
    const isStacked = width < STACKED_MAX_WIDTH;
    layout.margin = { l: 52, r: hasTextLabels && isStacked ? 36 : 10, t: 32 + legendHeight, b: 45 };
    layout.legend = { orientation: "h", x: 0, xref: "container", y: 1, yref: "container", yanchor: "top", maxheight: 300 };
    layout.height = isStacked ? 290 * panelCount + legendHeight + 10 : 350 + legendHeight;
    if (isStacked) {
      const gap = 86 / (layout.height - layout.margin.t - layout.margin.b);
      const stride = (1 + gap) / panelCount;
      layout.annotations.forEach((title, index) => {
        const suffix = index ? index + 1 : "";
        layout[`xaxis${suffix}`].domain = [0, 1];
        layout[`yaxis${suffix}`].domain = [Math.max(0, 1 - (index + 1) * stride + gap), 1 - index * stride];
        Object.assign(title, { x: 0, y: 1 - index * stride, xshift: -44, yshift: 6, font: { size: 12 } });
      });
    }
    return layout;
  };

  // Two sliders for the camera's azimuth and elevation, which also follow dragging.
  // `onRotate(camera)` is called for both.
  const createCameraControls = (Plotly, plot, camera, onRotate) => {
    const MAX_ELEVATION = 1.55; // in radians: at π/2, the up vector is undefined
    const toDegrees = (radians) => (radians * 180) / Math.PI;
    const getAngles = ({ x, y, z }) => [Math.atan2(y, x), Math.atan2(z, Math.hypot(x, y))];
    const origins = [getAngles(camera.eye)[0], 0];
    const axes = [["Turn", 180, 10], ["Tilt", 90, 5]].map(([name, maxDegrees, step], axisIndex) => {
      const labels = Array.from({ length: (2 * maxDegrees) / step + 1 }, (_, index) => `${index * step - maxDegrees}°`.replace("-", "−"));
      const slider = new Slider(name, labels, 0, (index) => {
        const angles = getAngles(camera.eye);
        angles[axisIndex] = origins[axisIndex] + ((index * step - maxDegrees) * Math.PI) / 180;
        const elevation = Math.max(-MAX_ELEVATION, Math.min(MAX_ELEVATION, angles[1]));
        const distance = Math.hypot(camera.eye.x, camera.eye.y, camera.eye.z);
        const radius = distance * Math.cos(elevation);
        const eye = { x: radius * Math.cos(angles[0]), y: radius * Math.sin(angles[0]), z: distance * Math.sin(elevation) };
        camera = { eye };
        onRotate(camera);
        Plotly.relayout(plot, { "scene.camera.eye": eye });
      });
      return { slider, maxDegrees, step };
    });
    const followCamera = (update) => {
      if (!update["scene.camera"]) return;
      camera = { eye: update["scene.camera"].eye };
      onRotate(camera);
      getAngles(camera.eye).forEach((angle, axisIndex) => {
        const { slider, maxDegrees, step } = axes[axisIndex];
        const degrees = ((toDegrees(angle - origins[axisIndex]) + 540) % 360) - 180;
        slider.index = Math.round((degrees + maxDegrees) / step);
      });
    };
    followCamera({ "scene.camera": camera });
    return { sliders: axes.map(({ slider }) => slider), followCamera };
  };

  const activateFigure = async (figure, controls) => {
    const { figure: stem, interaction } = figure.dataset;
    const bundle = interaction === "rotation" ? "gl3d" : "basic";
    const [Plotly] = await Promise.all([loadScript(`static/plotly/plotly-${bundle}.min.js`), loadScript(`${stem}.js`)]);
    const spec = structuredClone(hatmatrix.figures[stem]);
    const { scene } = spec.layout;
    if (scene) Object.assign(spec, hatmatrix.convertSceneLabels(spec));
    const frame = figure.querySelector(".figure-frame");
    const plot = createElement("div", { class: "plot" });
    const [control] = spec.layout.sliders ?? [];
    const config = { ...spec.config, responsive: false, staticPlot: interaction !== "rotation" };
    const applyStep = (index) => Plotly.update(plot, ...structuredClone(control.steps[index].args));
    const slider = control && Slider.fromPlotly(control, applyStep);
    // The camera is stored in `spec`, so that it survives a redraw.
    const cameraControls = scene && createCameraControls(Plotly, plot, scene.camera, (camera) => (scene.camera = camera));
    // Plotly's 3D camera cancels wheel events even without scrollZoom, so the page would not scroll.
    plot.addEventListener("wheel", (event) => event.stopPropagation(), { capture: true, passive: true });
    let width = frame.clientWidth;

    const drawPlot = async () => {
      const data = structuredClone(spec.data);
      // A label may extend past the axes, as it does in the static image.
      for (const trace of data) if (trace.mode === "text" && slider) trace.cliponaxis = false;
      await Plotly.newPlot(plot, data, createLayout(spec, width, 0), config);
      if (scene) for (const event of ["plotly_relayouting", "plotly_relayout"]) plot.on(event, cameraControls.followCamera);
      // The legend's height is known only once it is drawn.
      const legendHeight = slider && plot.querySelector(".legend .bg")?.height.baseVal.value;
      if (legendHeight) await Plotly.react(plot, data, createLayout(spec, width, legendHeight - 6), config);
      if (slider && slider.index !== control.active) await applyStep(slider.index);
    };
    const staticImage = frame.firstElementChild;
    frame.replaceChildren(createElement("div", { role: "img", "aria-label": figure.querySelector("img").alt }, plot));
    try {
      await drawPlot();
    } catch (error) {
      frame.replaceChildren(staticImage);
      throw error;
    }
    new ResizeObserver(() => {
      if (frame.clientWidth === width) return;
      width = frame.clientWidth;
      drawPlot();
    }).observe(frame);

    const hadFocus = controls.contains(document.activeElement);
    const sliders = slider ? [slider] : cameraControls.sliders;
    controls.replaceChildren(...sliders.map(({ element }) => element));
    if (hadFocus) sliders[0].input.focus();
    figure.classList.add("interactive");
  };

  for (const figure of document.querySelectorAll("figure[data-figure]")) {
    const is3d = figure.dataset.interaction === "rotation";
    let isLoading = false;
    const loadFigure = async () => {
      if (isLoading) return;
      // Plotly would replace the static image with an error message.
      if (is3d && !document.createElement("canvas").getContext("webgl")) {
        status.textContent = "Turning it needs WebGL, which is off in this browser.";
        return;
      }
      isLoading = true;
      status.textContent = "Loading…";
      try {
        await activateFigure(figure, controls);
      } catch {
        isLoading = false;
        status.textContent = "The interactive figure did not load. Press the button to try again.";
      }
    };
    const button = createButton(is3d ? "Turn this figure" : "Show the slider", loadFigure, "button");
    const status = createElement("span", { role: "status" });
    const controls = createElement("div", { class: "controls" }, button, status);
    figure.querySelector(".figure-frame").after(controls);

    if (!is3d) {
      const observer = new IntersectionObserver((entries) => {
        if (!entries.some((entry) => entry.isIntersecting)) return;
        observer.disconnect();
        loadFigure();
      }, { rootMargin: "200px" });
      observer.observe(figure);
    }
  }
}
