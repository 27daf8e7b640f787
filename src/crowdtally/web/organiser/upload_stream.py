"""Handing the files of a multipart request to a receiver as they arrive, with none held whole."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.http import parse_options_header
from werkzeug.sansio.multipart import Data, Epilogue, Field, File, MultipartDecoder, NeedData

from crowdtally.campaign.uploads.receiving import MAX_BYTES, MAX_FILES, TOO_LARGE, Receiver
from crowdtally.errors import InputError
from crowdtally.web.guard import allow_body

MAX_REQUEST = MAX_BYTES + MAX_FILES * 500
"""The files, and the headers that come before each."""

_MOST_HELD = 2**22


async def stream_files(request: Request, receiver: Receiver) -> None:
    """Read the body. Only a route that knows its sender may call this."""
    allow_body(request, MAX_REQUEST, TOO_LARGE)
    boundary = parse_options_header(request.headers.get("content-type"))[1].get("boundary", "")
    decoder = MultipartDecoder(boundary.encode(), _MOST_HELD, max_parts=2 * MAX_FILES)
    if not boundary or "x-csrf-token" not in request.headers:
        raise _broken()
    is_whole = False
    async for chunk in request.stream():
        if not is_whole:
            is_whole = await run_in_threadpool(_feed, decoder, chunk or None, receiver)
    if not is_whole:
        raise _broken()


def _feed(decoder: MultipartDecoder, chunk: bytes | None, receiver: Receiver) -> bool:
    """Pass on what a chunk completes, and say whether that was the last file. None is the end."""
    try:
        decoder.receive_data(chunk)
        while not isinstance(event := decoder.next_event(), NeedData | Epilogue):
            match event:
                case File(filename=name):
                    receiver.begin(name)
                case Field():
                    receiver.close()
                case Data(data=data):
                    receiver.write(data)
    except InputError:
        raise
    except (ValueError, RequestEntityTooLarge):
        raise _broken() from None
    return isinstance(event, Epilogue)


def _broken() -> InputError:
    return InputError("The files did not arrive whole.", "Reload the page, and send them again.")
