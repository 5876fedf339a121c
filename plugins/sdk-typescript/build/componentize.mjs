// Runs the top level of `out/start.js` in QuickJS, and saves the result as `guest.wasm`.
// Arguments: the folder of the `componentize-qjs` package, the world, and the name of the author's file.

import fs from "node:fs";
import { pathToFileURL } from "node:url";
import { fail } from "./findings.mjs";

const [folder, world, name] = process.argv.slice(2);
const { componentize } = await import(pathToFileURL(`${folder}/index.js`));
const jsPath = "out/start.js";
const jsSource = fs.readFileSync(jsPath, "utf8");

try {
  const { component } = await componentize({
    witPath: "wit",
    world,
    jsPath,
    jsSource,
    moduleRoot: "out",
    sync: true,
  });
  fs.writeFileSync("guest.wasm", component);
} catch (error) {
  const thrown = error.message.match(/user JavaScript module: (?:Failed to [^:]*: )*(.*)/);
  if (!thrown) throw error;
  const frame = error.message.match(/\/guest\.js:(\d+)/);
  const origin = JSON.parse(fs.readFileSync("out/origin.json", "utf8"));
  const [file, line] = (frame && origin[frame[1] - 1]) ?? [];
  const message = thrown[1].replace(/^Error: /, "");
  fail([!file || file === name ? { message, line } : { message: `${file}:${line}: ${message}` }]);
}
