"""Tables of groups that mark models and give prices."""

import polars as pl
import pytest

from crowdtally import CrowdtallyWarning, InputError
from crowdtally.data.groups import model_groups, model_names, worker_prices
from crowdtally.formats.labels import read_groups


@pytest.fixture
def groups(tmp_path):
    def read(text):
        (path := tmp_path / "groups.csv").write_text(text, encoding="utf-8")
        return read_groups(path)

    return read


@pytest.mark.parametrize("name", ["model", "Models", "MODEL"])
def test_a_group_is_models_by_its_name(groups, name):
    table = groups(f"worker,group\nann,crowd\nbot,{name}\n")
    assert table.columns == ["worker", "group"]
    assert (model_names(table), model_groups(table)) == ({"bot": "bot"}, {name})


def test_the_model_column_outranks_a_groups_name(groups):
    table = groups("worker,group,model\nann,model,\nbob,model,NA\ncy,x,no\nbot,cheap,Tiny 1\n")
    assert (model_names(table), model_groups(table)) == ({"bot": "Tiny 1"}, {"cheap"})
    assert model_groups(groups("worker,group,model\nann,model,\n")) == set()


def test_a_model_among_people_is_a_model_but_marks_no_group(groups):
    table = groups("worker,group,model\nann,team,\nbot,team,tiny\n")
    assert (model_names(table), model_groups(table)) == ({"bot": "tiny"}, set())


@pytest.mark.parametrize(
    "text",
    [
        "worker,group,price\nann,,0.25\nbot,model,2e-04\ncy,crowd,\ndee,,\n",
        "Price;Worker;Group\n0,25 €;ann;\n0,0002 €;bot;model\nNA;cy;crowd\n",
        "worker,group,price\nann,,$0.25\nbot,model, $0.0002\ncy,crowd, \n",
    ],
)
def test_prices_are_read_as_people_write_them(groups, text):
    table = groups(text)
    assert table["worker", "group"].rows() == [("ann", ""), ("bot", "model"), ("cy", "crowd")]
    assert worker_prices(table) == {"ann": 0.25, "bot": 0.0002}


@pytest.mark.parametrize("price", ["cheap", "-1", "inf"])
def test_a_bad_price_is_left_out_with_a_warning(groups, price):
    with pytest.warns(CrowdtallyWarning, match=f"line 3.*'{price}'"):
        table = groups(f"worker,group,price\nann,crowd,1\nbob,crowd,{price}\n")
    assert worker_prices(table) == {"ann": 1}


@pytest.mark.parametrize("column", ["model", "price"])
def test_a_worker_has_one_model_and_one_price(groups, column):
    with pytest.raises(InputError, match=f"line 3.*one {column}"):
        groups(f"worker,group,{column}\nbot,g,1\nbot,g,2\n")


def test_a_campaigns_frame_needs_no_reading():
    rows = [("ann", "", None, "0.10"), ("bot", "model", "tiny", "0")]
    frame = pl.DataFrame(rows, ["worker", "group", "model", "price"], orient="row")
    for table in frame, read_groups(frame):
        assert model_groups(table) == {"model"}
        assert worker_prices(table) == {"ann": 0.1, "bot": 0}
