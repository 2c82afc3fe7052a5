// The shop's forms are tools by their attributes alone. These stand for its links.

import { checkText } from "./checks.js";
import { exactly, offer } from "./tools.js";

function open(path) {
  // Loading the same address again often loses the result on its way to the caller.
  if (location.pathname !== path) location.assign(path);
  return { opening: path };
}

offer([
  {
    name: "open_product",
    title: "Open product",
    description: "Go to a product's page, where it can be added to the cart.",
    inputSchema: exactly({
      sku: { type: "string", title: "Product", description: "A sku from search_products." },
    }),
    annotations: { readOnlyHint: true },
    execute: ({ sku }) => open(`/shop/products/${encodeURIComponent(checkText(sku, "sku", 40))}`),
  },
  {
    name: "open_cart",
    title: "Open cart",
    description: "Go to the cart, where it can be read and emptied.",
    annotations: { readOnlyHint: true },
    execute: () => open("/shop/cart"),
  },
  {
    name: "read_page",
    title: "Read page",
    description: "Return what this page shows, as JSON-LD: a list of products, one product or the cart.",
    annotations: { readOnlyHint: true },
    execute: () => document.querySelector('[type="application/ld+json"]').textContent,
  },
]);
