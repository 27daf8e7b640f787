"""The organiser's pages on setting a campaign up."""

from fastapi import APIRouter

router = APIRouter(prefix="/organiser/settings")
