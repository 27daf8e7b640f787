"""All of the organiser's routes."""

from fastapi import APIRouter

from crowdtally.web.organiser import (
    audit,
    duplicates,
    export,
    items,
    pages,
    results,
    settings,
    sign_in,
    upload,
    workers,
)

router = APIRouter()
for _module in (
    sign_in,
    pages,
    settings,
    items,
    upload,
    duplicates,
    workers,
    results,
    audit,
    export,
):
    router.include_router(_module.router)
