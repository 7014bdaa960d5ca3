"""The manual's pages, and the commands in them."""
import re

from harness import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "examples/README.md"]


def commands_in(page):
    """Each line of the page's shell blocks that runs veingate."""
    blocks = re.findall(r"^ *```(\w*)\n(.*?)^ *```", page.read_text(), re.M | re.S)
    lines = "".join(text for kind, text in blocks if kind in ("", "sh")).replace("\\\n", " ").splitlines()
    return [line.strip() for line in lines if re.match(r" *(build/)?veingate ", line)]
