"""offset and access: OFFSETS in pfw-query(1)."""

from dataclasses import dataclass, field

from reference.events import Event, split, whole_argument
from reference.nesting import end_of

O_ACCMODE, O_CREAT, O_APPEND = 3, 0x40, 0x400
LOSING_COMMANDS = (0, 4, 1030)  # F_DUPFD, F_SETFL and F_DUPFD_CLOEXEC
OPENS = ("open", "openat", "creat", "opendir", "fopen")
CLOSES = ("close", "closedir", "fclose")
POSITIONAL = ("pread", "pwrite", "preadv", "pwritev")
SEEKS = ("lseek", "ftell", "ftello", "fseek", "fseeko", "rewind", "fsetpos", "ungetc")
LOSSES = ("dup", "dup2", "dup3", "freopen")
FORKS = ("fork", "vfork")
FOLLOWED = {*OPENS, *CLOSES, *SEEKS, *LOSSES, *FORKS, "fdopen", "fileno"}


@dataclass(eq=False)
class OpenFile:
    layer: str
    file: str
    fd: int | None
    position: int | None = 0
    last_end: int | None = 0
    opens: int = 1
    appends: bool = False
    shared: bool = False
    lost: bool = False
    only_open_flags: int | None = None
    users: list[Event] = field(default_factory=list)

    def known_position(self) -> int | None:
        return self.position if self.opens == 1 and not self.lost else None

    def forget(self) -> None:
        self.position = self.last_end = None

    def share(self) -> None:
        self.shared, self.position = True, None


def argument_offset(call: Event) -> int | None:
    offset = whole_argument(call, "offset") if call["stem"] in POSITIONAL else None
    return offset if offset is not None and offset >= 0 else None


def is_transfer(call: Event) -> bool:
    return call["op"] in ("read", "write")


def transfer(file: OpenFile, call: Event) -> None:
    result, size = whole_argument(call, "ret"), call["size"]
    offset = argument_offset(call) if call["stem"] in POSITIONAL else file.known_position()
    call["offset"] = offset = None if file.appends and call["op"] == "write" else offset
    if call["cat"] == "POSIX" and (result or 0) < 0:
        return
    if offset is None or size is None:
        file.last_end = None
    else:
        if file.last_end is not None:
            away = "forward" if offset > file.last_end else "backward"
            call["access"] = "sequential" if offset == file.last_end else away
        file.last_end = offset + size
    is_short = (result or 0) < (whole_argument(call, "count") or 0)
    if call["stem"] in ("fread", "fwrite") and (whole_argument(call, "size") or 1) > 1 and is_short:
        file.last_end = None
    if call["stem"] not in POSITIONAL:
        file.position = None if file.shared else file.last_end


def sought(file: OpenFile, call: Event) -> int | None:
    """The position after a seek."""
    result, offset = whole_argument(call, "ret"), whole_argument(call, "offset")
    if call["stem"] == "rewind":
        return 0
    if call["stem"] in ("fsetpos", "ungetc") or result is None:
        return None
    if call["stem"] not in ("fseek", "fseeko"):
        return file.position if result < 0 else result
    if result:
        return file.position
    base = {0: 0, 1: file.known_position(), None: None}.get(whole_argument(call, "whence"))
    return None if base is None or offset is None or base + offset < 0 else base + offset


def note_overlap(file: OpenFile, call: Event) -> None:
    file.users = [user for user in file.users if end_of(user) >= call["ts"]]
    rivals = [user for user in file.users if user["tid"] != call["tid"]]
    file.users.append(call)
    if rivals:
        file.forget()
        for user in (call, *rivals):
            user.update(offset=None, access=None)


class Process:
    def __init__(self) -> None:
        self.files: list[OpenFile] = []

    def matching(self, layer: str, name: str) -> list[OpenFile]:
        return [file for file in self.files if (file.layer, file.file) == (layer, name)]

    def find(self, layer: str, name: str, fd: int | None) -> OpenFile | None:
        """Without a descriptor, all that have the name become one."""
        files = [file for file in self.matching(layer, name) if fd in (None, file.fd)]
        for other in files[1:]:
            self.files.remove(other)
            files[0].opens += other.opens
            files[0].appends |= other.appends
            files[0].shared |= other.shared
            files[0].lost |= other.lost
            files[0].users += other.users
            files[0].fd = None
            files[0].forget()
        return files[0] if files else None

    def inherit(self, layer: str, name: str, fd: int | None) -> OpenFile:
        self.files.append(OpenFile(layer, name, fd, position=None, shared=True))
        for stream in self.matching("STDIO", name) if layer == "POSIX" else []:
            stream.share()
        return self.files[-1]

    def add(self, new: OpenFile) -> None:
        old = self.find(new.layer, new.file, new.fd)
        before, now = old.only_open_flags if old else None, new.only_open_flags or 0
        is_retry = before is not None and now & ~before & O_CREAT and not (now ^ before) & O_ACCMODE
        if old and new.fd is None and not (is_retry and old.opens == 1):
            old.opens += 1
            old.appends |= new.appends
            old.forget()
            old.only_open_flags = None
        else:
            self.files = [file for file in self.files if file is not old] + [new]

    def open(self, call: Event) -> None:
        fd = whole_argument(call, "ret") if call["cat"] == "POSIX" else None
        flags = whole_argument(call, "flags")
        new = OpenFile(call["cat"], call["file"], fd, only_open_flags=flags)
        new.appends = bool((flags or 0) & O_APPEND)
        if call["stem"] == "fdopen":
            self.hand_over(call, new)
        if str(call["args"].get("mode")).startswith("a"):
            new.appends, new.position = True, None
        if new.fd is None or new.fd >= 0:
            self.add(new)

    def hand_over(self, call: Event, stream: OpenFile) -> None:
        stream.layer, stream.fd, fd = "STDIO", None, whole_argument(call, "fd")
        found = [file for file in self.matching("POSIX", call["file"]) if file.fd == fd]
        if not found:
            return stream.share()
        stream.position, stream.appends = found[0].known_position(), found[0].appends
        stream.shared, stream.lost = found[0].shared, found[0].lost
        self.close(found[0])

    def close(self, file: OpenFile) -> None:
        file.opens -= 1
        file.only_open_flags = None
        if not file.opens:
            self.files.remove(file)

    def use(self, call: Event) -> None:
        stem, layer = call["stem"], call["cat"]
        key = layer, call["file"], whole_argument(call, "fd") if layer == "POSIX" else None
        file = self.find(*key)
        if stem in CLOSES:
            return self.close(file) if file else None
        file = file or self.inherit(*key)
        file.only_open_flags = None
        if is_transfer(call):
            transfer(file, call)
        elif stem in SEEKS:
            file.position = sought(file, call)
        elif stem == "fileno":
            file.share()
        else:
            file.lost = True
        if stem in SEEKS or is_transfer(call) and stem not in POSITIONAL:
            note_overlap(file, call)
        if file.opens > 1:
            file.forget()

    def follow(self, call: Event) -> None:
        stem = call["stem"]
        loses = stem == "fcntl" and whole_argument(call, "cmd") in LOSING_COMMANDS
        if (call["cat"], call["name"]) == ("dftracer", "start"):
            self.files = []
        for file in self.files:
            if stem in FORKS:
                file.share()
            if call["op"] == "copy" and file.layer == "POSIX":
                file.forget()
        if call["file"] is None or stem in FORKS:
            return
        if stem in (*OPENS, "fdopen"):
            self.open(call)
        elif is_transfer(call) or stem in FOLLOWED or loses:
            self.use(call)


def follow_offsets(events: list[Event]) -> None:
    for own in split(events, lambda event: (event["run_dir"], event["process"])).values():
        process, is_following = Process(), True
        for call in sorted(own, key=lambda event: event["ts"]):
            if call["kind"] == "aggregated":
                matters = is_transfer(call) or call["op"] == "copy" or call["stem"] in FOLLOWED
                is_following &= not matters
                continue
            call["offset"] = argument_offset(call)
            if is_following:
                process.follow(call)
