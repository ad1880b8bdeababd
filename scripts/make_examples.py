"""Write the PDFs of examples/archive."""

from pathlib import Path

from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate

ARCHIVE = Path(__file__).resolve().parents[1] / "examples" / "archive"

# By file: the title, then each page's text.
DOCUMENTS = {
    "handbooks/python-for-archivists.pdf": (
        "Python for archivists",
        "A short script can rename ten thousand scans while the kettle boils. This handbook uses Python "
        "because it comes with most servers and reads much like a checklist.",
        "Before a script changes anything, let it print what it would do. Keep that list with the "
        "accession record, and compare checksums afterwards.",
    ),
    "handbooks/reading-room.pdf": (
        "Rules of the reading room",
        "Pencils only. Coats and bags go in the lockers, and coffee stays in the café downstairs.",
        "Order up to five boxes at a time. Keep the papers in the order in which you found them, even "
        "where that order seems to make no sense.",
    ),
    "reports/annual_report_2019.pdf": (
        "Annual report of the harbour archive",
        "The archive took in forty metres of shelving this year, most of it from the old customs house.",
        "The budget for conservation was spent on a new roof, after a storm wet the tide tables.",
        "The card catalogue is now a database. A Python script matched each card to its scan, and found "
        "two hundred ledgers that had never been listed.",
    ),
    "reports/cargo_survey_2021.pdf": (
        "Survey of the cargo manifests",
        "Barges brought grain, coal and timber down the canal, and took salt and machine parts back.",
        "One manifest lists a live python, a snake of four metres bound for a zoo. It was taxed as rope.",
    ),
}

if __name__ == "__main__":
    styles = getSampleStyleSheet()
    for name, (title, *pages) in DOCUMENTS.items():
        story = [Paragraph(title, styles["Title"])]
        for page in pages:
            story += [Paragraph(page, styles["BodyText"]), PageBreak()]
        (ARCHIVE / name).parent.mkdir(parents=True, exist_ok=True)
        about = {"title": title, "author": "", "subject": "", "creator": "docbarge examples"}
        SimpleDocTemplate(str(ARCHIVE / name), invariant=True, **about).build(story[:-1])
