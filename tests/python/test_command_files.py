"""The command reads what NumPy writes, and NumPy reads what it writes."""

import io
import struct
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from command import Command, command_in

TYPES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]


@pytest.fixture
def cuexpr(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Command:
    monkeypatch.chdir(tmp_path)
    return command_in(tmp_path)


def npy_bytes(array: Any, version: tuple[int, int] = (1, 0)) -> bytes:
    stream = io.BytesIO()
    np.lib.format.write_array(stream, np.asanyarray(array), version)
    return stream.getvalue()


def header_of(shape: tuple[int, ...], descr: str = "<f8") -> bytes:
    stream = io.BytesIO()
    fields = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, fields)
    return stream.getvalue()


def write_archive(member: bytes, method: int = zipfile.ZIP_DEFLATED, **claims: int) -> None:
    """Writes a.npz with the one member x, about which its directory may lie."""
    with zipfile.ZipFile("a.npz", "w", method) as archive:
        archive.writestr("x.npy", member)
        for field, value in claims.items():
            setattr(archive.getinfo("x.npy"), field, value)


@pytest.mark.parametrize("code", TYPES)
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("fortran", [False, True])
def test_every_type_and_layout(cuexpr: Command, code: str, byte_order: str, fortran: bool) -> None:
    x = (np.arange(24).reshape(2, 3, 4) % 7).astype(byte_order + code)
    x = np.asfortranarray(x) if fortran else x
    Path("x.npy").write_bytes(npy_bytes(x, (1 + TYPES.index(code) % 3, 0)))
    np.savez("stored.npz", x=x)
    np.savez_compressed("deflated.npz", x=x)
    for source in ["x.npy", "stored.npz:x", "deflated.npz:x"]:
        cuexpr.output("x", f"x={source}", "-o", "out.npy")
        assert_array_equal(np.load("out.npy"), x)


def test_every_spelling_of_a_type_that_numpy_reads(cuexpr: Command) -> None:
    letters = [order + letter for order in ["", *"<>=|"] for letter in "?bBhHiIlLqQpPefd"]
    names = [name for name, kind in np.sctypeDict.items() if np.dtype(kind).str[1:] in TYPES]
    for spelling in [*letters, *names, "<f08", "()f4"]:
        values = np.array([0, 1, -2]).astype(spelling)
        Path("x.npy").write_bytes(header_of((3,), spelling) + values.tobytes())
        cuexpr.output("x", "x=x.npy", "-o", "out.npy")
        assert_array_equal(np.load("out.npy"), np.load("x.npy"), err_msg=spelling)


def test_outputs_of_different_shapes_and_types_share_an_archive(cuexpr: Command) -> None:
    x = np.asfortranarray(np.arange(6, dtype="f4").reshape(2, 3))
    np.savez("a.npz", x=x, n=np.arange(5), none=np.zeros((0, 2)))
    formula = "θ = 2*x; odd = n % 2 == 1; rows = sum(x, axis=1); top = max(n); empty = none + 1"
    cuexpr.output(formula, "-i", "a.npz", "--outputs", "θ,odd,rows,top,empty", "-o", "b.npz")
    expected = [2 * x, np.arange(5) % 2 == 1, x.sum(axis=1), np.int64(4), np.zeros((0, 2))]
    with np.load("b.npz") as results:
        assert list(results) == ["θ", "odd", "rows", "top", "empty"]
        for result, wanted in zip(results.values(), expected, strict=True):
            assert_array_equal(result, wanted, strict=True)


def test_an_archive_binds_its_members_by_name(cuexpr: Command) -> None:
    np.savez("a.npz", speed=[1, 2], e=[10, 20], unread=np.array([None], dtype=object))
    assert cuexpr.output("speed + e", "-i", "a.npz") == "11\n22\n"
    assert cuexpr.output("speed + e", "-i", "a.npz", "speed=5") == "15\n25\n"
    assert "did you mean 'speed'?" in cuexpr.error("sped + e", "-i", "a.npz")
    assert "it holds 'speed', 'e', 'unread'" in cuexpr.error("x", "x=a.npz:other")
    assert "x=a.npz:KEY" in cuexpr.error("x", "x=a.npz", status=2)
    assert "x=a.npy" in cuexpr.error("x", "-i", "a.npy", status=2)
    assert "--append needs a CSV" in cuexpr.error("e", "-i", "a.npz", "--append", status=2)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_zip64(cuexpr: Command, monkeypatch: pytest.MonkeyPatch, save: Any) -> None:
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    save("a.npz", x=[1, 2], y=[30, 40])
    assert b"PK\6\6" in Path("a.npz").read_bytes()
    assert cuexpr.output("x + y", "-i", "a.npz") == "31\n42\n"


@pytest.mark.parametrize(
    ("dtype", "name"),
    [("O", "object"), ("U3", "text"), ("i4,f4", "structured")],
)
def test_other_types_are_refused_by_name(cuexpr: Command, dtype: str, name: str) -> None:
    np.savez_compressed("a.npz", x=np.zeros(2, dtype))
    assert f"'a.npz:x': {name} arrays are not supported" in cuexpr.error("x", "-i", "a.npz")


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_damaged_archives(cuexpr: Command, method: int) -> None:
    def cause(member: bytes, **claims: int) -> str:
        write_archive(member, method, **claims)
        return cuexpr.error("x", "-i", "a.npz")

    good = npy_bytes(np.arange(100.0))
    assert "CRC does not match" in cause(good, CRC=1)
    assert "it is encrypted" in cause(good, flag_bits=1)
    assert "neither stored nor deflated" in cause(good, compress_type=zipfile.ZIP_LZMA)
    assert "truncated or damaged" in cause(good, compress_size=1 << 50)
    assert "truncated or damaged" in cause(good, header_offset=1 << 50)
    assert "it is truncated" in cause(header_of((1 << 50,)))
    assert "ends inside its header" in cause(b"\x93NUMPY\2\0" + struct.pack("<I", 1 << 31))

    write_archive(good, method)
    whole = Path("a.npz").read_bytes()
    for length in range(2, len(whole) - 22, 37):
        Path("a.npz").write_bytes(whole[:length])
        assert "truncated or damaged" in cuexpr.error("x", "-i", "a.npz")


def test_zip_bombs(cuexpr: Command) -> None:
    def cause(member: bytes, **claims: int) -> str:
        write_archive(member, **claims)
        return cuexpr.error("sum(x)", "-i", "a.npz")

    padded = header_of((1,)) + bytes(160 << 20)
    assert "holds several arrays" in cause(padded)
    assert "longer than the archive claims" in cause(padded, file_size=128 + 8)
    assert "bytes inflate to" in cause(header_of((1 << 40,)), file_size=128 + (8 << 40))
    assert "shorter than the archive claims" in cause(header_of((100,)), file_size=128 + 800)


def test_a_note_counts_results_that_are_not_finite(cuexpr: Command) -> None:
    np.save("x.npy", np.array([-1, -2, 0, 1], "f4"))
    notes = "note: 2 results are NaN and 1 is infinite\n"
    assert cuexpr.output("log(x)", "x=x.npy", notes=notes) == "nan\nnan\n-inf\n0\n"
    cuexpr.output("1/x", "x=x.npy", "-o", "y.npz", notes="note: 1 result is infinite\n")
