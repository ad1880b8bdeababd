import pytest

from docbarge.errors import UsageError
from docbarge.search.request import SearchRequest


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"query": None}, "query must be a string"),
        ({"offset": -1}, "offset must be a whole number from 0 up, not -1"),
        ({"offset": "10"}, "offset must be a whole number"),
        ({"size": 2.5}, "size must be a whole number"),
        ({"sort": "best"}, "sort must be one of relevance, newest, oldest, largest, path, not 'best'"),
        ({"filters": "type"}, "filters must be a dictionary"),
        ({"filters": {"year": 2019}}, "the filter year must be a string"),
        ({"facets": 1}, "facets must be"),
    ],
)
def test_a_bad_value_is_refused_by_name(arguments, message):
    with pytest.raises(UsageError, match=message):
        SearchRequest(**arguments)


def test_one_string_is_one_facet():
    assert SearchRequest(facets="type").named_facets == ["type"]
