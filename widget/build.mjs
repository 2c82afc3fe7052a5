/** Compiles the widget: for the server into the Python package, or with --package for npm into dist/. */

import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { build, transform } from "esbuild";

const STATIC = "../agent/pagehand/static";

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
  plugins: [cssAsText],
};

async function buildPackage() {
  await rm("dist", { recursive: true, force: true });
  await build({ ...shared, entryPoints: ["src/index.ts", "src/client.ts"], outdir: "dist" });
}

async function buildStatic() {
  const options = { ...shared, minify: true, write: false, outdir: STATIC, chunkNames: "widget-[hash]" };
  const chat = await build({
    ...options,
    entryPoints: ["src/ui/mount.tsx"],
    entryNames: "widget-[hash]",
    metafile: true,
  });
  const [entry] = Object.entries(chat.metafile.outputs).find(([, o]) => o.entryPoint === "src/ui/mount.tsx");
  // Built apart, so that the loader shares no chunk with the chat and costs a page one request.
  const linkChat = {
    name: "link-chat",
    setup: (bundler) =>
      bundler.onResolve({ filter: /ui\/mount\.js$/ }, () => ({
        path: `./${basename(entry)}`,
        external: true,
      })),
  };
  const loader = await build({ ...options, entryPoints: ["src/widget.ts"], plugins: [cssAsText, linkChat] });
  await publish([...chat.outputFiles, ...loader.outputFiles]);
}

/** A server may be reading the folder: each file appears whole, the loader last, and old ones go afterwards. */
async function publish(files) {
  await mkdir(STATIC, { recursive: true });
  for (const { path, contents } of files) {
    await writeFile(`${path}.${process.pid}`, contents);
    await rename(`${path}.${process.pid}`, path);
  }
  const current = files.map(({ path }) => basename(path));
  for (const name of await readdir(STATIC))
    if (name.endsWith(".js") && !current.includes(name)) await rm(join(STATIC, name), { force: true });
}

await (process.argv.includes("--package") ? buildPackage() : buildStatic());
