/** Compiles the widget: for the server into the Python package, or with --package for npm into dist/. */

import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { basename, join, parse } from "node:path";
import { build, transform } from "esbuild";
import { rollup } from "rollup";
import { minify } from "terser";

const STATIC = "../agent/pagehand/static";
const HASHED = "widget-[hash].js";

/** Style sheets become strings, which the element adopts: a strict CSP allows no <style>. */
const cssAsText = {
  name: "css-as-text",
  setup: (bundler) =>
    bundler.onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { code } = await transform(await readFile(path), { loader: "css", minify: true });
      return { contents: code.trim(), loader: "text" };
    }),
};

const shared = {
  bundle: true,
  format: "esm",
  target: "es2022",
  charset: "utf8",
  splitting: true,
};

async function buildPackage() {
  await rm("dist", { recursive: true, force: true });
  await build({
    ...shared,
    entryPoints: ["src/index.ts", "src/client.ts"],
    outdir: "dist",
    plugins: [cssAsText],
  });
}

/**
 * esbuild moves whatever a lazy chunk shares into a chunk of its own. Rollup folds those back into the entry,
 * which saves two requests in a row and compresses better.
 */
async function compile(entry, entryFileNames, plugins) {
  const { outputFiles } = await build({
    ...shared,
    entryPoints: [entry],
    outdir: ".",
    write: false,
    plugins,
  });
  const sources = new Map(outputFiles.map(({ path, text }) => [`./${basename(path)}`, text]));
  const bundle = await rollup({
    input: `./${parse(entry).name}.js`,
    preserveEntrySignatures: "allow-extension",
    makeAbsoluteExternalsRelative: false,
    plugins: {
      name: "esbuild-to-terser",
      resolveId: (id) => ({ id, external: !sources.has(id) }),
      load: (id) => sources.get(id),
      renderChunk: (code) => minify(code, { module: true, ecma: 2020, compress: { passes: 2 } }),
    },
  });
  const { output } = await bundle.generate({ entryFileNames, chunkFileNames: HASHED, hashCharacters: "hex" });
  return output;
}

async function buildStatic() {
  const chat = await compile("src/ui/mount.tsx", HASHED, [cssAsText]);
  // Built apart, so that the loader shares no chunk with the chat and costs a page one request.
  const linkChat = {
    name: "link-chat",
    setup: (bundler) =>
      bundler.onResolve({ filter: /ui\/mount\.js$/ }, () => ({
        path: `./${chat[0].fileName}`,
        external: true,
      })),
  };
  const loader = await compile("src/widget.ts", "widget.js", [cssAsText, linkChat]);
  await publish([{ fileName: "NOTICES.txt", code: await readFile("NOTICES.txt") }, ...chat, ...loader]);
}

/** A server may be reading the folder: each file appears whole, the loader last, and old ones go afterwards. */
async function publish(files) {
  await mkdir(STATIC, { recursive: true });
  for (const { fileName, code } of files) {
    const path = join(STATIC, fileName);
    await writeFile(`${path}.${process.pid}`, code);
    await rename(`${path}.${process.pid}`, path);
  }
  const current = files.map(({ fileName }) => fileName);
  for (const name of await readdir(STATIC))
    if (name.endsWith(".js") && !current.includes(name)) await rm(join(STATIC, name), { force: true });
}

await (process.argv.includes("--package") ? buildPackage() : buildStatic());
