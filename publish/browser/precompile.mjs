// Runs a script in Pyodide, with a directory mounted at /build. Bytecode is specific to the Python version.
import { readFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const [script, directory] = process.argv.slice(2);
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/build", directory);
pyodide.runPython(readFileSync(script, "utf8"), { filename: "precompile.py" });
