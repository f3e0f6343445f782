// Runs Python in a worker. A message is a request as JSON, or a bundle of files: first Python's, then NumPy's.

async function startPython(files) {
  const createBlobUrl = (name, type) => URL.createObjectURL(new Blob([files[name]], { type }));
  const { loadPyodide } = await import(createBlobUrl("pyodide.mjs", "text/javascript"));
  const emscripten = await import(createBlobUrl("pyodide.asm.mjs", "text/javascript"));
  // Pyodide gets the files from the page's memory, so that it can restart offline.
  self.fetch = async (url) => {
    const name = String(url).split("/").pop();
    const type = name.endsWith(".wasm") ? "application/wasm" : "application/zip";
    return new Response(files[name], { headers: { "Content-Type": type } });
  };
  const pyodide = await loadPyodide({
    indexURL: `${origin}/`,
    stdLibURL: `${origin}/stdlib.zip`,
    lockFileContents: new TextDecoder().decode(files["pyodide-lock.json"]),
    createPyodideModule: emscripten.default,
  });
  for (const name of ["course.zip", "libraries.zip"]) {
    pyodide.FS.writeFile(`/${name}`, new Uint8Array(files[name]), { canOwn: true });
    pyodide.pyimport("sys").path.append(`/${name}`);
  }
  return pyodide;
}

let pyodide, handleRequest;
onmessage = async ({ data }) => {
  try {
    if (typeof data === "string") return postMessage({ response: handleRequest(data) });
    if (pyodide) {
      pyodide.unpackArchive(data["numpy.zip"], "zip", { extractDir: "/numpy" });
      pyodide.pyimport("sys").path.append("/numpy");
    } else {
      pyodide = await startPython(data);
      handleRequest = pyodide.pyimport("bridge").handle_request;
    }
    postMessage({});
  } catch (error) {
    postMessage({ error: String(error.message ?? error) });
  }
};
