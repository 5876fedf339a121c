// Type-checks `guest.ts`, and writes the JavaScript that is to be componentized into `out/`.
// Arguments: the folder of the `typescript` package, the role, and the name of the author's file.

import fs from "node:fs";
import { createRequire, SourceMap } from "node:module";
import { fail, placeOf, Refusal } from "./findings.mjs";
import { describeTools } from "./tools.mjs";

const [typescript, role, name] = process.argv.slice(2);
const ts = createRequire(import.meta.url)(typescript);

const OPTIONS = {
  strict: true,
  noImplicitAny: false,
  target: ts.ScriptTarget.ES2022,
  lib: ["lib.es2025.d.ts"],
  types: [],
  skipLibCheck: true,
  module: ts.ModuleKind.ES2022,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  moduleDetection: ts.ModuleDetectionKind.Force,
  paths: { "trommel-sdk": [`${process.cwd()}/src/for-${role}.ts`] },
  rootDir: ".",
  outDir: "out",
  sourceMap: true,
};
/** The author's code runs after `runtime.js` has set up the console. */
const IMPORTS = `import "./src/runtime.js";\nimport * as guest from "./guest.js";\n`;

function typeErrors(program, guest) {
  const syntax = program.getSyntacticDiagnostics(guest);
  return (syntax.length > 0 ? syntax : program.getSemanticDiagnostics(guest)).map((error) => ({
    message: ts.flattenDiagnosticMessageText(error.messageText, "\n"),
    code: `TS${error.code}`,
    ...placeOf(error.file, error.start),
  }));
}

/** The functions that the file exports. */
function exportedFunctions(checker, guest) {
  return checker.getExportsOfModule(checker.getSymbolAtLocation(guest)).flatMap((exported) => {
    const symbol =
      exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const [signature] = checker.getTypeOfSymbol(symbol).getCallSignatures();
    if (!signature) return [];
    const node = symbol.valueDeclaration;
    if (signature.getReturnType().getProperty("then")) {
      throw new Refusal(
        `\`${exported.name}\` cannot be \`async\`; every call in the SDK is synchronous`,
        node,
      );
    }
    return [{ name: exported.name, symbol, signature, node }];
  });
}

/** For each line of `guest.js`, the line of `guest.ts` that it starts with. */
function authorLines() {
  const map = new SourceMap(JSON.parse(fs.readFileSync("out/guest.js.map", "utf8")));
  const lines = fs.readFileSync("out/guest.js", "utf8").split("\n");
  return lines.map(
    (text, line) => (map.findEntry(line, Math.max(text.search(/\S/), 0)).originalLine ?? 0) + 1,
  );
}

function exportCode(checker, functions) {
  if (role === "tool") {
    const described = JSON.stringify(describeTools(ts, checker, functions));
    return `import { exportTools } from "./src/tool.js";
      export const tool = exportTools(guest, ${described}, origin);`;
  }
  if (!functions.some(({ name }) => name === "extract")) {
    throw new Refusal(
      "an extractor needs `export function extract(input: Input, out: Output): void`",
    );
  }
  return `import { exportExtractor } from "./src/extractor.js";
    export const author = exportExtractor(guest.extract, origin);`;
}

function compile() {
  const program = ts.createProgram(["guest.ts", "src/bridge.d.ts", `src/for-${role}.ts`], OPTIONS);
  const [guest, checker] = [program.getSourceFile("guest.ts"), program.getTypeChecker()];
  const errors = typeErrors(program, guest);
  if (errors.length > 0) return fail(errors);
  const exported = exportCode(checker, exportedFunctions(checker, guest));
  program.emit();
  const origin = JSON.stringify({ name, lines: authorLines() });
  fs.writeFileSync("out/origin.json", origin);
  fs.writeFileSync("out/start.js", `${IMPORTS}const origin = ${origin};\n${exported}`);
  fs.mkdirSync("out/node_modules/trommel-sdk", { recursive: true });
  fs.writeFileSync(
    "out/node_modules/trommel-sdk/index.js",
    `export * from "../../src/for-${role}.js";`,
  );
}

try {
  compile();
} catch (error) {
  if (!(error instanceof Refusal)) throw error;
  fail([{ message: error.message, ...error.place }]);
}
