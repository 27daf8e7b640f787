"""Every file in a folder of images is either added or named."""

import pytest
from PIL import Image

from crowdtally.campaign.items import review
from crowdtally.campaign.results import table
from tests.campaign.helpers import QUESTIONS

SHOWN = ["a.png", "b.apng", "c.jpg", "d.jfif", "e.gif", "f.webp", "g.avif", "h.BMP"]


@pytest.fixture
def pictures(tmp_path):
    def save(*names):
        for number, name in enumerate(names):
            (path := tmp_path / "pictures" / name).parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (8, 8), (number * 20, 0, 0)).save(path)
        return tmp_path / "pictures"

    return save


def test_a_browser_shows_every_kind_that_is_added(cli, make, pictures, browser):
    campaign = make([], questions=QUESTIONS)
    run = cli("add", campaign.folder, pictures(*SHOWN))
    assert "8 ordinary items" in run.out and "left out" not in run.err
    with browser.new_page() as page:
        for row in table.list_items(campaign).rows:
            page.goto(review.item_image(campaign, row.id).as_uri())
            assert page.evaluate("document.images[0].naturalWidth") == 8


def test_all_that_is_left_out_is_named(cli, make, pictures, tmp_path):
    scans = [f"scan{number}.tif" for number in range(7)]
    folder = pictures("a.png", *scans, "z.pdf", ".b.png", ".old/c.png", "._a.png")
    (folder / "more").symlink_to(tmp_path)
    run = cli("add", make([], questions=QUESTIONS).folder, folder)
    assert "1 ordinary items" in run.out
    assert f"safely: 8 ({', '.join(scans[:5])} and 2 more; z.pdf)." in run.err
    assert "Hidden files and folders left out: 2 (.b.png; .old)." in run.err
    assert "links or unreadable: 1 (more)." in run.err


def test_a_campaign_of_texts_names_the_images_beside_them(cli, make, pictures):
    folder = pictures("a.bmp", "b.png")
    (folder / "a.txt").write_text("Gout is a disease.")
    assert "Images left out: 2 (a.bmp; b.png)." in cli("add", make([]).folder, folder).err
