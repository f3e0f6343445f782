// Adds an answer form to each exercise that the page can mark.
"use strict";

{
  const { createElement, createButton, observeOverflow, renderNodes, answerStore, AnswerFormController, Editor, Preview, FactList } = hatmatrix;
  const SAVED_STATUS_MESSAGES = {
    correct: "✓ You answered this correctly.",
    wrong: "This answer was not yet right. Check it again to see why.",
    unsupported: "This answer was true, but not yet a proof. Check it again to see why.",
  };

  // An input has `field`, whose value is the answer, and `getChildren(controller)`, the form's contents.
  const createTextInput = (field, label) => ({
    field,
    getChildren: ({ buttons, feedback }) => [
      createElement("label", { class: field.type }, createElement("span", {}, label), field),
      buttons,
      feedback,
    ],
  });

  // The prompt's own list becomes the options, so that nothing is shown twice.
  const createRadioInput = (list, getValue, label) => {
    const options = [...list.children].map((item, index) => {
      const radio = createElement("input", { type: "radio", name: "answer", value: getValue(index) });
      if (list.tagName === "UL") item.querySelector("strong").remove();
      const letter = createElement("span", { class: "letter" }, getValue(index));
      const text = observeOverflow(createElement("span", { class: "option" }, ...item.childNodes));
      return createElement("label", {}, radio, letter, " ", text);
    });
    const group = createElement("div", { class: "options", role: "radiogroup", "aria-label": label }, ...options);
    const radios = options.map((option) => option.firstChild);
    list.remove();
    const field = {
      get value() {
        return radios.find((radio) => radio.checked)?.value ?? "";
      },
      set value(answer) {
        for (const radio of radios) radio.checked = radio.value === answer;
      },
    };
    return { field, getChildren: ({ buttons, feedback }) => [group, buttons, feedback] };
  };

  // Returns an editor, and its header with a button that restores the starter.
  const createEditor = (spec, noun, ...headerLinks) => {
    const textarea = createElement("textarea", { id: `answer-${spec.id}` });
    const resetAnswer = () => {
      if (textarea.value !== spec.starter && !confirm(`Replace your ${noun} with the one that you started from?`)) return;
      textarea.value = spec.starter;
      textarea.dispatchEvent(new Event("input", { bubbles: true }));
      textarea.focus();
    };
    const label = createElement("label", { for: textarea.id }, `Your ${noun}`);
    const header = createElement("div", { class: "field-header" }, label, ...headerLinks, createButton("Start again", resetAnswer));
    return { editor: new Editor(textarea), header };
  };

  // Only "function mark" runs the code, and only Check sends it. Typing loads NumPy.
  const createFunctionInput = (exercise, spec) => {
    const { editor, header } = createEditor(spec, "function");
    const caseJson = JSON.parse(exercise.querySelector(".case").textContent);
    editor.enableAutoIndent();
    exercise.querySelector(".prompt > :last-child").remove(); // the starter
    const note = createElement("p", { class: "secondary" }, "NumPy is imported as ", createElement("code", {}, "np"), ". The code runs in your browser when you press Check.");
    return {
      field: editor.textarea,
      editor,
      getRequest: () => ["function mark", spec.name, caseJson, editor.textarea.value],
      getBackgroundRequest: () => ["function prepare"],
      getChildren: ({ buttons, feedback }) => [header, editor.element, note, buttons, feedback],
    };
  };

  const createDerivationInput = (exercise, spec) => {
    const { editor, header } = createEditor(spec, "derivation", createElement("a", { href: "manual-notation.html#expressions" }, "Notation"));
    const preview = new Preview("Your derivation is typeset here as you type.");
    const factList = new FactList(editor);
    const createCode = (text) => createElement("code", {}, text);
    const help = createElement(
      "p",
      { class: "secondary help", id: `help-${spec.id}` },
      ...["Write it as you would hand it in, in LaTeX or in plain text such as ", createCode("(X'X)^-1 X'y"), ", and replace each ", createCode("?"), ". "],
      "Reasons are optional: the checker finds the facts that each step uses, and names them.",
    );
    editor.textarea.setAttribute("aria-describedby", help.id);
    editor.textarea.placeholder = "left side = next step    by a reason, if you like\n          = right side";
    const rows = [...exercise.querySelectorAll(".facts_table tbody tr")];
    factList.showFacts(rows.map(({ cells }) => [cells[0].textContent, [...cells[1].childNodes]]));
    for (const replaced of exercise.querySelectorAll(".facts_table, .starter")) replaced.remove();
    const getChildren = ({ buttons, feedback }) => [
      header,
      editor.element,
      help,
      createElement("div", { class: "workspace" }, preview.element, buttons, feedback, factList.element),
    ];
    const getBackgroundRequest = () => ["preview", spec, editor.textarea.value];
    return { field: editor.textarea, editor, preview, getBackgroundRequest, getChildren };
  };

  const getLetter = (index) => String.fromCharCode(97 + index);
  const getLineNumber = (index) => `${index + 1}`;
  const INPUT_FACTORIES = {
    number: () => createTextInput(createElement("input", { type: "text", autocomplete: "off" }), "Your answer"),
    explanation: () => createTextInput(createElement("textarea", { rows: 4 }), "Your explanation"),
    choice: (exercise) => createRadioInput(exercise.querySelector(".prompt > ul:last-of-type"), getLetter, "Your answer"),
    flaw: (exercise) => createRadioInput(exercise.querySelector(".prompt > ol:last-of-type"), getLineNumber, "The flawed line"),
    derivation: createDerivationInput,
    function: createFunctionInput,
  };

  function addAnswerForm(exercise, spec) {
    const input = INPUT_FACTORIES[spec.kind](exercise, spec);
    const { field, editor, preview, getChildren, getRequest = () => ["mark", spec, field.value] } = input;
    const label = exercise.querySelector(".label");
    const form = createElement("form", { class: "answer", "aria-labelledby": label.id });
    const doneBadge = createElement("span", { class: "done" }, "✓ Done");
    label.append(" ", doneBadge);

    const saveAnswer = (status) => {
      const done = ["correct", "compare"].includes(status) || Boolean(answerStore.getEntry(spec.id)?.done);
      controller.saveEntry(spec.id, { answer: field.value, status, done });
      doneBadge.hidden = !done;
      hatmatrix.updateProgress();
    };
    const showVerdicts = (lines) => [editor, preview].forEach((view) => view?.showVerdicts(lines));
    // Without a preview, this only loads the checker.
    const updatePreview = () =>
      controller.requestInBackground(form, input.getBackgroundRequest?.(), (response) => preview.showRows(response));
    const controller = new AnswerFormController(form, getRequest, ({ status, lines }) => {
      saveAnswer(status);
      showVerdicts(lines);
      updatePreview();
    });
    if (spec.kind === "explanation") controller.submitButton.textContent = "Compare";

    // The preview and the model answer need the checker, so they wait until the form is in view.
    const restoreObserver = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      restoreObserver.disconnect();
      if (preview) return updatePreview();
      const answer = field.value;
      controller.requestInBackground(label, ["mark", spec, answer], ({ status, message }) => {
        if (field.value === answer) controller.showFeedback(status, ...renderNodes(message));
      });
    });

    const restoreAnswer = () => {
      const { answer = spec.starter, status, done } = answerStore.getEntry(spec.id) ?? {};
      doneBadge.hidden = !done;
      if (answer === field.value) return;
      (editor ?? field).value = answer;
      preview?.showRows({ rows: [] });
      showVerdicts();
      controller.showFeedback("saved");
      if (Object.hasOwn(SAVED_STATUS_MESSAGES, status)) {
        controller.showFeedback("saved", createElement("p", {}, SAVED_STATUS_MESSAGES[status]));
      }
      restoreObserver.disconnect();
      const needsChecker = preview ? answer.trim() && answer !== spec.starter : spec.kind === "explanation" && status === "compare";
      if (needsChecker) restoreObserver.observe(form);
    };

    // Marking the solution proves the lemmas that any answer needs, while the reader is still typing.
    const warmUpChecker = () => controller.requestInBackground(field, ["mark", spec, spec.answer], () => {});

    form.append(...getChildren(controller), controller.warning);
    form.addEventListener("input", () => {
      restoreObserver.disconnect();
      saveAnswer(null);
      showVerdicts();
      updatePreview();
    });
    if (preview) {
      field.addEventListener("click", updatePreview);
      form.addEventListener("input", warmUpChecker, { once: true });
    }
    restoreAnswer();
    answerStore.subscribe(restoreAnswer);
    exercise.querySelector(".prompt").after(form);
  }

  for (const exercise of document.querySelectorAll("[data-exercise]")) {
    if (!exercise.querySelector(".notebook-link")) addAnswerForm(exercise, JSON.parse(exercise.querySelector(".spec").textContent));
  }
}
