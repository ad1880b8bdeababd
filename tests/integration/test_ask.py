"""`ask` by words alone, and what `search` offers when it finds nothing."""

import io
from email.message import EmailMessage

import pytest

from docbarge.api import Destination, IndexLayout, UsageError, ask, index_records, ingest, search
from tests.making import record_line, write_pdf
from tests.running import run, run_json

pytestmark = pytest.mark.conformance(in_ci=["opensearch-2.19"])

QUESTION = "How do I put a crane on hold?"
ANSWER = "To put a crane on hold, turn its red key. Holding it stops all lifts."


def load(index, **texts):
    index_records(io.BytesIO(b"".join(record_line(f"/{name}", text) for name, text in texts.items())), index)


def paths(server, question, index, **options):
    return [passage.path for passage in ask(server, question, index=index, **options).passages]


def test_the_answer_comes_before_contents_and_headers_and_only_once(server, archive, index):
    contents = "\n".join(
        f"How do I put a {one} on hold? . . . . . . {n}" for n, one in enumerate(["tug", "crane"] * 2)
    )
    bodies = [
        f"{one} need a permit,\nwhich {one.lower()} get\nfrom {one[0]}."
        for one in ("Tugs", "Pilots", "Divers")
    ]
    pages = [contents, *(f"Putting cranes on hold {n}\n{body}" for n, body in enumerate([*bodies, ANSWER]))]
    for number in range(60):
        write_pdf(archive / f"copy-{number}.pdf", *pages)
    write_pdf(archive / "saved again.pdf", *pages, title="Another")
    (archive / "other.txt").write_text("The crane is yellow.")
    ingest(archive, index)

    passages = run_json("ask", *QUESTION.split(), "--index", index, "--size", "20")["passages"]
    assert (passages[0]["text"], passages[0]["page"]) == (ANSWER, 5)
    assert passages[0]["citation"] == f"{passages[0]['path']}, page 5"
    assert sorted(one["page"] for one in passages if one["page"]) == [1, 2, 5]
    assert [one["score"] for one in passages] == sorted((one["score"] for one in passages), reverse=True)
    assert (
        "To **put** a **crane** on **hold**" in run("ask", QUESTION, "--index", index, "--size", "1").stdout
    )


def test_a_mail_comes_before_the_replies_that_quote_it(server, archive, index):
    bodies = {"first": ANSWER}
    bodies |= {
        f"reply-{n}": f"Thanks {n}.\n\nIda wrote:\n> {ANSWER[:23]}\n> {ANSWER[23:]}" for n in range(20)
    }
    bodies["outlook"] = f"Fine.\n\nFrom: Ida\nSent: Monday\n\n{ANSWER}"
    for name, body in bodies.items():
        message = EmailMessage()
        message["From"], message["Subject"] = "ida@harbour.example", "Yard"
        message.set_content(body)
        (archive / f"{name}.eml").write_bytes(bytes(message))
    (archive / "other.txt").write_text("The crane is yellow.")
    ingest(archive, index)
    assert paths(server, QUESTION, index) == [f"{archive}/first.eml", f"{archive}/other.txt"]


def test_quotes_of_the_question_hide_neither_a_file_nor_a_reply_that_answers_it(server, archive, index):
    asked = "Does anyone know the alarm code for the warehouse door?"
    bodies = {f"{n}": f"Not me, says {n}.\n> {asked}" for n in range(60)}
    bodies |= {"inline": f"Hello.\n> {asked}\nTry 1234.", "forward": f"See.\n> It is 815.\n> > {asked}"}
    for name, body in bodies.items():
        (archive / f"{name}.eml").write_text(f"From: ida@harbour.example\nSubject: Re: alarm code\n\n{body}")
    (archive / "answer.txt").write_text("The warehouse alarm code is 4711.")
    ingest(archive, index)
    found = " ".join(one.text for one in ask(server, asked, index=index, size=4).passages)
    assert [code in found for code in ("4711", "1234", "815")] == [True] * 3


def test_it_finds_the_spellings_that_search_finds(server, index):
    cases = {
        "Mueller": "Müller",
        "Köln": "Koeln",
        "C++": "C++",
        "40": "40kg",
        "2019": "INV2019",
        "1250": "1,250.00",
    }
    lines = b"".join(record_line(f"/{typed}", f"See {text} here") for typed, text in cases.items())
    index_records(io.BytesIO(lines), Destination(index, IndexLayout("german")))
    assert {typed: paths(server, typed, index) for typed in cases} == {one: [f"/{one}"] for one in cases}


def test_drafts_that_differ_in_one_figure_are_both_shown(server, index):
    load(
        index,
        **{
            f"{days}": f"The tenant may end this lease in writing. The notice is {days} days."
            for days in (1.5, 15)
        },
    )
    assert sorted(paths(server, "How long is the notice?", index)) == ["/1.5", "/15"]


def test_it_answers_in_every_script(server, index):
    cases = {
        "de": ("Die Kündigungsfristen betragen drei Monate.", "Wie lang ist die Kundigungsfrist?"),
        "ru": ("Паром отправляется из гавани утром.", "Когда отправление парома?"),
        "el": ("Το πλοίο φεύγει το πρωί.", "Πότε φεύγει το πλοίο;"),
        "ar": ("تغادر العبارة الميناء صباحا", "متى تغادر العبارة؟"),
        "he": ("המעבורת יוצאת בבוקר", "מתי יוצאת המעבורת?"),
        "hi": ("नौका सुबह बंदरगाह से निकलती है।", "नौका कब निकलती है?"),
        "zh": ("渡轮每天早上从港口出发。", "渡轮什么时候出发？"),
        "ja": ("フェリーは毎朝港を出ます。", "フェリーはいつ出ますか"),
        "ko": ("여객선은 아침에 항구를 떠납니다.", "여객선이 언제 떠나나요?"),
        "th": ("เรือข้ามฟากออกจากท่าตอนเช้า", "เรือข้ามฟากออกกี่โมง"),
    }
    load(index, **{name: text for name, (text, _) in cases.items()})
    assert {name: paths(server, question, index)[:1] for name, (_, question) in cases.items()} == {
        name: [f"/{name}"] for name in cases
    }


def test_where_is_about_whole_files_and_a_late_page_of_a_long_text_is_found(server, index):
    filler = "Nothing of note happened on this day at all. " * 100
    text = "Logbook. " + filler * 500 + ANSWER
    starts = [0, *range(9 + len(filler), len(text), len(filler))]
    index_records(io.BytesIO(record_line("/log", text, page_starts=starts)), index)
    load(other := f"{index}-b", short="A crane can be put on hold.")
    both = [index, other]
    (found,) = ask(server, QUESTION, index=both, where="logbook").passages
    assert (found.text, found.page, found.start, found.index) == (ANSWER, 501, starts[-1], index)
    assert paths(server, QUESTION, both, where="-logbook") == ["/short"]
    assert sorted(paths(server, QUESTION, both)) == ["/log", "/short"]
    assert paths(server, QUESTION, both, filters={"status": "failed"}) == []


def test_another_programs_index_can_be_asked(server, index):
    server.request(
        "PUT", f"/{index}/_doc/a?refresh=true", {"path": "/a", "title": "A", "text": [ANSWER, "More."]}
    )
    assert paths(server, QUESTION, index) == ["/a"]


def test_any_text_is_a_question_but_an_empty_one(server, index):
    load(index, a=ANSWER)
    assert paths(server, 'crane" AND (title:/ \ud800 \0', index) == ["/a"]
    assert paths(server, "?!", index) == paths(server, "zeppelin", index) == []
    assert paths(server, " ".join(["crane", *(f"word{n}x" for n in range(200))]), index) == ["/a"]
    for wrong in ({"question": " "}, {"question": None}, {"question": "crane", "size": 0}):
        with pytest.raises(UsageError):
            ask(server, index=index, **wrong)


def test_a_search_without_hits_offers_queries_that_have_some_under_its_filters(server, index):
    lines = [
        record_line("/a", "aptitude holds a package", type="text/plain"),
        record_line("/b", "the audit of the harbour", type="application/pdf"),
    ]
    index_records(io.BytesIO(b"".join(lines)), index)

    def offered(query, **filters):
        return search(server, query, index=index, filters=filters).suggestions

    assert offered("aptit") == ["aptit*"]
    assert offered("aptit", type="application/pdf") == ["audit"]
    assert offered("aptit type:pdf")[0] == "audit type:pdf"
    assert offered("holds zeppelin package") == offered("holds AND zeppelin package") == ["holds package"]
    assert offered("audit harbor") == ["audit harbour", "audit"]
    assert (offered("(holds zeppelin)"), offered("holds -package")) == (["(holds)"], [])
    assert offered("package harbour") == ["package", "harbour"]
    assert offered("harbor", type="text/plain") == offered("zeppelin") == offered("audit") == []
    assert "docbarge ask" in run("search", "package", "harbour", "--index", index).stderr
