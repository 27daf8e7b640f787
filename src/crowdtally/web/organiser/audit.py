"""The organiser's pages on auditing the result."""

from fastapi import APIRouter

router = APIRouter(prefix="/organiser/audit")
