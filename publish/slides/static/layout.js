// Fits every slide to its frame, by measuring it before reveal.js hides it.

// Sizes are multiples of the base font size, which is 32px. A kind of slide sets its own --max-size.
const SPLIT_BELOW_SIZE = 0.96; // below this, continue on another slide instead of shrinking
const WRAP_BELOW_SIZE = 0.84; // below this, wrap a formula instead of shrinking it
const SIDE_TEXT_WIDTHS = [300, 340, 380, 420, 460, 520, 580]; // in pixels, of the column beside a figure
const MIN_SIDE_TEXT_GAIN = 1.08; // the factor by which that column must enlarge the image
const LAYOUTS = {
  ".derivation": [[], ["hanging"], ["reason-below"], ["hanging", "reason-below"]],
  "table": [[], ["wrapped"]],
  "pre": [[], ["wrapped"]],
  ".nowrap, .math": [[]],
};

function getAvailableWidth(block) {
  const container = block.parentElement.closest(".body > div, .theorem > div, .verdict p, li > span");
  const { paddingLeft, paddingRight } = getComputedStyle(container);
  return container.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
}

// A derivation drops its columns one at a time, and a table wraps. Other blocks are scaled down.
function fitWidths(body, size) {
  for (const [selector, layouts] of Object.entries(LAYOUTS)) {
    for (const block of body.querySelectorAll(selector)) {
      if (block.parentElement.closest(".derivation, .nowrap, table, figure")) continue;
      block.style.removeProperty("--scale");
      for (const layout of layouts) {
        block.classList.remove(...layouts.flat());
        block.classList.add(...layout);
        if ((size * getAvailableWidth(block)) / block.offsetWidth >= Math.min(size, WRAP_BELOW_SIZE)) break;
      }
      // Usually at most two iterations: a table's borders do not scale with its font.
      for (let scale = 1; block.offsetWidth > getAvailableWidth(block) && scale > 0.05; ) {
        scale *= (0.99 * getAvailableWidth(block)) / block.offsetWidth;
        block.style.setProperty("--scale", scale);
      }
    }
  }
}

const isOverflowing = (body) => body.scrollHeight > body.clientHeight;

// Returns the scale at which the figure's image is drawn, or 0 if its text overflows.
function measureImageScale(figure) {
  if (isOverflowing(figure.parentElement) || figure.scrollWidth > figure.clientWidth) return 0;
  const image = figure.querySelector(".canvas img");
  return Math.min(image.clientWidth / image.naturalWidth, image.clientHeight / image.naturalHeight);
}

// Sets the text beside the image if that enlarges the image, and otherwise above and below it.
function arrangeFigure(figure) {
  figure.classList.remove("side-text");
  const stackedScale = measureImageScale(figure);
  figure.classList.add("side-text");
  const scales = SIDE_TEXT_WIDTHS.map((width) => {
    figure.style.setProperty("--text-width", `${width}px`);
    return measureImageScale(figure);
  });
  const maxScale = Math.max(...scales);
  figure.style.setProperty("--text-width", `${SIDE_TEXT_WIDTHS[scales.lastIndexOf(maxScale)]}px`);
  figure.classList.toggle("side-text", maxScale > MIN_SIDE_TEXT_GAIN * stackedScale);
}

function setSize(body, size) {
  body.style.setProperty("--size", size);
  fitWidths(body, size);
  body.querySelectorAll("figure").forEach(arrangeFigure);
}

function fitSlide(slide) {
  const body = slide.querySelector(".body");
  const title = slide.querySelector("h2");
  for (let size = 46; size >= 36; size -= 2) {
    title.style.fontSize = `${size}px`;
    if (title.offsetHeight < 2 * size) break;
  }
  const overflowBlocks = [];
  setSize(body, SPLIT_BELOW_SIZE);
  while (body.children.length > 1 && isOverflowing(body)) {
    overflowBlocks.unshift(body.removeChild(body.lastElementChild));
  }
  let size = Number(getComputedStyle(body).getPropertyValue("--max-size"));
  setSize(body, size);
  while (isOverflowing(body) && size > 0.1) setSize(body, (size -= 0.04));
  if (overflowBlocks.length) {
    const continuation = slide.cloneNode(true);
    overflowBlocks[0].classList.remove("fragment");
    continuation.querySelector(".body").replaceChildren(...overflowBlocks);
    slide.after(continuation);
    fitSlide(continuation);
  }
}

function fitSlides() {
  for (const slide of document.querySelectorAll("section:not(.title-slide)")) fitSlide(slide);
  document.querySelectorAll(".page-number").forEach((pageNumber, index) => (pageNumber.textContent = index + 2));
}
