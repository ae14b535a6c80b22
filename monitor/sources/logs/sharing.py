"""Opens a log so that its writer can still rename or delete it, which on Windows must be asked for."""

import sys
from pathlib import Path
from typing import BinaryIO

if sys.platform == "win32":
    import ctypes
    import msvcrt
    import os

    _READ, _SHARE_ALL, _EXISTING = 0x80000000, 7, 3
    _create = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create.restype = ctypes.c_ssize_t

    def open_shared(path: Path) -> BinaryIO:
        handle = _create(str(path), ctypes.c_uint32(_READ), _SHARE_ALL, None, _EXISTING, 0, None)
        if handle == -1:
            raise ctypes.WinError(ctypes.get_last_error())
        return os.fdopen(msvcrt.open_osfhandle(handle, os.O_RDONLY), "rb", buffering=0)

else:

    def open_shared(path: Path) -> BinaryIO:
        return path.open("rb", buffering=0)
