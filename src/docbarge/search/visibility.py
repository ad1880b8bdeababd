"""The filter that leaves only the documents whose files a user could open."""

from typing import Any

from docbarge.model.permissions import CLOSED, HAS_RULES, MAX_RULES, allowed_term, denied_term, is_user
from docbarge.users import User, find_user

_FIELD = "access_terms"


def user_filter(name: str) -> dict[str, Any]:
    """Returns the filter of a user of this machine, as an Elasticsearch query."""
    return filter_for(find_user(name))


def filter_for(user: User) -> dict[str, Any]:
    """The filter depends on the user's groups and not on the index, so it stays right after a chmod."""
    has_rules = {"term": {_FIELD: HAS_RULES}}
    if user.is_root:
        return has_rules
    principals = sorted(user.principals)
    by_name = [denied_term(rule, who) for rule in range(MAX_RULES) for who in filter(is_user, principals)]
    without_allowance = [
        {
            "bool": {
                "filter": {"terms": {_FIELD: [denied_term(rule, who) for who in (CLOSED, *principals)]}},
                "must_not": {"terms": {_FIELD: [allowed_term(rule, who) for who in principals]}},
            }
        }
        for rule in range(MAX_RULES)
    ]
    return {"bool": {"filter": has_rules, "must_not": [{"terms": {_FIELD: by_name}}, *without_allowance]}}
