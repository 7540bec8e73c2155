"""A seccomp filter, for what namespaces and Landlock leave open on Linux."""

import ctypes
import errno
import os
import struct

# Each call's number on x86-64 and on AArch64, where some do not exist.
_Calls = dict[str, tuple[int, int | None]]

# The host pauses, counts and kills a worker by its process group, so nothing may leave the group, wake itself,
# or hold memory where the host does not look.
_EVASIONS: _Calls = {
    "setpgid": (109, 154),
    "setsid": (112, 157),
    "timer_create": (222, 107),
    "mount": (165, 40),
    "fsopen": (430, 430),
    "shmget": (29, 194),
    "io_uring_setup": (425, 425),
    "add_key": (248, 217),
    "keyctl": (250, 219),
}
# Landlock's network rules cover TCP alone, and it does not know System V objects.
_CHANNELS: _Calls = {
    "socket": (41, 198),
    "connect": (42, 203),
    "shmat": (30, 196),
    "shmctl": (31, 195),
    "msgget": (68, 186),
    "semget": (64, 190),
}
# Landlock lets any file's mode, owner and attributes be changed. These report success, so that copying a file works.
_METADATA: _Calls = {
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "chown": (92, None),
    "fchown": (93, 55),
    "lchown": (94, None),
    "fchownat": (260, 54),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "setxattrat": (463, 463),
    "removexattr": (197, 14),
    "lremovexattr": (198, 15),
    "fremovexattr": (199, 16),
    "removexattrat": (466, 466),
}
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000
_X32_CALLS = 0x40000000
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _FILTER_MODE = 22, 38, 2


def restrict(*, under_landlock: bool) -> None:
    machine = os.uname().machine
    if machine not in _MACHINES:
        raise OSError(f"the sandbox supports x86_64 and aarch64, not {machine}")
    column, architecture = _MACHINES[machine]
    rules = [(_EVASIONS, errno.ENOSYS)] + ([(_CHANNELS, errno.EACCES), (_METADATA, 0)] if under_landlock else [])
    refuse = (_RETURN, 0, 0, _FAIL_WITH | errno.ENOSYS)
    program = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, architecture), refuse]
    program += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _X32_CALLS), refuse]
    for calls, code in rules:
        for numbers in calls.values():
            if (number := numbers[column]) is not None:
                program += [(_IF_EQUAL, 0, 1, number), (_RETURN, 0, 0, _FAIL_WITH | code)]
    program.append((_RETURN, 0, 0, _ALLOW))
    instructions = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    header = ctypes.create_string_buffer(struct.pack("HP", len(program), ctypes.addressof(instructions)))
    prctl(_PR_SET_NO_NEW_PRIVS, 1)
    prctl(_PR_SET_SECCOMP, _FILTER_MODE, ctypes.addressof(header))


def drop_capabilities() -> None:
    """Or a worker started by root could raise its own limits."""
    version_3 = struct.pack("Ii", 0x20080522, 0)
    _check(ctypes.CDLL(None, use_errno=True).capset(ctypes.create_string_buffer(version_3), bytes(24)))


def prctl(option: int, first: int, second: int = 0) -> None:
    _check(ctypes.CDLL(None, use_errno=True).prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))))


def _check(status: int) -> None:
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
