"""Run a command, and then print its seconds and its peak memory in bytes.

This is a small process of its own because Linux counts a parent's memory towards its child's peak.
"""

import os
import subprocess
import sys
import time

if __name__ == "__main__":
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
    print(f"\n{time.perf_counter() - started} {usage.ru_maxrss * 1024}")
    sys.exit(os.waitstatus_to_exitcode(status))
