"""The resources that student code may use in a built-in sandbox."""

MAX_MEMORY_BYTES = 4 * 2**30  # for each process, and for a container as a whole
MAX_FILE_BYTES = 100 * 2**20
MAX_DISK_BYTES = 256 * 2**20  # for each writable directory
MAX_PROCESSES = 64
MAX_THREADS = 256

RESOURCE_LIMITS = {
    "RLIMIT_AS": MAX_MEMORY_BYTES,
    "RLIMIT_FSIZE": MAX_FILE_BYTES,
    "RLIMIT_NPROC": MAX_THREADS,
    "RLIMIT_CORE": 0,
}
