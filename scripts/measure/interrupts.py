"""Counts how often kill and connect fail with EINTR, under handlers without SA_RESTART. docs/figures.md has the results."""
import ctypes, errno, os, signal, socket, struct

libc = ctypes.CDLL(None, use_errno=True)  # Python's own calls would hide the error
server = socket.create_server(("127.0.0.1", 0))
address = struct.pack("H", socket.AF_INET) + struct.pack("!H4s8x", server.getsockname()[1], socket.inet_aton("127.0.0.1"))
server.setblocking(False)


def interrupted(result):
    return result != 0 and ctypes.get_errno() == errno.EINTR


def kill():
    return interrupted(libc.kill(os.getpid(), 0))


def connect():
    with socket.socket(type=socket.SOCK_STREAM | socket.SOCK_NONBLOCK) as client:
        failed = interrupted(libc.connect(client.fileno(), address, len(address)))
        try:
            server.accept()[0].close()
        except BlockingIOError:
            pass
    return failed


def as_a_child_ends(call):
    child = os.posix_spawn("/bin/sleep", ["sleep", "60"], {})
    while interrupted(libc.kill(child, signal.SIGKILL)):
        pass
    failed = call()
    os.waitpid(child, 0)
    return failed


ROUNDS = 5000
for number in signal.SIGCHLD, signal.SIGALRM:
    signal.signal(number, lambda *_: None)
for call in kill, connect:
    children = sum(as_a_child_ends(call) for _ in range(ROUNDS))
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    timer = sum(call() for _ in range(ROUNDS))
    signal.setitimer(signal.ITIMER_REAL, 0)
    print(f"{call.__name__}, of {ROUNDS}: {children} as a child ends, {timer} under a 1 ms timer")
