/** What the server serves as /widget.js. */

import { define } from "./element/element.js";

define(new URL(".", import.meta.url).href);
