"""The organiser's pages on duplicate records."""

from fastapi import APIRouter

router = APIRouter(prefix="/organiser/duplicates")
