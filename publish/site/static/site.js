// Enhancements for every page: the theme and copy buttons, scrollable boxes and the outline's highlight.
"use strict";

{
  const THEME_KEY = "hatmatrix-theme";
  const root = document.documentElement;
  const darkSchemeQuery = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : darkSchemeQuery.matches);
  root.classList.add("js");
  try {
    if (localStorage[THEME_KEY]) root.dataset.theme = localStorage[THEME_KEY];
  } catch {
    // Storage is disabled: follow the system.
  }

  const initThemeButton = () => {
    const button = document.querySelector("button.theme");
    const updateButton = () => button.setAttribute("aria-pressed", isDark());
    button.addEventListener("click", () => {
      root.dataset.theme = isDark() ? "light" : "dark";
      updateButton();
      try {
        localStorage[THEME_KEY] = root.dataset.theme;
      } catch {
        // The choice lasts for this page only.
      }
    });
    darkSchemeQuery.addEventListener("change", updateButton);
    updateButton();
  };

  // A box that overflows must be focusable. One that fits should not be a tab stop.
  const initScrollableBoxes = () => {
    const boxes = [...document.querySelectorAll("main :is(pre, .table, .display, .derivation, p)")];
    // Measuring inside a closed <details> would force its layout.
    const isScrollable = (box) =>
      box.checkVisibility() && box.scrollWidth > box.clientWidth && getComputedStyle(box).overflowX === "auto";
    const updateTabStops = () => {
      const scrollable = boxes.map(isScrollable);
      boxes.forEach((box, index) => {
        if (scrollable[index]) box.tabIndex = 0;
        else box.removeAttribute("tabindex");
      });
    };
    new ResizeObserver(updateTabStops).observe(document.querySelector("main"));
    document.fonts.addEventListener("loadingdone", updateTabStops);
  };

  const initOutline = () => {
    const links = [...document.querySelectorAll('.outline a[href^="#"]')];
    const targets = links.map((link) => document.getElementById(link.getAttribute("href").slice(1)));
    const highlightActiveLink = () => {
      const activeIndex = targets.findLastIndex((target) => target.getBoundingClientRect().top < innerHeight / 3);
      links.forEach((link, index) => link.classList.toggle("active", index === activeIndex));
    };
    addEventListener("scroll", highlightActiveLink, { passive: true });
  };

  const initCopyButtons = () => {
    for (const link of document.querySelectorAll("a.absolute-url")) link.replaceWith(link.href);
    for (const listing of document.querySelectorAll(":not(.prompt) > pre.code")) {
      const copyCode = async () => {
        try {
          await navigator.clipboard.writeText(listing.textContent);
          button.textContent = "Copied";
        } catch {
          // The clipboard needs HTTPS and permission.
          getSelection().selectAllChildren(listing);
          button.textContent = "Selected";
        }
        setTimeout(() => (button.textContent = "Copy"), 2000);
      };
      const button = hatmatrix.createButton("Copy", copyCode, "copy-button");
      button.ariaLive = "polite";
      const container = hatmatrix.createElement("div", { class: "code-container" });
      listing.replaceWith(container);
      container.append(listing, button);
    }
  };

  addEventListener("DOMContentLoaded", () => {
    initCopyButtons();
    initThemeButton();
    initScrollableBoxes();
    initOutline();
  });
}
