// Reads [[tex, display], ...] as JSON, and writes [{html} or {error}, ...].
const katex = require("katex");

const formulas = JSON.parse(require("fs").readFileSync(0, "utf8"));
const results = formulas.map(([tex, displayMode]) => {
  try {
    return { html: katex.renderToString(tex, { displayMode, strict: "ignore" }) };
  } catch (error) {
    return { error: error.message };
  }
});
process.stdout.write(JSON.stringify(results));
