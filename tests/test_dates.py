import pytest

from docbarge.model.dates import with_dates

MODIFIED = "2019-03-04T23:00:00Z"


@pytest.mark.parametrize(
    "created",
    [
        *("1601-01-01T00:00:00", "1601-01-01T00:02:05Z", "1600-12-31T19:00:00-05:00", "0001-01-01T00:00:00Z"),
        *("1899-12-30T00:00:00", "1904-01-01T00:00:00Z", "1970-01-01T01:00:00+01:00", "1969-12-31T16:00:00"),
        *("1980-01-01T00:00:00Z", "4501-01-01T00:00:00Z", "9999-12-31T23:59:59"),
    ],
)
def test_a_placeholder_is_no_date(created):
    found = with_dates({"created": created, "modified": MODIFIED, "date": created})
    assert found == {"modified": MODIFIED, "date": MODIFIED, "local_date": "2019-03-04"}


@pytest.mark.parametrize(
    "created", ["2024-02-06T09:30:00+13:00", "1970-01-01T00:00:00", "1588-07-29", "1970-01-03T00:00:00Z"]
)
def test_a_document_keeps_its_own_day(created):
    found = with_dates({"created": created, "modified": MODIFIED})
    assert (found["date"], found["local_date"]) == (created, created[:10])
    assert with_dates(found) == found


def test_a_zip_member_with_no_date_has_none():
    assert with_dates({"modified": "1980-01-01T00:00:00"}) == {}
