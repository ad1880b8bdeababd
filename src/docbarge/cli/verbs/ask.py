import click

from docbarge.amounts import counted
from docbarge.cli import options
from docbarge.cli.marks import with_marks
from docbarge.cli.output import safe, show, show_json
from docbarge.cli.progress import reporter
from docbarge.search.request import DEFAULT_PASSAGES, MAX_PASSAGES


@click.command("ask")
@click.argument("question", nargs=-1, required=True)
@options.valued(
    "--size", "N", DEFAULT_PASSAGES, click.IntRange(1, MAX_PASSAGES), "How many passages to show."
)
@click.option(
    "--where", metavar="QUERY", default="", help="Look only in the documents that match this search."
)
@options.as_user
@options.servers
@options.common
def command(
    question: tuple[str, ...],
    size: int,
    where: str,
    as_user: str | None,
    index: tuple[str, ...],
    url: str | None,
    as_json: bool,
) -> None:
    """Find the passages that best answer QUESTION, in plain words.

    It goes by the words, and by its meaning too if the archive was loaded with `--enrich meaning`.

    \b
      docbarge ask 'How long is the notice period?'
      docbarge ask 'Who approved the payment?' --where 'type:mail date:2019'
    """
    from docbarge.pipeline.connect import connect_for_reading
    from docbarge.search.ask.run import ask

    server = connect_for_reading(url, reporter())
    answer = ask(server, " ".join(question), index=index, size=size, where=where, as_user=as_user)
    show((f"Note: {notice}" for notice in answer.notices), err=True)
    if as_json:
        return show_json(answer)
    for rank, passage in enumerate(answer.passages, 1):
        of_index = f", in {passage.index}" if "," in answer.index else ""
        click.echo(f"{rank:2}. {safe(passage.citation, fg='cyan')}{of_index} (score {passage.score:.2f})")
        click.echo(f"    {with_marks(passage.text, passage.highlights)}\n")
    how = "words and meaning" if answer.by_meaning else "words"
    return show([f"{counted(len(answer.passages), 'passage')} from {answer.index}, by {how}"])
