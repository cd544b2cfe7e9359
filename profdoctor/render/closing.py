"""The last sentences of an answer: what it does not prove, and what would help most."""

from ..language import later, tr
from ..model.report import Report
from ..model.statement import Statement
from ..model.symptoms import SILENT_SYMPTOMS
from ..text.phrases import count_of
from .facts import CHECK_COMMAND, RUN_COMMAND

RESTART = later(
    "The fault is in the machine, so a fix takes effect only after a restart of the "
    "notebook's kernel. Set variables before you start Jupyter: `%env` comes too late for "
    "libraries."
)
NO_SYMPTOM = later(
    "If something is wrong with your profile, say what you see: what is missing or false, or "
    "where it crashes or hangs."
)


def closing_sentence(report: Report) -> str:
    """For a result that could be mistaken for proof."""
    seen = report.snapshot
    is_clean = all(finding.severity == "note" for finding in report.findings)
    if seen.source == "check" and seen.request.quick and not seen.program:
        return tr("Nothing was profiled. Run without --quick for a verdict.")
    is_in_a_notebook = seen.program and seen.program.is_in_a_notebook
    failed = [each for each in seen.trials if each.purpose == "verdict" and each.failed]
    if is_in_a_notebook and not all(each.timed_out_importing for each in failed):
        return tr(RESTART)
    if seen.source == "log" and is_clean and report.verdict == "unknown":
        return _after_a_text(report)
    if seen.source == "trace" and (runs := [t for t in seen.traces if t.kind == "execution"]):
        operators = count_of(sum(trace.operators for trace in runs), "operator")
        return tr(
            "An execution trace ({operators}) shows what ran, not whether a device is profiled.",
            operators=operators,
        )
    return ""


def _after_a_text(report: Report) -> str:
    said = report.snapshot.statement
    next_step = _what_would_help(said) + _missing_fact(report)
    if report.candidates:
        return tr("If it is none of these, {next_step}", next_step=next_step)
    if said.is_about_the_profiler and said.symptoms:
        return tr("No known cause fits this well. To find it, {next_step}", next_step=next_step)
    if report.snapshot.request.ignore:
        text = tr("No other known profiler fault appears in this text.")
    else:
        text = tr("No known profiler fault appears in this text.")
    text = tr(
        "{text} That does not prove that the profiler works. On that machine, run `{command}`.",
        text=text,
        command=CHECK_COMMAND,
    )
    remedies = [remedy for finding in report.findings for remedy in finding.remedies]
    if not any(RUN_COMMAND in remedy.commands for remedy in remedies):
        text = tr(
            "{text} If that passes, run `{command}` with your own program.",
            text=text,
            command=RUN_COMMAND,
        )
    is_a_question = said.is_about_the_profiler or said.is_short
    return f"{text} {tr(NO_SYMPTOM)}" if is_a_question else text


def _what_would_help(said: Statement) -> str:
    symptom = said.symptoms[0] if said.symptoms else "exception"
    if symptom in ("no-kernels", "no-device"):
        return tr(
            "let a trial decide. On that machine, run `{command}`.",
            command=CHECK_COMMAND,
        )
    if symptom in ("no-file", "no-operators", "ignored-setting", "hang", "slow", "much-memory"):
        return tr("let profdoctor watch your program: `{command}`.", command=RUN_COMMAND)
    if symptom in ("bad-file", "large-trace", *SILENT_SYMPTOMS):
        return tr("the trace itself helps most: `profdoctor explain trace.json`.")
    return tr(
        "the program's complete output helps most, with stderr and the versions: `profdoctor "
        "explain job.log`."
    )


def _missing_fact(report: Report) -> str:
    said = report.snapshot.statement
    if said.symptoms == ["ignored-setting"] and not said.settings:
        return tr(" Or ask again with the name of the setting.")
    if not said.devices:
        return tr(" Or ask again with the name of your device.")
    if not (said.versions.get("torch") or said.installed or report.snapshot.packages):
        return tr(" Or ask again with your version of torch.")
    return ""
