// The scratchpad. Its URL always holds its contents, and its drafts are kept with the answers.
"use strict";

{
  const { createElement, createButton, renderNodes, AnswerFormController, DraftList, Editor, Preview, FactList } = hatmatrix;
  const form = document.querySelector("form.scratchpad");
  const { version } = form.dataset;
  const { model, lesson } = form.elements;
  const editors = Object.fromEntries(["givens", "known", "text"].map((name) => [name, new Editor(form.elements[name])]));
  const preview = new Preview("What you type is typeset here.");
  const factList = new FactList(editors.text);
  const factsNote = createElement("div", { class: "note" }, "They are listed once you begin.");

  const getContents = () => Object.fromEntries(new FormData(form));
  const encodeContents = () => `${new URLSearchParams([["v", version], ...Object.entries(getContents()).filter(([, value]) => value)])}`;
  const getLinkUrl = () => `${new URL(`#${encodeContents()}`, location.href)}`;

  const showVerdicts = (field, lines) => {
    for (const [name, editor] of Object.entries(editors)) editor.showVerdicts(name === field ? lines : {});
    preview.showVerdicts(field === "text" ? lines : {});
  };
  const controller = new AnswerFormController(form, () => ["scratchpad check", getContents()], ({ field, lines }) => {
    showVerdicts(field, lines);
    if (field === "known") form.querySelector(".citable").open = true;
    updatePreviewAndFacts();
  });

  const draftList = new DraftList(controller);

  const showDeclarations = () => {
    for (const list of form.querySelectorAll("[data-model]")) list.hidden = list.dataset.model !== model.value;
  };
  let listedSettings;
  function updatePreviewAndFacts() {
    controller.requestInBackground(preview, ["scratchpad preview", getContents()], (response) => preview.showRows(response));
    const settings = { ...getContents(), text: "" };
    if (listedSettings === JSON.stringify(settings)) return;
    controller.requestInBackground(factList, ["scratchpad facts", settings], (response) => {
      listedSettings = JSON.stringify(settings);
      factList.showFacts(response.facts.map(([name, statement]) => [name, renderNodes(statement)]));
      factsNote.replaceChildren(...renderNodes(response.error ?? []));
    });
  }

  // Returns whether the contents could be used.
  function loadContents(fragment) {
    const fields = new URLSearchParams(fragment);
    const hasOption = (select, value) => [...select.options].some((option) => option.value === value);
    const selections = [[model, fields.get("model") ?? ""], [lesson, fields.get("lesson") ?? ""]];
    const isValid = fields.get("v") === version && selections.every(([select, value]) => hasOption(select, value));
    if (!isValid) {
      controller.showFeedback("error", createElement("p", {}, "This link is damaged, or comes from a newer version of the site. Nothing was changed."));
      return false;
    }
    for (const [select, value] of selections) select.value = value;
    for (const [name, editor] of Object.entries(editors)) editor.value = fields.get(name) ?? "";
    form.querySelector(".citable").open = Boolean(fields.get("known"));
    showDeclarations();
    showVerdicts();
    draftList.open(encodeContents());
    return true;
  }

  // Links within the page, such as "Skip to the text", have no equals sign.
  const isLink = () => location.hash.includes("=");
  function followLink() {
    if (!isLink() || !loadContents(location.hash.slice(1))) return;
    if (editors.text.textarea.value.trim()) controller.checkAnswer();
    updatePreviewAndFacts();
  }

  let urlTimer;
  form.addEventListener("input", () => {
    draftList.save(encodeContents());
    // Browsers limit how often the URL may change. Until it does, the latest draft stands in for it.
    clearTimeout(urlTimer);
    if (location.hash) history.replaceState(null, "", location.pathname);
    urlTimer = setTimeout(() => history.replaceState(null, "", getLinkUrl()), 400);
    copyStatus.textContent = "";
    showDeclarations();
    showVerdicts();
    updatePreviewAndFacts();
  });

  const copyStatus = createElement("span", { role: "status" });
  async function copyLink() {
    history.replaceState(null, "", getLinkUrl());
    try {
      await navigator.clipboard.writeText(getLinkUrl());
      copyStatus.textContent = "Copied.";
    } catch {
      copyStatus.textContent = "Copy it from the address bar.";
    }
  }

  factList.element.append(factsNote);
  controller.stopButton.after(createButton("Copy a link", copyLink), copyStatus);
  form.querySelector(".workspace").append(preview.element, controller.buttons, controller.feedback, controller.warning, draftList.element);
  form.querySelector(".reference").append(factList.element);
  if (draftList.latest && loadContents(draftList.latest) && !isLink()) updatePreviewAndFacts();
  showDeclarations();
  followLink();
  addEventListener("hashchange", () => {
    clearTimeout(urlTimer);
    followLink();
    if (isLink()) controller.submitButton.focus();
  });
}
