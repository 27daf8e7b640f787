"""The organiser's pages on a screening's records, flow diagram and methods."""

from fastapi import APIRouter

router = APIRouter(prefix="/organiser/export")
