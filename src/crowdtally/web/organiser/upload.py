"""The organiser's pages on uploading files."""

from fastapi import APIRouter

router = APIRouter(prefix="/organiser/upload")
