// Filters the ledger by kind of check, and opens the result that the URL's fragment names.
// The filter is kept in the URL's query, so that Back, Reload and links within the ledger keep it.
"use strict";
{
  const form = document.querySelector("form.filter");
  const { kind: kindSelect, open: openCheckbox } = form.elements; // the overview has no checkbox
  const forEachMatch = (selector, callback) => document.querySelectorAll(selector).forEach(callback);
  const encodeQuery = () => `?${new URLSearchParams(new FormData(form))}`;

  const applyFilter = () => {
    const kind = kindSelect.value;
    forEachMatch(".checks > li", (check) => (check.hidden = Boolean(kind) && check.dataset.kind !== kind));
    forEachMatch(".entry", (entry) => (entry.hidden = Boolean(kind) && !entry.dataset.kinds.split(" ").includes(kind)));
    forEachMatch(".ledger-section", (section) => (section.hidden = !section.querySelector(".entry:not([hidden])")));
    const count = document.querySelectorAll(".entry:not(.others, [hidden])").length;
    form.querySelector("[role=status]").textContent = `${count} result${count === 1 ? "" : "s"}`;
  };
  const updateLinks = () => forEachMatch(":is(.outline, .ledger-section) a", (link) => (link.search = encodeQuery()));
  const toggleAll = () => forEachMatch(".entry details", (details) => (details.open = openCheckbox.checked));
  const openTarget = () =>
    document.getElementById(location.hash.slice(1))?.querySelector(":scope > details")?.setAttribute("open", "");

  kindSelect.addEventListener("change", applyFilter);
  openCheckbox?.addEventListener("change", toggleAll);
  form.addEventListener("change", () => {
    history.replaceState(null, "", encodeQuery() + location.hash);
    updateLinks();
  });
  addEventListener("hashchange", openTarget);

  const query = new URLSearchParams(location.search);
  kindSelect.value = query.get("kind") ?? "";
  if (kindSelect.selectedIndex < 0) kindSelect.value = "";
  if (kindSelect.value) applyFilter();
  if (openCheckbox && query.has("open")) {
    openCheckbox.checked = true;
    toggleAll();
  }
  if (location.search) updateLinks();
  openTarget();
}
