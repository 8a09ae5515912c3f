"""Prints the trace of a made-up job whose figures are known: jobs.py NAME."""

import random
import sys
from pathlib import Path

STORED = Path(__file__).parents[2] / "metrics/Inputs/format1.paje"
MARKUP = "</script><img src=x onerror=alert(1)><!--&amp;{{data}}%22é"


class Job:
    def __init__(self, ranks, policy="predictive", threads=1):
        self.end = 0.0
        self.serial = 0
        self.free = {}  # when each executor is
        text = STORED.read_text()
        print(text[: text.index("\n6 0.0")])
        print('6 0 j J 0 "targetDART" 1')
        print(f'16 0 Se j "TD_POLICY" "{policy}"')
        for rank in range(ranks):
            print(f'7 0 r{rank} R j "rank {rank}" {rank} "node"')
            self.device(rank, "cpu", threads)

    def device(self, rank, kind, threads=1):
        name = f"rank {rank} {kind}" + " 0" * (kind != "cpu")
        print(f'8 0 {kind}{rank} D r{rank} "{name}" {kind} {threads} {threads} "-"')

    def task(self, origin, rank, seconds, created=0.0, **details):
        """Runs it as soon as its executor is free, and returns its end."""
        kind, threads = details.get("kind", "cpu"), details.get("threads", 1)
        executor = f"{kind}{rank}e{details.get('executor', 0)}"
        if executor not in self.free:
            print(f'5 0 {executor} E {kind}{rank} "{executor}"')
        start = max(created, self.free.get(executor, 0))
        end = self.free[executor] = start + seconds
        self.end = max(self.end, end)
        self.serial += 1
        if origin != rank:
            print(f"14 {start:.9f} M r{rank} task r{origin} {self.serial}")
            print(f"15 {start:.9f} M r{rank} task r{rank} {self.serial} {self.serial} 1000")
        kernel, stay = details.get("kernel", "solve:42"), details.get("stay", "-")
        fields = f"{origin} {self.serial} {created:.9f} 64 {stay} {threads}"
        print(f'10 {start:.9f} K {executor} "{kernel}" {fields}')
        print(f"11 {end:.9f} K {executor} {threads} {seconds:.9f}")
        return end

    def tasks(self, count, *arguments, **details):
        for _ in range(count):
            self.task(*arguments, **details)

    def stay(self, rank, kernel, count):
        texts = '"they share an output" "sum" "map a part%2C not all" "wave.c:42"'
        print(f'19 {self.end:.9f} St r{rank} "{kernel}" shared-output {count} {texts}')


def moved():
    job = Job(2)
    job.tasks(10, 0, 0, 0.1)
    job.tasks(10, 0, 1, 0.1)
    return job


def shifting():
    """The totals are equal, but each half of the job is on one rank."""
    job = Job(2, "off")
    job.tasks(10, 0, 0, 0.1)
    job.tasks(10, 1, 1, 0.1, created=1.000001)
    return job


def phases(has_barrier=True):
    """Each rank in turn creates two seconds of tasks, and shares them with the other."""
    job = Job(2)
    for origin in 0, 1:
        job.tasks(10, origin, 0, 0.1, created=1.5 * origin)
        job.tasks(10, origin, 1, 0.1, created=1.5 * origin)
    if has_barrier:
        print('5 0 t T r1 "thread"\n12 0 C t MPI_Barrier 0\n13 1.01 C t')
    return job


def unsynchronised():
    return phases(has_barrier=False)


def stuck():
    job = Job(2)
    print('17 0 So j "solve:42" "wave.c:42"')
    job.tasks(10, 0, 0, 0.1, stay="shared-output")
    job.tasks(2, 1, 1, 0.1, stay="shared-output")
    for rank, count in (0, 4), (1, 2), (0, 10):
        job.stay(rank, "solve:42", count)
    return job


def blocking():
    job = Job(2)
    for _ in range(10):
        job.task(0, 0, 0.1, created=job.end + 1e-6)
    return job


def long():
    job = Job(2)
    job.tasks(2, 0, 0, 1)
    job.task(0, 1, 1)
    return job


def short():
    job = Job(2)
    job.tasks(1000, 0, 0, 10e-6)
    return job


def costly():
    job = Job(2)
    job.task(0, 0, 0.1)
    job.task(0, 1, 0.1)
    print("14 0.1 X r0 fetch r1 f\n15 1 X r0 fetch r0 f 0 5000000")
    print("20 1 Pr r0 done 2 1 1 0 0 3 0 0 0 0")
    job.end = 1
    return job


def copying():
    """As moved(), but rank 0's tasks were as long only because its scheduler took half the core."""
    job = moved()
    print("%EventDef PajeNewEvent 99\n% Time date\n% Type string\n% Container string")
    print("% Value string\n% SchedulerNanoseconds string\n%EndEventDef")
    print("99 1 Pr r0 done 500000000")
    return job


def slow():
    job = Job(3)
    job.tasks(12, 0, 0, 0.1)
    job.tasks(12, 0, 1, 0.1)
    job.tasks(4, 0, 2, 0.3)
    return job


def mixed():
    """The accelerator is nine times as fast as a CPU, and idle for the second half."""
    job = Job(1)
    job.device(0, "emulated")
    job.tasks(20, 0, 0, 0.09)
    job.tasks(90, 0, 0, 0.01, kind="emulated")
    return job


def threads():
    """Rank 0 uses three of its four threads. Rank 1 uses two, and then has only those."""
    job = Job(2, threads=4)
    job.task(0, 0, 2, threads=1)
    job.task(0, 0, 2, threads=2, executor=1)
    job.task(1, 1, 1, threads=2)
    print("22 1 Re cpu1 threads 2")
    job.task(1, 1, 1, threads=2)
    return job


def names():
    job = Job(2)
    job.tasks(4, 0, 0, 0.1, kernel=MARKUP, stay="shared-output")
    job.stay(0, MARKUP, 4)
    print(f'8 0 gpu1 D r1 "{MARKUP}" "{MARKUP}" 1 1 "{MARKUP}"')
    job.task(0, 1, 0.1, kind="gpu", kernel=MARKUP)
    return job


def event_type(name, *fields):
    print("%EventDef PajeNewEvent 98\n% Time date\n% Type string\n% Container string")
    print(*(f"% {field} string" for field in ("Value", *fields)), "%EndEventDef", sep="\n")
    print(f"2 {name} R {name}")


def labelled():
    """Rank 1 delivers its part of the trace first."""
    job = Job(2)
    event_type("Label", "Serial")
    job.task(0, 1, 1)
    print('17 0 So j "solve:42" "src/wave.c:42"\n98 0 Label r0 "line 7: --seed 12" 1')
    print(f'98 0 Label r0 "{MARKUP}%0A%FF" 2')
    job.tasks(2, 0, 0, 0.25)
    print("20 1 Pr r0 done 3 2 1 0 0 0 0 1000 0 0")
    return job


def predicted():
    """As moved(), but rank 0 knows that it would have needed 1.5 s for the tasks that it sent."""
    job = moved()
    event_type("Times", "Relief")
    print("98 1 Times r0 final 1.5")
    return job


def mispredicted():
    """Rank 0 has taken the long tasks that it sent for as short as its first."""
    job = Job(2)
    job.tasks(5, 0, 0, 0.02)
    job.tasks(3, 0, 0, 0.3)
    job.tasks(4, 0, 1, 0.25)
    event_type("Times", "Relief")
    print("98 1 Times r0 final 0.08")
    return job


def resumed():
    """Rank 0 creates 2 s of tasks at time 0, and without having waited, 2 s more at 1.5."""
    job = Job(2)
    event_type("Resume")
    for created in 0, 1.5:
        job.tasks(10, 0, 0, 0.1, created=created)
        job.tasks(10, 0, 1, 0.1, created=created)
    print("14 1.001 X r0 result r1 f\n15 1.002 X r0 result r0 f 20 8")
    print("98 1.5 Resume r0 unwaited")
    return job


def waiting():
    job = Job(2, "off")
    for rank in 0, 1:
        job.device(rank, "emulated")
    job.task(0, 0, 3)
    job.task(1, 1, 1.5, kind="emulated")
    print('12 0 Y emulated1e0 "to device" 8\n13 0.5 Y emulated1e0')
    for rank, start in (0, 3), (1, 1.5):
        print(f'5 0 t{rank} T r{rank} "thread"\n12 {start} C t{rank} MPI_Barrier 0\n13 4 C t{rank}')
    job.end = 4
    return job


def crowded():
    """More tasks than a page holds, and a long one among them."""
    job = Job(1)
    job.tasks(105000, 0, 0, 1e-6)
    job.task(0, 0, 0.2, kernel="long:1")
    job.tasks(105000, 0, 0, 1e-6)
    return job


def large():
    """A thousand ranks; in each of four phases, the next hundred hand on some of their surplus."""
    job, generator = Job(1000), random.Random(1)
    for phase in range(4):
        created = job.end + 0.01
        for rank in range(1000):
            is_hot = rank // 100 == 2 * phase + 1
            for number in range(10 if is_hot else 3):
                peer = (rank + 2 ** generator.randrange(7, 10)) % 1000 if number > 5 else rank
                job.task(rank, peer, generator.uniform(0.08, 0.12), created=created)
        print(f"18 {job.end:.9f} Ph r0 td_advance {phase + 1}")
    return job


if __name__ == "__main__":
    print(f"9 {globals()[sys.argv[1]]().end:.9f} J j")
