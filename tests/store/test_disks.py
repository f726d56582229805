"""Disks that are full, failing, read-only, unshared or without locks."""

import fcntl
import shutil
from dataclasses import replace

import pytest
from stored import (
    SAVING,
    SMALL,
    WITH_DISK_FAULTS,
    assert_exact,
    names,
    refused,
    save,
    saved,
    saved_steps,
    until,
)

from support.disks import tmpfs

LARGER = replace(SMALL, cells=(48, 40, 36))  # 1.06 MiB a checkpoint
UNRESERVED = {"TEST_NO_FALLOCATE": 1}
UNFORESEEN = UNRESERVED | {"TEST_NO_STATVFS": 1}


@pytest.mark.parametrize(
    "ranks, faults", [(1, {}), (3, {}), (2, UNRESERVED), (1, UNFORESEEN), (3, UNFORESEEN)], ids=str
)
def test_a_full_disk_keeps_the_earlier_checkpoint(halostream, ranks, faults):
    with tmpfs("size=1600k") as disk:
        arguments = (f"checkpoint.directory={disk}", "checkpoint.every=2", "checkpoint.keep=1")
        options = {"ranks": ranks, "env": faults, "prefix": WITH_DISK_FAULTS}
        result = halostream("run", *LARGER, *arguments, **options).expect(1)
        assert "checkpoint_000000004.h5" in result.errors[0], result
        if faults != UNFORESEEN:
            assert len(result.errors) == 1 and "No space left" in result.errors[0]
        assert [name for name in names(disk) if name[0] != "."] == ["checkpoint_000000002.h5"]
        halostream("inspect", saved(2, disk)).expect(0)


def test_a_disk_without_room_for_the_metadata(halostream):
    with tmpfs("size=16k") as disk:
        (disk / "ballast").write_bytes(bytes(16 << 10))
        result = halostream("run", *SMALL, f"output.directory={disk}", ranks=2).expect(1)
        assert "No space left" in result.errors[0]
        assert names(disk) == ["ballast"]


@pytest.mark.parametrize(
    "call, ranks, rank", [("pwrite", 1, 0), ("pwrite", 2, 0), ("fsync", 2, 1), ("rename", 1, 0)]
)
def test_a_failing_call_fails_the_run(halostream, call, ranks, rank):
    save(halostream, 2).expect(0)
    options = {"ranks": ranks, "rank_env": {rank: {"TEST_FAIL": call}}, "prefix": WITH_DISK_FAULTS}
    result = save(halostream, 4, "checkpoint.keep=1", **options).expect(1)
    assert len(result.errors) == 1 and "Input/output error" in result.errors[0], result
    assert names(halostream.directory / "saved") == ["checkpoint_000000002.h5"]


def test_lost_writes_are_noticed_where_space_cannot_be_reserved(halostream):
    if "serial" in halostream("--version").stdout:
        pytest.skip("only MPI-IO is known to lose writes")
    faults = UNRESERVED | {"TEST_LOSE_WRITES": 1}
    result = save(halostream, 2, ranks=2, env=faults, prefix=WITH_DISK_FAULTS).expect(1)
    assert "does not hold what was written" in result.errors[0]
    assert names(halostream.directory / "saved") == []


def test_every_rank_syncs_before_the_rename_and_pruning_comes_last(halostream):
    save(halostream, 1).expect(0)
    log = halostream.directory / "log"
    options = {"ranks": 3, "env": {"TEST_DISK_LOG": log}, "prefix": WITH_DISK_FAULTS}
    save(halostream, 2, "checkpoint.keep=1", **options).expect(0)
    calls = [line.partition(".halostream-partial")[0] for line in log.read_text().splitlines()]
    renamed = calls.index(f"0 rename {saved(2)}")
    assert calls[0] == f"0 fallocate {saved(2)}"
    assert calls[renamed - 1] == f"0 fsync {saved(2)}"
    assert {f"{rank} fsync {saved(2)}" for rank in range(3)} <= set(calls[:renamed])
    assert calls[renamed + 1 : renamed + 3] == ["0 fsync saved", f"0 unlink {saved(1)}"]


@pytest.mark.parametrize("split", ["2x1x1", "1x1x2"])
def test_neither_locks_nor_reserving_are_needed(halostream, split):
    faults = UNRESERVED | {"HDF5_USE_FILE_LOCKING": "TRUE"}
    options = {"ranks": 2, "env": faults, "prefix": WITH_DISK_FAULTS}
    for steps in (4, 10):
        result = save(halostream, steps, f"grid.ranks={split}", **options).expect(0)
    assert_exact(result, 10)
    assert saved_steps(halostream.directory / "saved") == [4, 10]


def test_a_reader_that_locks_a_checkpoint_does_not_stop_the_run(halostream):
    save(halostream, 4).expect(0)
    with open(halostream.directory / saved(4), "rb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert_exact(save(halostream, 10, "checkpoint.keep=1"), 10)
    assert saved_steps(halostream.directory / "saved") == [10]


def test_a_read_only_directory_is_refused(halostream):
    with tmpfs("ro") as disk:
        message = refused(halostream, *until(10**12), SAVING, f"output.directory={disk}")
    assert "output.directory" in message and "Read-only" in message


def test_a_file_in_place_of_the_directory_is_refused(halostream):
    (halostream.directory / "saved").touch()
    assert "Not a directory" in refused(halostream, *until(10**12), SAVING)


def test_a_directory_that_ranks_do_not_share_is_refused(halostream):
    (halostream.directory / "other-node").mkdir()
    apart = ("sh", "-c", '[ "$TEST_RANK" = 0 ] || cd other-node; exec "$@"', "sh")
    assert "rank 1" in refused(halostream, *SMALL, SAVING, ranks=2, prefix=apart)


@pytest.mark.parametrize("name", ["run: café <1>", "long" * 60], ids=["colon", "long"])
def test_paths_that_mpi_io_would_misread(halostream, name):
    halostream("run", *until(4), f"checkpoint.directory={name}", ranks=2).expect(0)
    shutil.move(halostream.directory / name, halostream.directory / "saved")
    assert_exact(save(halostream, 10), 10)
    assert saved_steps(halostream.directory / "saved") == [4, 10]
