// What every answer form shares: the Check and Stop buttons, progress, feedback and saving.
"use strict";

{
  const { createElement, createButton, renderNodes, checker, answerStore } = hatmatrix;
  let activeController = null;
  let isCheckerUnavailable = false;
  checker.onprogress = (text, fraction) => activeController?.showProgress(text, fraction);

  hatmatrix.AnswerFormController = class {
    submitButton = createElement("button", { class: "button primary" }, "Check");
    stopButton = createButton("Stop", () => checker.stop());
    progressBar = createElement("progress", { "aria-label": "Loading the checker", hidden: "" });
    progressText = createElement("span", { role: "status" });
    activity = createElement("span", { class: "activity" }, this.progressBar, this.progressText);
    buttons = createElement("div", { class: "buttons" }, this.submitButton, this.stopButton, this.activity);
    feedback = createElement("div", { class: "feedback", role: "status" });
    warning = createElement("div", { class: "warning", role: "alert" });
    pendingRequest = null; // as JSON

    // `onVerdict(response)` is called only if the form is unchanged since `getRequest()`.
    constructor(form, getRequest, onVerdict) {
      Object.assign(this, { getRequest, onVerdict });
      this.stopButton.hidden = true;
      const submit = (event) => {
        event.preventDefault();
        this.checkAnswer();
      };
      form.addEventListener("submit", submit);
      form.addEventListener("keydown", (event) => {
        if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit(event);
      });
      form.addEventListener("input", () => this.invalidateFeedback());
    }

    showProgress(text, fraction) {
      this.progressBar.hidden = !text;
      if (fraction === undefined) this.progressBar.removeAttribute("value");
      else this.progressBar.value = fraction;
      const label = text || (this.pendingRequest ? "Checking…" : "");
      if (this.progressText.textContent !== label) this.progressText.textContent = label;
    }

    showFeedback(status, ...content) {
      this.feedback.dataset.status = status;
      this.feedback.classList.remove("outdated");
      this.feedback.replaceChildren(...content);
    }

    // Negative feedback stays visible while the answer is corrected. Positive feedback is cleared.
    invalidateFeedback() {
      const { status } = this.feedback.dataset;
      if (["correct", "proved", "saved"].includes(status)) this.showFeedback("");
      else if (status !== "error") this.feedback.classList.add("outdated");
    }

    // Routes the checker's progress to this form.
    activate() {
      if (activeController !== this) activeController?.showProgress("");
      activeController = this;
    }

    showError(error) {
      isCheckerUnavailable = error.isPersistent;
      const retryButton = createButton("Try again", () => {
        this.submitButton.focus();
        this.checkAnswer();
      });
      this.showFeedback("error", createElement("p", {}, error.message, " ", error.isPersistent ? retryButton : ""));
    }

    // Sends a low-priority request as the reader types. Only the latest for each `key` is answered.
    async requestInBackground(key, request, onResponse) {
      if (isCheckerUnavailable) return;
      this.activate();
      try {
        const response = await checker.requestLatest(key, request);
        if (response) onResponse(response);
      } catch (error) {
        if (error.isPersistent) this.showError(error);
      }
    }

    async checkAnswer() {
      const request = JSON.stringify(this.getRequest());
      if (this.pendingRequest === request) return;
      this.activate();
      isCheckerUnavailable = false;
      this.pendingRequest = request;
      this.showFeedback("");
      if (this.progressBar.hidden) this.showProgress("");
      this.stopButton.hidden = false;
      const [{ value: response, reason: error }] = await Promise.allSettled([checker.request(this.getRequest())]);
      if (this.pendingRequest !== request) return; // a later answer is being checked
      this.pendingRequest = null;
      if (document.activeElement === this.stopButton) this.submitButton.focus();
      this.stopButton.hidden = true;
      this.showProgress("");
      if (error) return this.showError(error);
      this.showFeedback(response.status, ...renderNodes(response.message));
      if (JSON.stringify(this.getRequest()) === request) this.onVerdict(response);
      else this.invalidateFeedback();
    }

    saveEntry(id, entry) {
      if (answerStore.setEntry(id, entry)) this.warning.replaceChildren();
      else if (!this.warning.hasChildNodes()) {
        const text = "This browser’s storage is full or disabled, so what you type lasts only until you leave the page. ";
        this.warning.append(text, createButton("Export your answers", answerStore.exportFile));
      }
    }
  };
}
