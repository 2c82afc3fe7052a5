"""Starting a browser, and reaching a page in it through the Chrome DevTools Protocol."""
