"""What a library links, read without loading it."""

from pathlib import Path


def links_of(path: Path) -> list[str]:
    """Empty for a file that is missing or is not ELF."""
    from elftools.common.exceptions import ELFError
    from elftools.elf.dynamic import DynamicSection
    from elftools.elf.elffile import ELFFile

    try:
        with path.open("rb") as file:
            section = ELFFile(file).get_section_by_name(".dynamic")
            tags = section.iter_tags("DT_NEEDED") if isinstance(section, DynamicSection) else ()
            return [str(vars(tag)["needed"]) for tag in tags]
    except (OSError, ELFError, ValueError):
        return []
