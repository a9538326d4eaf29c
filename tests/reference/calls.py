"""What the calls of POSIX and STDIO do, and how many bytes they move."""

import re
from functools import cache

OPERATIONS = {
    "read": "read pread readv preadv fread getline getdelim fgets fgetc getc getchar getw fscanf",
    "write": "write pwrite writev pwritev fwrite vfprintf fputs puts fputc putc putchar putw",
    "copy": "sendfile copy_file_range",
    "sync": "fsync fdatasync sync syncfs msync fflush",
    "metadata": "open openat creat close lseek fopen fdopen freopen fclose fseek fseeko ftell "
    "ftello fsetpos rewind stat fstat xstat opendir readdir closedir mkdir unlink fcntl",
}
OPERATION_OF = {stem: op for op, stems in OPERATIONS.items() for stem in stems.split()}
# The argument that counts what a call moved.
COUNTED_BY = {"fgets": "ret_len", "fputs": "str_len", "puts": "s_len"} | dict.fromkeys(
    "read pread readv preadv write pwrite writev pwritev fread fwrite sendfile copy_file_range "
    "getline getdelim vfprintf".split(),
    "ret",
)
MOVES_ONE_BYTE = {"fgetc", "getc", "getchar", "fputc", "putc", "putchar"}


@cache
def stem_of(cat: str | None, name: str) -> str:
    """A call's name without the marks of its variants. Empty in other categories."""
    return re.sub(r"^__|(64)?(_unlocked)?(_chk)?$", "", name) if cat in ("POSIX", "STDIO") else ""
