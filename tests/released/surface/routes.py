"""Every HTTP route, with its methods. The names of a path's parameters are not public."""

import re
import warnings

from tests.released.internals import create_app


def observe(scratch):
    app = create_app(scratch)
    while not hasattr(app, "openapi"):  # Unwrap the middleware.
        app = app.app
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Duplicate Operation ID")
        paths = app.openapi()["paths"]
    return {re.sub(r"\{\w+\}", "{}", path): sorted(map(str.upper, paths[path])) for path in paths}
