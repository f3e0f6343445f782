// Shows progress in the contents and under a lesson, with buttons to export, import and clear answers.
"use strict";

{
  const { createElement, createButton, answerStore } = hatmatrix;
  const formatCount = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
  const countDone = (ids) => ids.filter((id) => answerStore.getEntry(id)?.done).length;
  const getExerciseIds = (element) => element.dataset.exercises.split(" ").filter(Boolean);

  const panel = document.querySelector(".answers");
  const total = createElement("span", { class: "total" });
  const statusMessage = createElement("p", { role: "status" });
  const showStatus = (text) => (statusMessage.textContent = text);

  const lessonCounters = [...document.querySelectorAll(".lessons [data-exercises]")].map((lesson) => {
    const counter = createElement("span", { class: "done-count" });
    lesson.querySelector("a").append(counter);
    return [counter, getExerciseIds(lesson)];
  });

  const updateProgress = (hatmatrix.updateProgress = () => {
    const ids = getExerciseIds(panel);
    total.textContent = ids.length ? `${countDone(ids)} of ${formatCount(ids.length, "exercise")} done.` : "";
    for (const [counter, ids] of lessonCounters) {
      counter.hidden = !ids.some((id) => answerStore.getEntry(id));
      counter.textContent = `${countDone(ids)} of ${ids.length} done`;
      counter.classList.toggle("all", countDone(ids) === ids.length);
    }
  });

  async function importFile() {
    const [file] = fileInput.files;
    if (!file) return;
    try {
      const entries = await answerStore.readFile(file);
      const conflictCount = entries.filter(answerStore.hasConflict).length;
      const question = `This file and this browser differ on ${formatCount(conflictCount, "answer")}. Press OK to take the file’s, or Cancel to keep what is here and import the rest.`;
      const acceptedEntries = !conflictCount || confirm(question) ? entries : entries.filter((entry) => !answerStore.hasConflict(entry));
      const keptNote = acceptedEntries.length < entries.length ? `, and kept ${conflictCount} of yours` : "";
      const warning = answerStore.mergeEntries(acceptedEntries) ? "" : " This browser’s storage is full or disabled, so keep the file.";
      showStatus(`Imported ${formatCount(acceptedEntries.length, "answer")}${keptNote}.${warning}`);
    } catch (error) {
      showStatus(`${error.message} Nothing was changed.`);
    }
    fileInput.value = "";
  }
  const fileInput = createElement("input", { type: "file", accept: ".json,application/json", hidden: "", onchange: importFile });

  const exportFile = () => {
    const { length } = answerStore.getEntries();
    if (length) answerStore.exportFile();
    showStatus(length ? `Exported ${formatCount(length, "answer")}.` : "There is nothing to export yet.");
  };
  const clearAnswers = () => {
    if (!confirm("Clear your answers and progress in every lesson, and the scratchpad’s drafts? This cannot be undone.")) return;
    answerStore.clearEntries();
    showStatus("Your answers are cleared.");
  };

  const controls = [createButton("Export", exportFile), createButton("Import", () => fileInput.click()), createButton("Clear", clearAnswers)];
  panel.append(createElement("p", {}, total, " Your answers stay in this browser."), createElement("div", { class: "buttons" }, ...controls, fileInput), statusMessage);
  answerStore.subscribe(updateProgress);
  updateProgress();
}
