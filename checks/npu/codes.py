"""The error codes of torch_npu and CANN, and the components that return them."""

import re

from msgspec.structs import replace

from profdoctor.extend import Component, code_of, codes_of, components_of, table_of, tr, words_of

say = words_of(__name__)

ERR_MODULES = table_of(__name__, "err-modules")
ERR_KINDS = table_of(__name__, "err-kinds")
(_ACL,) = codes_of(__name__)


def _by_name(component: Component) -> dict[str, str]:
    """The meanings of the component's ACL codes, by their names."""
    numbers = filter(str.isdigit, component.codes)
    codes = filter(None, (code_of(int(number), _ACL) for number in numbers))
    return {code.name: component.codes[str(code.number)] for code in codes}


# A log can have the name of a tracer's code in place of its number.
COMPONENTS = [
    replace(each, codes={**each.codes, **_by_name(each)}) if each.kind == "tracer" else each
    for each in components_of(__name__)
]
MEANINGS = {code: meaning for each in COMPONENTS for code, meaning in each.codes.items()}
_OF_COMPONENTS = {name: text for each in COMPONENTS for name, text in _by_name(each).items()}
ACL = replace(_ACL, meanings={**_ACL.meanings, **_OF_COMPONENTS})


def explain_codes(text: str) -> list[str]:
    """What each code means, in a text that is known to come from CANN or torch_npu."""
    lines = [
        say("err-code", code=module + kind, module=ERR_MODULES[module], kind=ERR_KINDS[kind])
        for module, kind in re.findall(r"ERR(\d\d)(\d{3})", text)
        if module in ERR_MODULES and kind in ERR_KINDS
    ]
    numbers = re.findall(r"(?i)(?:code|result|ret|error)\D{0,12}(\d{6})\b", text)
    lines += [str(code) for number in numbers if (code := code_of(int(number), ACL))]
    log_codes = sorted(re.findall(r"EK\d{4}", text))
    lines += [f"{code}: {tr(MEANINGS[code])}" for code in log_codes if code in MEANINGS]
    return list(dict.fromkeys(lines))
