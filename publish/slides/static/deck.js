window.addEventListener("load", async () => {
  // The speaker's window has none of our styles, so its formulas are left to MathML.
  for (const katexHtml of document.querySelectorAll(".notes .katex-html")) katexHtml.remove();
  for (const step of document.querySelectorAll(".notes .fragment")) step.className = "";
  const isPrinting = location.search.includes("print-pdf");
  if (!isPrinting) document.querySelectorAll("[data-plotly]").forEach(addFigureControl);

  document.body.getBoundingClientRect(); // a font starts to load only once it is laid out
  await document.fonts.ready;
  fitSlides();
  // A slider's message may arrive while its slide is hidden, and so has no size.
  for (const canvas of document.querySelectorAll(".canvas")) {
    Object.assign(canvas.dataset, { width: canvas.clientWidth, height: canvas.clientHeight });
  }

  await Reveal.initialize({
    width: 1280,
    height: 720,
    margin: 0,
    maxScale: 4,
    minScale: 0.1,
    center: false,
    hash: true,
    controls: false,
    transition: "none",
    backgroundTransition: "none",
    scrollActivationWidth: null,
    pdfSeparateFragments: false,
    plugins: [RevealNotes],
  });
  if (isPrinting) return;
  // Disables reveal.js's rules for paper, which reflow and clip the slides, in favour of deck.css's.
  addEventListener("beforeprint", () => document.documentElement.classList.add("print-pdf", "direct-print"));
  addEventListener("afterprint", () => document.documentElement.classList.remove("print-pdf", "direct-print"));
  connectSpeakerWindow();
  const drawCurrentFigure = () => Reveal.getCurrentSlide().querySelectorAll("figure:has(input)").forEach(drawFigure);
  Reveal.on("slidechanged", drawCurrentFigure);
  drawCurrentFigure();
});
