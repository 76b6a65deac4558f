// Writes the committed bundle, or with --check fails if it differs from its source.
import { readFileSync, writeFileSync } from "node:fs";
import { build, transform } from "esbuild";

const bundle = "../cfi_widgets/widgets/static/widget.js";

const cssAsText = {
  name: "css-as-text",
  setup(builder) {
    builder.onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { code } = await transform(readFileSync(path, "utf8"), { loader: "css", minify: true });
      return { contents: code, loader: "text" };
    });
  },
};

const { outputFiles } = await build({
  entryPoints: ["src/index.tsx"],
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  banner: { js: "/* Built from js/ by `make bundle`. Includes Preact (MIT, (c) Jason Miller). */" },
  plugins: [cssAsText],
  write: false,
});
const { text } = outputFiles[0];

if (!process.argv.includes("--check")) {
  writeFileSync(bundle, text);
} else if (readFileSync(bundle, "utf8") !== text) {
  console.error("The committed bundle differs from its source. Run `make bundle`.");
  process.exit(1);
}
