"""What one task of a job does with its report, under --report-dir."""

from pathlib import Path

from ..knowledge.catalogue import Catalogue
from ..language import in_language, tr
from ..model.report import Report
from ..redact import redact
from ..render.data import to_json
from ..render.page import Page
from ..render.text import one_line_summary
from ..workflows.preflight import report_file_name
from .language import language_of_the_user
from .output import Output
from .saving import save
from .terminal import complain


def save_for_compare(report: Report, catalogue: Catalogue, folder: Path, output: Output) -> bool:
    """False if it could not be saved, and was shown instead."""
    text = to_json(redact(report, catalogue, keep_node=True) if output.redact else report)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        assert report.snapshot.task
        save(folder / report_file_name(report.snapshot.task), text)
    except OSError as error:
        problem = tr("cannot write in {folder}: {why}.", folder=folder, why=error.strerror)
        complain(f"{problem} " + tr("The report follows on {stream}.", stream=output.stream_name))
        output.show(text)
        return False
    return True


def print_as_task(report: Report, catalogue: Catalogue, output: Output) -> bool:
    if output.file or output.format == "text":
        with in_language(language_of_the_user() if output.format == "text" else "en"):
            (page := Page()).line(one_line_summary(report))
        output.show(page)
    is_asked_for = output.file or output.format != "text"
    return output.send_report(report, catalogue) if is_asked_for else True
