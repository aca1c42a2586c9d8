"""The pages on GPU kernels work as written, and the manual's links lead somewhere. It needs an installed accy."""

import re
import unittest

from command import ROOT, test_data
from fixtures import npy
from manual import BLOCK, Reader, page_text

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
LENGTH = 1500


def anchors(page):
    titles = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


class Kernels(Reader):
    def follow(self, page):
        """Saves each block that opens with its file's name, and runs the page's commands."""
        for language, text in BLOCK.findall(page_text(page)):
            if name := re.match(r"(?:#|//) (\w+\.\w+)\n", text):
                self.write(name[1], text)
            elif language == "sh":
                self.execute("env", f"TRITON_CACHE_DIR={self.folder}/cache", "sh", "-ec", text)

        self.write("x.npy", npy(range(LENGTH)))
        self.write("b.npy", npy([7] * LENGTH))

    def assert_result(self, factor):
        self.assertEqual(self.floats("y.npy", LENGTH), [factor * i + 7 for i in range(LENGTH)])

    def check_saxpy(self, page, device):
        self.follow(page)
        command = f"accy run app.accy saxpy --device {device} x=x.npy b=b.npy a=2 y=y.npy"
        self.shell(command, f"CUDA_SIM_PTX_PATH={self.folder}")
        self.assert_result(2)

    def test_cuda_cpp(self):
        self.check_saxpy("cuda-kernels.md", "cuda")

    def test_triton(self):
        self.check_saxpy("triton.md", "cuda")

    def test_glsl(self):
        self.check_saxpy("glsl.md", "vulkan")

    def test_cuda_oxide(self):
        self.write("vecadd.ptx", test_data("ptx/rustc/cuda_oxide_vecadd.sm_80.ptx").read_bytes())
        self.follow("cuda-oxide.md")
        self.shell("accy run app.accy vecadd a=x.npy b=b.npy sum=y.npy")
        self.assert_result(1)


class Links(unittest.TestCase):
    def test_every_link_has_a_target(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))

    def test_the_readme_lists_every_page(self):
        listed = set(re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
        self.assertEqual(listed, {page.name for page in PAGES[2:]})
