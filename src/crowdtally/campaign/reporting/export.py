"""All of a screening's files for a paper, written together."""

from pathlib import Path
from typing import get_args

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.reporting.flow import flow_of
from crowdtally.campaign.reporting.methods import methods_paragraph
from crowdtally.campaign.reporting.records import RecordFormat, Selection, write_selection
from crowdtally.campaign.reporting.snapshot import screens_citations, snapshot_of
from crowdtally.store.flow import has_records


def export_screening(campaign: Campaign, folder: Path) -> None:
    """Write the records, the flow diagram and the methods, if this is a screening of searches."""
    with campaign.database.read() as db:
        has_searches = has_records(db)
    if not (has_searches and screens_citations(campaign)):
        return
    from crowdtally.citations.prisma.png import draw_png  # Matplotlib is slow to import.
    from crowdtally.citations.prisma.svg import draw_svg

    with snapshot_of(campaign) as snapshot:
        flow = flow_of(snapshot)
        methods = methods_paragraph(snapshot, flow)
        # Each is written even if it is empty, so that no earlier export's file is left to mislead.
        for selection in get_args(Selection):
            for to in get_args(RecordFormat):
                write_selection(snapshot, selection, folder / f"{selection}.{to}", to)
    (folder / "methods.txt").write_text(f"{methods}\n", encoding="utf-8")
    (folder / "prisma.svg").write_text(draw_svg(flow), encoding="utf-8")
    (folder / "prisma.png").write_bytes(draw_png(flow))
