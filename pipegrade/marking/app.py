"""The marking page's routes, and the guard that every request passes."""

import secrets
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, abort, render_template, request
from jinja2 import StrictUndefined
from pydantic import ValidationError

from pipegrade.errors import UserError
from pipegrade.marking.editing import Outdated, PageEntry, Refused, enter
from pipegrade.marking.items import Tabs
from pipegrade.marking.live import LiveGrades, handle
from pipegrade.marking.view import Place, Presence, View, place_of
from pipegrade.marks.cell_text import number_text
from pipegrade.reports.pages import STATUS_LABELS, styles, with_code
from pipegrade.reports.prose import prose
from pipegrade.text import printable

LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(live: LiveGrades, token: str, report_problem: Callable[[], str] = str) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 2**20
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(code=with_code, prose=prose, number=number_text, handle=handle)
    tabs, presence = Tabs(live), Presence()

    def stamp(place: Place) -> str:
        """This changes whenever a window would show something else."""
        elsewhere = sorted(presence.open_elsewhere(place.window, place.tab))
        return f"{live.version}-{hash((*elsewhere, report_problem()))}"

    def shown(place: Place, message: str = "") -> dict[str, Any]:
        view = View(live, tabs, place, presence)
        warnings = [*filter(None, [report_problem()]), *live.grades.warnings]
        html = render_template("view.html", view=view, warnings=warnings, labels=STATUS_LABELS)
        return {
            "html": printable(html),
            "place": view.place.model_dump(),
            "stamp": stamp(view.place),
            "message": message,
            "seen": view.seen,
        }

    app.before_request(lambda: _guard(token))

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.get("/")
    def page() -> str:
        lab = live.grades.roster.lab
        return printable(render_template("page.html", lab=lab, token=token, styles=styles()))

    @app.get("/view")
    def view() -> dict[str, Any]:
        place = Place.model_validate(request.args.to_dict())
        with live.lock:
            live.catch_up()
            if request.args.get("stamp") == stamp(place):
                presence.note(place)
                return {}
            return shown(place)

    @app.post("/entries")
    def entries() -> tuple[dict[str, Any], int]:
        place = Place.model_validate(request.args.to_dict())
        entry = PageEntry.model_validate_json(request.get_data())
        with live.lock:
            try:
                saved = enter(live, place.window, entry)
            except Refused as refusal:
                return shown(place, str(refusal)), 409 if isinstance(refusal, Outdated) else 422
            if entry.action == "undo":
                place = place_of(live, saved.keys[0], place)
            return shown(place, saved.message) | {"conflict": saved.has_conflict}, 200

    @app.errorhandler(UserError)
    @app.errorhandler(OSError)
    def unusable_folder(error: Exception) -> tuple[dict[str, str], int]:
        return {"message": printable(str(error))}, 503

    @app.errorhandler(ValidationError)
    def malformed(_: ValidationError) -> tuple[dict[str, str], int]:
        return {"message": "The request can't be read. Load the page again."}, 400

    return app


def _guard(token: str) -> None:
    """Refuse other users of this computer, and other sites that the TA's browser has open."""
    given = request.headers.get("X-Token") or request.args.get("token", "")
    is_local = urlsplit(f"//{request.host}").hostname in (LOOPBACK, "localhost")
    own_origin = f"http://{request.host}"
    is_own = request.headers.get("Origin", own_origin) == own_origin
    if not (is_local and is_own and secrets.compare_digest(given.encode(), token.encode())):
        abort(403, "Open the whole address that `pipegrade mark` printed.")
