import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FORBIDDEN = {"parsers": r"(?!parsers)", "nscl_nl": r"(?:index|ui)\b", "index": r"ui\b"}


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_imports_point_one_way(folder):
    files = list((ROOT / folder).rglob("*.py"))
    assert files
    assert [f for f in files if re.search(rf"(?:from|import) nscl_nl\.{FORBIDDEN[folder]}", f.read_text())] == []
