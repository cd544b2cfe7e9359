"""Recognise passwords and tokens by their form."""

import re

SECRET = "REDACTED"

# Strong words mark a secret anywhere in a name. Weak words also appear in ordinary sentences
# ("dispatch key: ..."), so they count only at the end of a longer name, or before an equals sign.
_STRONG = (
    r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|signature|cookie"
    r"|(?:api|access|private|secret)[_-]?key)(?:[_-][\w-]{1,40})?"
)
_WEAK = r"(?:key|pass|pwd|pw|auth|pat|sig)"
_NAME = rf"(?:{_STRONG}|(?<=\w[_.-]){_WEAK}|(?-i:(?<=[a-z])(?:Key|Pass|Pwd)))"
_QUOTE = r"""\\?["']"""
_VALUE = (
    r"""(?:(?P<open>\\?["'])(?:(?!(?P=open))[^\n]){1,2000}"""  # to the closing quote
    r"""|(?:[^\s"'&,;]|[&,;](?![\w-]{1,64}=|\s|$)){1,2000})"""  # to the next word or option
)
_KEEP_NAME = rf"\g<name>\g<open>{SECRET}"

RULES = [
    (
        r"(?<=://)(?:[^\s/'\"]{1,512}|[^\s/:'\"]{0,128}:[^\s'\"]{1,512})(?=@[^\s@/]*(?:[\s/]|$))",
        SECRET,
    ),
    (r"\b(?:hf_|gh[pousr]_|github_pat_|glpat-|sk-|xox[abprs]-|pypi-|AKIA)[\w-]{16,255}", SECRET),
    (r"\beyJ[\w-]{8,2000}\.[\w-]{8,4000}\.[\w-]{0,2000}", SECRET),
    (r"(?i)\b((?:bearer|authorization: ?(?:basic|token)) )[\w.~+/=-]{8,2000}", rf"\1{SECRET}"),
    (rf"(?i)(?P<name>{_NAME}(?:{_QUOTE})?\]? {{0,8}}(?:=|:(?!:)) {{0,8}}){_VALUE}", _KEEP_NAME),
    (rf"(?i)(?P<name>\b(?:key|pass|auth|sig)=){_VALUE}", _KEEP_NAME),
    (
        rf"(?i)(?P<name>--(?:[\w.-]{{0,40}}{_NAME}|{_WEAK})(?:{_QUOTE},)? {{1,8}})(?!--){_VALUE}",
        _KEEP_NAME,
    ),
    (r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,6}[A-Za-z]{2,24}\b(?![./-]\w)", SECRET),
]


def names_a_secret(key: str) -> bool:
    return bool(re.search(rf"(?i){_NAME}$", key))
