"""Remakes the fonts in this folder. Needs fontTools.

    python subset.py INTER_FOLDER PHOSPHOR_TTF

INTER_FOLDER holds Inter's OpenType files (Debian: fonts-inter), and PHOSPHOR_TTF is
src/regular/Phosphor.ttf of the npm package @phosphor-icons/web.
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

from fontTools import subset  # type: ignore[import-untyped]
from fontTools.ttLib import TTFont  # type: ignore[import-untyped]

HERE = Path(__file__).parent
# Latin, Greek, Cyrillic, Vietnamese, punctuation, currencies, arrows and the Mac's keys.
TEXT = [*range(0x20, 0x530), *range(0x1E00, 0x1F00), *range(0x2000, 0x2330)]


def use_tabular_digits(font: TTFont) -> None:
    """egui cannot switch on a font feature, so the equal-width digits become the plain ones."""
    gsub = font["GSUB"].table
    feature = next(r.Feature for r in gsub.FeatureList.FeatureRecord if r.FeatureTag == "tnum")
    tabular: dict[str, str] = {}
    for index in feature.LookupListIndex:
        for table in gsub.LookupList.Lookup[index].SubTable:
            tabular |= getattr(table, "ExtSubTable", table).mapping
    for table in font["cmap"].tables:
        for digit in range(ord("0"), ord("9") + 1):
            table.cmap[digit] = tabular.get(table.cmap[digit], table.cmap[digit])


def save(font: TTFont, characters: Iterable[int], name: str) -> None:
    # No ligatures: data must look as it is written.
    cutter = subset.Subsetter(subset.Options(layout_features=["kern", "mark", "mkmk"], hinting=False))
    cutter.populate(unicodes=characters)
    cutter.subset(font)
    font.save(HERE / name)


def main(inter: str, phosphor: str) -> None:
    for name in ["Inter-Medium.otf", "Inter-SemiBold.otf"]:
        font = TTFont(Path(inter) / name)
        use_tabular_digits(font)
        save(font, TEXT, name)
    icons = re.findall(r"\\u\{(\w+)\}", (HERE / "../../src/gui/theme/icon.rs").read_text())
    save(TTFont(phosphor), [int(icon, 16) for icon in icons], "Phosphor.ttf")


if __name__ == "__main__":
    main(*sys.argv[1:])
