"""Loads the Jinja2 templates of the report and the scripts."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined, Template


def load_template(name: str) -> Template:
    """Load resources/templates/`name`.jinja, with autoescaping if `name` ends in .html."""
    environment = Environment(
        autoescape=name.endswith(".html"), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return environment.from_string(files("pcadesk.resources").joinpath("templates", f"{name}.jinja").read_text("utf-8"))
