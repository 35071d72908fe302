"""A bare script: parses only the tables that the job needs, checks nothing, and uses our compressor."""

import shutil
import sys
import zipfile

import polars as pl
from edits import TABLES, edit
from zlib_ng import zlib_ng

zipfile.zlib, zipfile.crc32 = zlib_ng, zlib_ng.crc32

with (
    zipfile.ZipFile(sys.argv[1]) as source,
    zipfile.ZipFile(sys.argv[2], "w", zipfile.ZIP_DEFLATED, compresslevel=3) as target,
):
    frames = {name: pl.read_csv(source.read(name), infer_schema=False) for name in TABLES}
    edit(frames)
    for name in source.namelist():
        with target.open(name, "w", force_zip64=True) as member:
            if name in frames:
                frames[name].write_csv(member)
            else:
                shutil.copyfileobj(source.open(name), member, 1 << 20)
