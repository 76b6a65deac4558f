// Writes the committed bundles, or with --check fails if one differs from its source.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build, transform } from "esbuild";

// Each src/<view>/index.ts becomes one bundle, which serves the widget and the exported page.
const bundles = readdirSync("src")
  .map((view) => [`src/${view}/index.ts`, `../cfi_widgets/views/static/${view}.js`])
  .filter(([source]) => existsSync(source));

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
