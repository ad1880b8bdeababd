import pytest

from docbarge.query.ranges import ends_of, is_backwards


@pytest.mark.parametrize(
    ("text", "kind", "ends"),
    [
        ("2019", "date", {"gte": "2019||/y", "lte": "2019||/y"}),
        ("<2019.3", "date", {"lt": "2019-03||/M"}),
        ("{2019-01-31 TO *]", "date", {"gt": "2019-01-31||/d"}),
        ("..1,000", "integer", {"lte": "1000"}),
        (">=9999999999", "integer", {"gte": "2147483647"}),
        ("[* TO *]", "long", {}),
    ],
)
def test_a_value_a_comparison_and_a_range(text, kind, ends):
    assert dict(ends_of(text, kind)) == ends


@pytest.mark.parametrize(
    ("text", "size"), [("1.5MB", 1_500_000), ("2 KiB", 2048), ("3g", 3 * 10**9), ("7b", 7)]
)
def test_only_a_size_takes_a_unit(text, size):
    assert ends_of(f">{text}", "long", is_size=True) == (("gt", str(size)),)
    with pytest.raises(ValueError):
        ends_of(f">{text}", "long")


@pytest.mark.parametrize(
    ("text", "kind"),
    [("2019-02-30", "date"), ("19", "date"), ("=>5", "long"), (">*", "long"), ("1,00", "long")],
)
def test_a_value_of_another_kind_is_refused(text, kind):
    with pytest.raises(ValueError):
        ends_of(text, kind)


def test_a_range_is_backwards_only_if_its_periods_do_not_overlap():
    dates = ["2020..2019", "2019-06..2019-05-31", "2019-06..2019", "2019..2019-01", "2019.."]
    assert [text for text in dates if is_backwards(ends_of(text, "date"))] == dates[:2]
    assert not is_backwards(ends_of("9..10", "long"))
