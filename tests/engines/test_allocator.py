import os
import platform
import subprocess
import sys

import pytest

from plait.engines.allocator import ENVIRONMENT

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")

# As CTranslate2's thread does in each layer. It prints the megabytes that were kept for the next.
PROGRAM = """
import psutil, threading
from plait.engines.allocator import reuse_memory
{}
before = psutil.Process().memory_info().rss
(thread := threading.Thread(target=lambda size: b"x" * size, args=[100 << 20])).start()
thread.join()
print((psutil.Process().memory_info().rss - before) >> 20)
"""


@pytest.mark.parametrize(
    ("call", "variables", "is_kept"),
    [("", {}, False), ("reuse_memory()", {}, True), ("", ENVIRONMENT, True)],
)
def test_large_block_is_kept(call, variables, is_kept):
    command = [sys.executable, "-c", PROGRAM.format(call)]
    assert (int(subprocess.check_output(command, env=os.environ | variables)) > 90) == is_kept
