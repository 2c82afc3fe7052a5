"""The compiled widget: `widget.js`, and the chunks that it loads, whose names change with their content."""

import gzip
import hashlib
from functools import lru_cache
from pathlib import Path

from fastapi import HTTPException, Request, Response

FOLDER = Path(__file__).parent.parent / "static"
ENTRY = "widget.js"


@lru_cache(64)
def _load(name: str) -> tuple[bytes, bytes, str]:
    try:
        script = (FOLDER / name).read_bytes()
    except (OSError, ValueError):
        hint = " In a checkout, build it: npm ci && npm run build, in widget/." if name == ENTRY else ""
        raise HTTPException(404, f"There is no {name}.{hint}") from None
    return script, gzip.compress(script), f'W/"{hashlib.sha256(script).hexdigest()[:16]}"'


def serve_asset(request: Request, name: str) -> Response:
    asked_as = request.headers.get("sec-fetch-dest"), request.headers.get("sec-fetch-mode")
    if asked_as == ("script", "no-cors"):
        # The tag lacks type="module", and as a classic script the file would not parse.
        loader = "import(document.currentScript.src)"
        return Response(loader, media_type="text/javascript", headers={"Cache-Control": "no-store"})
    script, compressed, tag = _load(name)
    headers = {
        # The entry is checked at each load, since an old one names chunks that a new release no longer has.
        "Cache-Control": "public, no-cache" if name == ENTRY else "public, max-age=31536000, immutable",
        "ETag": tag,
        "Vary": "Accept-Encoding, Sec-Fetch-Mode",
        "Access-Control-Allow-Origin": "*",
        "X-Content-Type-Options": "nosniff",
    }
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        script, headers["Content-Encoding"] = compressed, "gzip"
    return Response(script, media_type="text/javascript", headers=headers)
