// Writes the committed bundles, or with --check fails if one differs from its source.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build, transform } from "esbuild";

// src/<name>/widget.ts and src/<name>/page.ts each become <name>.js in these folders.
const TARGETS = {
  "widget.ts": "../cfi_widgets/widgets/static",
  "page.ts": "../cfi_widgets/views/static",
};

const bundles = readdirSync("src").flatMap((name) =>
  Object.entries(TARGETS)
    .map(([entry, folder]) => [`src/${name}/${entry}`, `${folder}/${name}.js`])
    .filter(([source]) => existsSync(source)),
);

const cssAsText = {
  name: "css-as-text",
  setup(builder) {
    builder.onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { code } = await transform(readFileSync(path, "utf8"), { loader: "css", minify: true });
      return { contents: code, loader: "text" };
    });
  },
};

const BANNER = "/* Built from js/ by `make bundle`. Includes Preact (MIT, (c) Jason Miller). */";

for (const [source, bundle] of bundles) {
  const { outputFiles } = await build({
    entryPoints: [source],
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    banner: { js: BANNER },
    plugins: [cssAsText],
    write: false,
  });
  const { text } = outputFiles[0];
  if (!process.argv.includes("--check")) {
    writeFileSync(bundle, text);
  } else if (!existsSync(bundle) || readFileSync(bundle, "utf8") !== text) {
    console.error(`${bundle} differs from its source. Run \`make bundle\`.`);
    process.exit(1);
  }
}
