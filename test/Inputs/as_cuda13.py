"""Copies a program, giving each cubin in it the header that CUDA 13 writes for sm_90."""
import re
import shutil
import struct
import sys

EM_CUDA = 190

source, target = sys.argv[1:]
shutil.copy(source, target)
with open(target, "r+b") as program:
    content = program.read()
    for header in re.finditer(b"\x7fELF", content):
        if struct.unpack_from("<H", content, header.start() + 18) == (EM_CUDA,):
            program.seek(header.start() + 7)
            program.write(bytes([0x41, 8]))  # the ABI and its version
            program.seek(header.start() + 48)
            program.write(struct.pack("<I", 0x6005A04))
