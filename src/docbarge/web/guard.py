"""Who may use the page: the holder of its token, or the user whom a trusted proxy names."""

import hmac
import re
from dataclasses import dataclass, field

from flask import Flask, Response, g, request

from docbarge.web.addresses import FILE_VIEWS
from docbarge.web.views import API, error_page, is_for_api, page, wants_json

SECRET_HEADER = "X-Docbarge-Secret"
DESCRIPTION = f"{API}/openapi.json"

# Any port is accepted, since an SSH tunnel may change it. Any other host name means DNS rebinding: another
# site has pointed its name at this machine.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class TokenGuard:
    """Every link carries the token. A cookie would go to the other users' pages on other ports too."""

    token: str = field(repr=False)
    api_token: str = field(repr=False, default="")  # a fixed one, which opens only the API

    def admit(self) -> Response | None:
        if not _OWN_HOST.fullmatch(request.headers.get("Host", "")):
            return _refusal(421, "This page answers only to 127.0.0.1 and localhost.")
        if _is_equal(request.args.get("token", ""), self.token):
            g.token, g.key_of = self.token, self.key_of
        elif is_for_api():
            if request.path != DESCRIPTION and not any(map(_is_bearer, (self.token, self.api_token))):
                return _unauthorised(
                    "Send the token that docbarge serve printed, as `Authorization: Bearer`."
                )
        elif request.endpoint in FILE_VIEWS and _is_equal(
            request.args.get("key", ""), self.key_of((request.view_args or {})["document_id"])
        ):
            g.key_of = self.key_of
        elif request.endpoint != "static" and not wants_json():
            advice = "Open the address that docbarge serve printed. Its token changes at each start."
            return page(
                "trouble.html", 403, heading="This page needs its token", detail=advice, needs_token=True
            )
        elif request.endpoint != "static":
            return _unauthorised(f"The JSON API is described at {DESCRIPTION}.")
        return None

    def key_of(self, document_id: str) -> str:
        """Returns what opens one document's file. No script can take a token out of a file's address."""
        return hmac.new(self.token.encode(), document_id.encode(errors="replace"), "sha256").hexdigest()[:32]


@dataclass(frozen=True)
class ProxyGuard:
    user_header: str
    secret: str = field(repr=False)  # empty only on a Unix socket, which no one but the proxy can open
    api_token: str = field(repr=False, default="")

    def admit(self) -> Response | None:
        if is_for_api() and _is_bearer(self.api_token) and self.user_header not in request.headers:
            return None
        if self.secret and not _is_equal(request.headers.get(SECRET_HEADER, ""), self.secret):
            return _refusal(403, "This page answers only to its proxy.")
        # WSGI gives a header's bytes as Latin-1.
        g.user = request.headers.get(self.user_header, "").encode("latin-1").decode(errors="replace")
        if not g.user and request.endpoint != "static":
            return error_page(403, "You are not logged in", "The proxy named no user.")
        return None


Guard = TokenGuard | ProxyGuard


def install(app: Flask, guard: Guard) -> None:
    app.before_request(guard.admit)

    @app.after_request
    def restrict(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response


def _refusal(code: int, why: str) -> Response:
    return error_page(code, "", why) if wants_json() else Response(f"{why}\n", code, mimetype="text/plain")


def _unauthorised(advice: str) -> Response:
    reply = error_page(401, "", advice)
    reply.headers["WWW-Authenticate"] = "Bearer"
    return reply


def _is_bearer(token: str) -> bool:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    return bool(token) and scheme.lower() == "bearer" and _is_equal(given.strip(), token)


def _is_equal(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))
