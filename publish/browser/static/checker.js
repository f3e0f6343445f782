// The checker's client: downloads Python on first use, runs it in a worker, and queues requests.
"use strict";

{
  // A typical answer takes about a second. The margin is for old phones and busy machines.
  const TIMEOUT_SECONDS = 120;
  const baseUrl = new URL(".", document.currentScript.src);
  const bundles = {
    python: { title: "the checker", files: {}, isDownloaded: false },
    numpy: { title: "NumPy", files: {}, isDownloaded: false },
  };
  const queue = [];
  let session = null;
  let isProcessing = false;

  // `message` is shown to the reader. `isPersistent` means that an automatic retry would fail too.
  class CheckerError extends Error {
    constructor(message, isPersistent = false) {
      super(message);
      this.isPersistent = isPersistent;
    }
  }

  const reportProgress = (text, fraction) => checker.onprogress(text, fraction);

  const fetchAsset = async (name, signal) => {
    const response = await fetch(new URL(name, baseUrl), { signal });
    if (!response.ok) throw new Error(`${name}: HTTP ${response.status}`);
    return response;
  };

  const loadKaTeX = () =>
    new Promise((onload, onerror) => {
      if (window.katex) return onload();
      document.head.append(hatmatrix.createElement("script", { src: new URL("katex.min.js", baseUrl), onload, onerror }));
      // Feedback may need a font that the lesson did not, and by then the page may be offline.
      for (const font of document.fonts) {
        if (/KaTeX_(Main|Math|Size|AMS)/.test(font.family)) font.load().catch(() => {});
      }
    });

  async function downloadBundle(directory, signal) {
    const { title, files } = bundles[directory];
    if (location.protocol === "file:") {
      const advice = "Run “python3 -m http.server” in the site’s directory, and open the address that it prints.";
      throw new CheckerError(`A browser cannot load the checker from a disk. ${advice}`, true);
    }
    try {
      reportProgress(`Fetching ${title}…`);
      const sizes = Object.entries(await (await fetchAsset(`${directory}/sizes.json`, signal)).json());
      const totalBytes = sizes.reduce((sum, [, size]) => sum + size, 0);
      let receivedBytes = 0;
      const countBytes = (byteCount) => {
        receivedBytes += byteCount;
        if (signal.aborted) return;
        reportProgress(`Fetching ${title} (${Math.round(totalBytes / 1e6)} MB)…`, receivedBytes / totalBytes);
      };
      const transform = (chunk, controller) => {
        countBytes(chunk.length);
        controller.enqueue(chunk);
      };
      const downloadFile = async ([name, size]) => {
        if (files[name]) return countBytes(size);
        const { body } = await fetchAsset(`${directory}/${name}.gzip`, signal);
        const stream = body.pipeThrough(new TransformStream({ transform })).pipeThrough(new DecompressionStream("gzip"));
        files[name] = await new Response(stream).arrayBuffer();
      };
      await Promise.all([loadKaTeX(), ...sizes.map(downloadFile)]);
      bundles[directory].isDownloaded = true;
    } catch {
      throw new CheckerError("The checker could not be downloaded. Check your connection, and try again.", true);
    }
  }

  // The lifetime of one worker. Terminating it aborts the download and the current request.
  class WorkerSession {
    abortController = new AbortController();
    aborted = new Promise((_, reject) => {
      const { signal } = this.abortController;
      signal.onabort = () => reject(signal.reason);
    });

    loadedBundles = new Set();

    async loadBundle(directory) {
      if (this.loadedBundles.has(directory)) return;
      const { title, files, isDownloaded } = bundles[directory];
      if (!isDownloaded) await Promise.race([this.aborted, downloadBundle(directory, this.abortController.signal)]);
      reportProgress(`Starting ${title}…`);
      this.worker ??= new Worker(URL.createObjectURL(new Blob([files["worker.mjs"]], { type: "text/javascript" })), { type: "module" });
      const error = new CheckerError("The checker could not start. Close other tabs or update your browser, and try again.", true);
      await this.sendMessage(files, error, error);
      this.loadedBundles.add(directory);
      reportProgress("");
    }

    async sendRequest(request) {
      if (request[0].startsWith("function ")) await this.loadBundle("numpy");
      const timeoutError = new CheckerError(`The check was stopped after ${TIMEOUT_SECONDS / 60} minutes, with no verdict. Try smaller steps, or look for an endless loop.`);
      const workerError = new CheckerError("The checker could not finish, so there is no verdict. Try shorter expressions.");
      return this.sendMessage(JSON.stringify(request), timeoutError, workerError).then(JSON.parse);
    }

    sendMessage(message, timeoutError, workerError) {
      const { promise, resolve, reject } = Promise.withResolvers();
      const timer = setTimeout(() => reject(timeoutError), TIMEOUT_SECONDS * 1000);
      const handleError = (detail) => {
        console.warn(detail);
        reject(workerError);
      };
      this.worker.onmessage = ({ data }) => ("error" in data ? handleError(data.error) : resolve(data.response));
      this.worker.onerror = handleError;
      this.worker.postMessage(message);
      return Promise.race([this.aborted, promise]).finally(() => clearTimeout(timer));
    }

    terminate(reason) {
      this.abortController.abort(reason);
      this.worker?.terminate();
    }
  }

  async function processQueue() {
    if (isProcessing) return;
    isProcessing = true;
    while (queue.length) {
      let job;
      try {
        session ??= new WorkerSession();
        await session.loadBundle("python");
        job = queue.shift();
        job?.resolve(job.request && (await session.sendRequest(job.request)));
      } catch (error) {
        session.terminate(error);
        session = null;
        reportProgress("");
        // A failed request affects no other, but a failed start rejects the whole queue.
        for (const failedJob of job ? [job] : queue.splice(0)) failedJob.reject(error);
      }
    }
    isProcessing = false;
  }

  // An `index` of -1 appends.
  const enqueueJob = (job, index) =>
    new Promise((resolve, reject) => {
      queue.splice(index < 0 ? queue.length : index, 0, { ...job, resolve, reject });
      processQueue();
    });

  const checker = (hatmatrix.checker = {
    onprogress() {},

    // Takes priority over those of `requestLatest`.
    request: (request) => enqueueJob({ request }, queue.findIndex((job) => job.key)),

    // Replaces any queued request with the same `key`, which resolves to undefined.
    // Without a `request`, this only starts the checker.
    requestLatest(key, request) {
      const index = queue.findIndex((job) => job.key === key);
      if (index >= 0) queue.splice(index, 1)[0].resolve();
      return enqueueJob({ key, request }, index);
    },

    stop() {
      const error = new CheckerError("Stopped, with no verdict.");
      for (const job of queue.splice(0)) job.reject(error);
      if (isProcessing) session.terminate(error);
    },
  });
}
