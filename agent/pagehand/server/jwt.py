"""`authenticate` for apps in other languages: they sign a JWT, and `pagehand serve` verifies it."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import jwt
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from fastapi import Depends, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from pagehand.core.errors import SetupError
from pagehand.core.policy import Visitor

SHORTEST_SECRET = 32
CLOCK_SKEW_SECONDS = 10
_PUBLIC = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
_ADVICE: dict[type[Exception], str] = {
    jwt.DecodeError: "The widget's `token` must give the JWT alone, as text.",
    jwt.InvalidSignatureError: "Sign it with the server's --jwt-secret, or for its --jwt-key.",
    jwt.InvalidAudienceError: "Its `aud` must match --jwt-audience.",
    jwt.InvalidIssuerError: "Its `iss` must match --jwt-issuer.",
    jwt.ExpiredSignatureError: "Make the widget's `token` a function that gets a fresh one.",
}

_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def jwt_visitor(
    *, secret: str | None, key: str | None, audience: str | None, issuer: str | None
) -> Callable[[_Bearer], Visitor | None]:
    """A dependency that takes `sub` as the visitor's id. `key` is a PEM file or a JWKS URL."""
    if secret and key:
        raise SetupError("Give --jwt-secret or --jwt-key, not both.")
    if secret and len(secret.encode()) < SHORTEST_SECRET:
        raise SetupError(f"The JWT secret needs {SHORTEST_SECRET} bytes or more. Try: openssl rand -hex 32")
    key_for = _public_key(key) if key else lambda _: secret
    algorithms = _PUBLIC if key else ["HS256", "HS384", "HS512"]

    def visitor(bearer: _Bearer) -> Visitor | None:
        if bearer is None:
            return None
        try:
            claims = jwt.decode(
                bearer.credentials,
                key_for(bearer.credentials),  # type: ignore[arg-type]
                algorithms,
                options={"require": ["exp", "sub"]},
                audience=audience,
                issuer=issuer,
                leeway=CLOCK_SKEW_SECONDS,
            )
        except jwt.PyJWKClientConnectionError as error:
            raise SetupError(f"Cannot fetch the keys named by --jwt-key: {error}") from None
        except (jwt.PyJWTError, TypeError) as error:  # TypeError: an algorithm for another kind of key.
            advice = _ADVICE.get(type(error), "")
            raise HTTPException(401, f"The token was refused: {error}. {advice}".strip()) from None
        return Visitor(claims["sub"], claims)

    return visitor


def _public_key(source: str) -> Callable[[str], object]:
    if source.startswith(("https://", "http://")):
        keys = jwt.PyJWKClient(source, timeout=10)
        return lambda token: keys.get_signing_key_from_jwt(token).key
    try:
        key = load_pem_public_key(Path(source).read_bytes())
    except (OSError, ValueError):
        raise SetupError(f"--jwt-key {source} is neither a PEM public key file nor a JWKS URL.") from None
    return lambda _: key
