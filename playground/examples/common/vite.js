// In development, /pagehand goes to `pagehand serve` on its default port.
const backend = {
  target: "http://127.0.0.1:8000",
  ws: true,
  rewrite: (path) => path.replace("/pagehand", ""),
};

export default { base: "./", server: { proxy: { "/pagehand/": backend } } };
