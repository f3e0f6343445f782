// Adjustments to 3D Plotly figures that the site and the slides share.
"use strict";

// Text traces are drawn in WebGL, where a nearer marker can hide them. Annotations stay on top.
hatmatrix.convertSceneLabels = ({ data, layout }) => {
  const labels = data.filter((trace) => trace.mode === "text");
  layout.scene.annotations = labels.map(({ x, y, z, text, textfont }) => ({
    x: x[0], y: y[0], z: z[0], text: text[0], font: textfont, showarrow: false, xanchor: "left", yanchor: "middle", xshift: 6,
  }));
  return { data: data.filter((trace) => !labels.includes(trace)), layout };
};
