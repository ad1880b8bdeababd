"""Which loads an index accepts, given what it has kept out so far."""

import pytest

from docbarge.elastic.indices import IndexedArchive
from docbarge.errors import UsageError
from docbarge.index.archives import IncomingArchive, LiftedRestrictions
from tests.index.test_diff import index_of

LISTED = IndexedArchive(
    "/share/legal", "/records", {"exclude": ["/hr/", "*.bak"], "include": ["*.pdf", "*.txt"]}, options={}
)
SAME = LISTED.patterns


def check(settings, root="/share/legal", lifted=LiftedRestrictions()):
    IncomingArchive(root, "/other-records", settings, root).check(index_of(LISTED), lifted)


@pytest.mark.parametrize(
    "change", [{}, {"exclude": ["*.bak", "/hr/", "drafts/"]}, {"include": ["*.pdf"]}, {"ocr": "never"}]
)
def test_the_same_or_a_narrower_load_is_accepted(change):
    check(SAME | change)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"exclude": ["*.bak"]}, "with --exclude /hr/"),
        ({"exclude": ["/hr/", "*.bak", "!/hr/plan.pdf"]}, "with --exclude /hr/"),
        ({"include": []}, "with --include"),
        ({"include": ["*.pdf", "*.doc"]}, "with --include"),
        ({"hidden": True}, "without --hidden"),
        ({"passwords": "/passwords"}, "without --passwords"),
    ],
)
def test_a_wider_load_is_refused_with_what_it_lacks(change, named):
    with pytest.raises(UsageError, match=f"as loaded {named}"):
        check(SAME | change)


def test_lifting_one_restriction_lifts_no_other():
    lifted = LiftedRestrictions(patterns=["/HR/"])
    check(SAME | {"exclude": ["*.bak"]}, lifted=lifted)
    with pytest.raises(UsageError, match=r"with --exclude '\*\.bak', and"):
        check(SAME | {"exclude": []}, lifted=lifted)


def test_a_parent_must_exclude_the_same_files_by_their_paths_in_it():
    check(SAME | {"exclude": ["/legal/hr/", "*.bak"]}, root="/share")
    with pytest.raises(UsageError, match="--exclude /legal/hr/"):
        check(SAME, root="/share")


def test_a_folder_inside_a_listed_archive_is_refused_and_a_neighbour_is_not():
    with pytest.raises(UsageError, match="lies inside"):
        check(SAME, root="/share/legal/2019")
    check({}, root="/share/legal-aid")
