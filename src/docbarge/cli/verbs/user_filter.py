import click

from docbarge.cli import options
from docbarge.cli.output import show_json


@click.command("user-filter")
@click.argument("user")
@options.common
def command(user: str, as_json: bool) -> None:
    """Print the query that finds the documents whose files USER could open.

    Give it to a role with document-level security, for Kibana and other clients. Print it again when the
    user's groups change. The output is always JSON.

    \b
      docbarge user-filter alice
    """
    from docbarge.search.visibility import user_filter

    show_json(user_filter(user))
