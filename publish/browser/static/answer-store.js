// The reader's answers, in the browser's storage and in exported files. docs/marking.md has the format.
"use strict";

{
  const FORMAT = "hatmatrix-answers";
  const VERSION = 1;
  // A key for each answer, so that two tabs never overwrite each other's work.
  const KEY_PREFIX = `${FORMAT}/${VERSION}/`;
  const MAX_FILE_BYTES = 10e6;
  const unsavedEntries = new Map();
  const changeEvents = new EventTarget();

  const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
  const isEntry = (entry) =>
    isObject(entry) &&
    typeof entry.answer === "string" &&
    typeof entry.done === "boolean" &&
    (entry.status === null || typeof entry.status === "string");

  const listStoredIds = () => {
    try {
      return Object.keys(localStorage).flatMap((key) => (key.startsWith(KEY_PREFIX) ? [key.slice(KEY_PREFIX.length)] : []));
    } catch {
      return []; // storage is disabled
    }
  };

  const notifySubscribers = () => changeEvents.dispatchEvent(new Event("change"));
  addEventListener("storage", notifySubscribers);
  addEventListener("pageshow", ({ persisted }) => persisted && notifySubscribers());
  addEventListener("beforeunload", (event) => unsavedEntries.size && event.preventDefault());

  const answerStore = (hatmatrix.answerStore = {
    getEntry(id) {
      if (unsavedEntries.has(id)) return unsavedEntries.get(id);
      try {
        const entry = JSON.parse(localStorage.getItem(KEY_PREFIX + id));
        return isEntry(entry) ? entry : undefined;
      } catch {
        return undefined;
      }
    },

    // Returns whether it was stored. If not, it is held until the page closes, and can be exported.
    setEntry(id, { answer, status, done }) {
      try {
        localStorage.setItem(KEY_PREFIX + id, JSON.stringify({ answer, status, done }));
        unsavedEntries.delete(id);
        return true;
      } catch {
        unsavedEntries.set(id, { answer, status, done });
        return false;
      }
    },

    deleteEntry(id) {
      unsavedEntries.delete(id);
      if (listStoredIds().includes(id)) localStorage.removeItem(KEY_PREFIX + id);
    },

    getEntries() {
      const ids = [...new Set([...listStoredIds(), ...unsavedEntries.keys()])].sort();
      return ids.map((id) => [id, answerStore.getEntry(id)]).filter(([, entry]) => entry);
    },

    // Called when answers change other than by typing in this page.
    subscribe: (listener) => changeEvents.addEventListener("change", listener),

    clearEntries() {
      for (const id of listStoredIds()) localStorage.removeItem(KEY_PREFIX + id);
      unsavedEntries.clear();
      notifySubscribers();
    },

    exportFile() {
      const file = { format: FORMAT, version: VERSION, answers: Object.fromEntries(answerStore.getEntries()) };
      const href = URL.createObjectURL(new Blob([JSON.stringify(file, null, 1)], { type: "application/json" }));
      hatmatrix.createElement("a", { href, download: `${FORMAT}.json` }).click();
    },

    // Returns a file's entries. The whole file is validated first, so an invalid one changes nothing.
    async readFile(file) {
      if (file.size > MAX_FILE_BYTES) throw new Error(`That file is over ${MAX_FILE_BYTES / 1e6} MB, so it is not a file of answers.`);
      const parsed = await new Response(file).json().catch(() => null);
      if (parsed?.format !== FORMAT) throw new Error(`That is not a whole file of exported answers. Look for ${FORMAT}.json.`);
      if (parsed.version > VERSION) throw new Error("That file comes from a newer version of this site.");
      if (parsed.version !== VERSION || !isObject(parsed.answers) || !Object.values(parsed.answers).every(isEntry)) {
        throw new Error("That file of answers is damaged.");
      }
      return Object.entries(parsed.answers);
    },

    // A scratchpad draft is blank if its text fields are, whatever its model.
    isBlank([id, { answer }]) {
      if (id.split("/")[0] !== "scratchpad") return !answer.trim();
      const fields = new URLSearchParams(answer);
      return !["text", "givens", "known"].some((name) => fields.get(name)?.trim());
    },

    hasConflict([id, entry]) {
      const stored = answerStore.getEntry(id);
      if (!stored || stored.answer === entry.answer) return false;
      return !answerStore.isBlank([id, stored]) && !answerStore.isBlank([id, entry]);
    },

    // Returns whether all were stored. A blank answer never replaces a stored one.
    mergeEntries(entries) {
      const results = entries.map(([id, entry]) => {
        const stored = answerStore.getEntry(id);
        const isRedundant = answerStore.isBlank([id, entry]) || (entry.answer === stored?.answer && !entry.status);
        const merged = stored && isRedundant ? stored : entry;
        return answerStore.setEntry(id, { ...merged, done: entry.done || Boolean(stored?.done) });
      });
      notifySubscribers();
      return results.every(Boolean);
    },
  });
}
