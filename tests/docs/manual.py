"""Reads the manual's code blocks, and follows them in a scratch folder."""

import os
import re
import struct
import textwrap
from pathlib import Path

from command import ROOT
from workspace import Workspace

BUILD = Path(os.environ["ACCY_BUILD"])
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.S | re.M)


def page_text(page):
    return (ROOT / "docs" / page).read_text()


def block(page, holding):
    """The page's one block that holds a text."""
    (text,) = (text for _, text in BLOCK.findall(page_text(page)) if holding in text)
    return textwrap.dedent(text)


class Reader(Workspace):
    def shell(self, commands, *settings):
        """Runs commands beside the simulated CUDA driver, and gives their output."""
        libraries = f"LD_LIBRARY_PATH={BUILD}/tests/cuda/sim:{os.environ.get('LD_LIBRARY_PATH', '')}"
        return self.execute("env", libraries, *settings, "sh", "-ec", commands).stdout

    def copy(self, folder, *names):
        for name in names:
            self.write(name, (ROOT / folder / name).read_bytes())

    def floats(self, name, count):
        return list(struct.unpack(f"<{count}f", self.read(name)[-4 * count :]))
