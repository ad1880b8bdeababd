"""Access control for the search page: the Host and token checks, and the security headers."""

import hmac
import re

from flask import Flask, Response, request

from docbarge.web.views import error_page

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
    "Cache-Control": "no-store",
}


def guard(app: Flask, token: str) -> None:
    def is_token(given: str) -> bool:
        return hmac.compare_digest(given.encode(errors="replace"), token.encode())

    def cookie() -> str:
        return f"docbarge-{request.environ['SERVER_PORT']}"  # a browser shares cookies among ports

    @app.before_request
    def admit() -> Response | None:
        if not _OWN_HOST.fullmatch(request.headers.get("Host", "")):
            return Response(
                "This page answers only to 127.0.0.1 and localhost.\n", 421, mimetype="text/plain"
            )
        given = request.args.get("token", ""), request.cookies.get(cookie(), "")
        if request.endpoint == "static" or any(map(is_token, given)):
            return None
        advice = "Open the address that docbarge serve printed. Its token changes at each start."
        return error_page(403, "This page needs its token", advice)

    @app.after_request
    def restrict(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        if response.status_code != 421 and is_token(request.args.get("token", "")):
            response.set_cookie(cookie(), token, httponly=True, samesite="Strict")
        return response
