"""The algebra of rules, against a check of every possible user."""

from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from docbarge.model.permissions import MAX_RULES, Permissions, Rule, access_terms

USERS, GROUPS = ["uid:1", "uid:2"], ["gid:1", "gid:2", "gid:3"]
EVERYONE = [
    {user, *groups}
    for user in [*USERS, "uid:9"]
    for size in range(4)
    for groups in combinations(GROUPS, size)
]
ENTRIES = st.lists(st.tuples(st.sampled_from(USERS + GROUPS), st.booleans()), max_size=5)
RULES = st.builds(Rule.of, ENTRIES, st.booleans())


def admitted(rule):
    return [rule.admits(who) for who in EVERYONE]


@given(ENTRIES, st.booleans())
def test_a_rule_answers_as_its_acl_does_also_after_it_is_stored(entries, others):
    def by_acl(who):
        own = [may for name, may in entries if name in who and name in USERS]
        by_group = [may for name, may in entries if name in who and name in GROUPS]
        return own[0] if own else any(by_group) if by_group else others

    assert admitted(Rule.parse(str(Rule.of(entries, others)))) == list(map(by_acl, EVERYONE))


@given(st.lists(RULES, min_size=1, max_size=5))
def test_dropping_implied_rules_changes_no_answer(rules):
    permissions = Permissions()
    for rule in rules:
        permissions = permissions.narrowed(rule)
    stored = Permissions.decode(permissions.encode())
    assert admitted(stored) == [all(rule.admits(who) for rule in rules) for who in EVERYONE]
    assert stored.is_restricted == (admitted(stored) != admitted(rules[0]))


def test_a_known_users_groups_count():
    root, file = Permissions((Rule.parse("uid:1 gid:1"),)), Rule.parse("uid:2 gid:1")
    assert root.narrowed(file).is_restricted
    assert not root.narrowed(file, {"uid:1": ["gid:1"]}.get).is_restricted


def test_too_many_rules_admit_no_one():
    rules = tuple(f"gid:{number}" for number in range(MAX_RULES + 1))
    assert (bool(access_terms(rules[1:])), access_terms(rules)) == (True, [])
