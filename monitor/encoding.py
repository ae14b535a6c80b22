"""Tells how a user's file was saved."""

import codecs

import chardet

# With more to choose from, a short Western or Chinese text is too often taken for another.
_USUAL = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251", "gb18030")


def encoding_of(data: bytes) -> str:
    found = chardet.detect(data, include_encodings=_USUAL, max_bytes=len(data) + 1)
    return codecs.lookup(found["encoding"] or "utf-8").name
