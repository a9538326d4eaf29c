/* The table follows posix.cpp and stdio.cpp in core/brahma of DFTracer 2.2. */
#include "trace/calls.h"

#include "base/bytes.h"
#include "base/error.h"

/* Names are stems: see stem_of. The most frequent come first. */
static const struct {
    pfw_call_type type;
    const char *names;
} CALLS[] = {
    {{PFW_CALL_READ, PFW_TRANSFER_BYTES, PFW_MEMBER_RET},
     "read,pread,readv,preadv,getline,getdelim"},
    {{PFW_CALL_WRITE, PFW_TRANSFER_BYTES, PFW_MEMBER_RET}, "write,pwrite,writev,pwritev,vfprintf"},
    {{.kind = PFW_CALL_ACCESS},
     "open,close,lseek,openat,creat,fopen,freopen,fclose,tmpfile,fseek,fseeko,fsetpos,rewind,stat,"
     "lstat,fstat,fstatat,statx,xstat,lxstat,fxstat,fxstatat"},
    {{PFW_CALL_READ, PFW_TRANSFER_ITEMS, PFW_MEMBER_RET}, "fread"},
    {{PFW_CALL_WRITE, PFW_TRANSFER_ITEMS, PFW_MEMBER_RET}, "fwrite"},
    {{PFW_CALL_COPY, PFW_TRANSFER_BYTES, PFW_MEMBER_RET}, "sendfile,copy_file_range"},
    {{PFW_CALL_READ, PFW_TRANSFER_BYTES, PFW_MEMBER_RET_LEN}, "fgets"},
    {{PFW_CALL_WRITE, PFW_TRANSFER_BYTES, PFW_MEMBER_STR_LEN}, "fputs"},
    {{PFW_CALL_WRITE, PFW_TRANSFER_BYTES, PFW_MEMBER_S_LEN}, "puts"},
    {{PFW_CALL_READ, PFW_TRANSFER_ONE_BYTE, PFW_MEMBER_RET}, "fgetc,getc,getchar"},
    {{PFW_CALL_WRITE, PFW_TRANSFER_ONE_BYTE, PFW_MEMBER_RET}, "fputc,putc,putchar"},
    /* The records of these do not tell their bytes. */
    {{.kind = PFW_CALL_READ},
     "getw,fscanf,vfscanf,isoc99_fscanf,isoc99_vfscanf,isoc23_fscanf,isoc23_vfscanf"},
    {{.kind = PFW_CALL_WRITE}, "putw,perror"},
    {{.kind = PFW_CALL_SYNC}, "fsync,fdatasync,sync,syncfs,msync,fflush"},
    {{.kind = PFW_CALL_NAMESPACE},
     "opendir,readdir,closedir,rewinddir,mkdir,mkdirat,rmdir,chdir,link,linkat,unlink,unlinkat,"
     "symlink,symlinkat,readlink,readlinkat,realpath,rename,renameat,remove,access,faccessat,"
     "chmod,fchmod,fchmodat,chown,fchown,lchown,fchownat,utime,truncate,ftruncate,posix_fallocate,"
     "posix_fadvise,mknod,xmknod,mkfifo,statfs,statvfs,fstatvfs,fcntl,flock,ftell,ftello,fgetpos,"
     "fdopen"},
};

static bool is_listed(const char *list, pfw_bytes word)
{
    for (const char *end = list; *end; list = end + 1) {
        end = strchrnul(list, ',');
        if (pfw_bytes_equal((pfw_bytes){list, (size_t)(end - list)}, word))
            return true;
    }
    return false;
}

/* The C library has variants of a call for _FORTIFY_SOURCE, for large files and without locks:
 * the stem of __fread_unlocked_chk is fread, and that of __open64_2 is open. */
static pfw_bytes stem_of(pfw_bytes name)
{
    static const char *const endings[] = {"_chk", "_2", "_unlocked", "64"};

    if (pfw_bytes_starts_with(name, "__"))
        name = pfw_bytes_after(name, strlen("__"));
    for (size_t at = 0; at < PFW_COUNT_OF(endings); at++) {
        size_t length = strlen(endings[at]);

        if (name.length > length &&
            pfw_bytes_is(pfw_bytes_after(name, name.length - length), endings[at]))
            name.length -= length;
    }
    return name;
}

bool pfw_call_is_among(pfw_bytes name, const char *list)
{
    return is_listed(list, stem_of(name));
}

pfw_call_type pfw_call_type_of(pfw_bytes cat, pfw_bytes name)
{
    /* A GPU's copy is no call. Those of HIP do not tell their bytes. */
    if (is_listed("CUDA_MEMCPY,CUDA_MEMCPY_P2P,CUDA_MEMSET", cat))
        return (pfw_call_type){PFW_CALL_NONE, PFW_TRANSFER_BYTES, PFW_MEMBER_BYTES};
    if (!pfw_bytes_is(cat, "POSIX") && !pfw_bytes_is(cat, "STDIO"))
        return (pfw_call_type){.kind = is_listed(PFW_LIBRARY_CATEGORIES, cat) ? PFW_CALL_LIBRARY
                                                                              : PFW_CALL_NONE};

    name = stem_of(name);
    for (size_t at = 0; at < PFW_COUNT_OF(CALLS); at++) {
        if (is_listed(CALLS[at].names, name))
            return CALLS[at].type;
    }
    return (pfw_call_type){.kind = PFW_CALL_OTHER};
}

const char *const PFW_OPERATION_NAMES[] = {"read", "write", "copy", "sync", "metadata", NULL};

/* The names are in the order of the kinds, and the two kinds of metadata share the last. */
const char *pfw_call_operation(pfw_call_kind kind)
{
    if (kind < PFW_CALL_READ || kind > PFW_CALL_NAMESPACE)
        return NULL;
    return PFW_OPERATION_NAMES[PFW_MIN(kind, PFW_CALL_ACCESS) - PFW_CALL_READ];
}
