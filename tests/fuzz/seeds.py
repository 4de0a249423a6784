"""seeds.py TARGET FOLDER writes a fuzz target's first inputs and its dictionary."""

import io
import json
import re
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]

TYPE_CODES = "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8"


def function_calls():
    listing = (ROOT / "docs/functions.txt").read_text()
    for name, parameters in re.findall(r"^(\w+)\((.*?)\)", listing, re.MULTILINE):
        if "keepdims=" in parameters:
            yield f"{name}(x, axis=-1, keepdims=true)"
        else:
            yield f"{name}({', '.join('xyk'[: parameters.count(',') + 1])})"


def formula():
    calls = list(function_calls())
    cases = (ROOT / "tests/data/cases.jsonl").read_text().splitlines()
    texts = [json.loads(case)["formula"] for case in cases]
    texts += [f"t = {call}; t*y + diff(t, x)" for call in calls]
    texts += [
        "f(u, w) = exp(-(u/w)^2)\nr = hypot(x, y) # a comment\nif(r < k and x > 0, f(r, 2), 0)",
        "a = x - mean(x); b = sum(a*y, axis=0); b / std(y)",
        "a = x*y; a = a*a + x; diff(diff(a, x), y)",
        "shift(x*y, 1, axis=0, fill=x) + roll(shift(x, k, axis=-1), -1, axis=-1)",
        "x[int64(y) % 3] + y[0, k] + interp(k, x, x, left=0) + (x not in (1, 2.5))",
        "z = complex(x, y)**2j; mean(z).real + normal(7, int32(x), 1)",
        "merge(1.0d0, M_PI, x .and. &\n .not. y /= 2) * Piecewise((x, y < 0), (k, True))",
        "x << 3 | (y >> k) & ~0xff",
        "`net price` // 2 % θ if not 1 < x <= 1_000 else x ? 1.e5 : -y",
    ]
    words = "** // << >> <= >= == != && || axis= keepdims= diff( ,x) pi inf nan true 0x 1e308 ^-1 "
    words += "fill= left= right= [k] [0,-1] 2j .real .imag 1d0 .and. math. "
    words += "^0.5 ^2 9223372036854775807 18446744073709551615 2147483648 f(u)= f(x) ;t= \u2212 θ"
    spaced = [" and ", " or ", " not ", " if ", " in (", " else ", "\r\n", "\ufeff", "\u00a0"]
    seeds = [text.encode() + index.to_bytes(4, "little") for index, text in enumerate(texts)]
    return seeds, words.split() + spaced + calls + [call[: call.index("(") + 1] for call in calls]


def array_file(descr, shape, count, fortran_order=False, version=1):
    header = repr({"descr": descr, "fortran_order": fortran_order, "shape": shape}).encode()
    length = len(header).to_bytes(2 if version == 1 else 4, "little")
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + bytes(count * int(descr[2]))


def npy():
    seeds = [array_file(order + code, (3,), 3) for code in TYPE_CODES.split() for order in "<>"]
    seeds += [
        array_file(">f4", (2, 3, 2), 12, fortran_order=True, version=2),
        array_file("<f8", (), 1, version=3),
        array_file("|u1", (2**31, 0, 2**31), 0, fortran_order=True),
        array_file("<i2", (1,) * 32, 1),
    ]
    words = "'descr': 'fortran_order': 'shape': True False 0, 1, 2L 4294967296, 9223372036854775807"
    return seeds, words.split() + TYPE_CODES.split()


def archive(method, level=None, zip64=False):
    contents = io.BytesIO()
    with zipfile.ZipFile(contents, "w", method, compresslevel=level) as file:
        for name, descr in (("x.npy", "<f4"), ("y.npy", ">i2")):
            with file.open(name, "w", force_zip64=zip64) as member:
                member.write(array_file(descr, (2, 3), 6))
    return contents.getvalue()


def npz():
    # At level 0 a deflated member's header is plain text, which the fuzzer can change.
    ways = [(zipfile.ZIP_STORED, None), (zipfile.ZIP_DEFLATED, 0), (zipfile.ZIP_DEFLATED, 9)]
    seeds = [archive(*way) for way in ways]
    zipfile.ZIP64_LIMIT = 0  # so that small archives get the records of large ones
    seeds += [archive(*way, zip64=True) for way in ways]
    return seeds, ["PK\1\2", "PK\3\4", "PK\5\6", "PK\6\6", "PK\6\7", ".npy", *npy()[1]]


def csv():
    tables = [
        "x,y\n1,2.5\n-0,\n3e5,nan\n",
        "\ufeffA title\r\n\r\nx;y;note\r\n1.234,5;true;a\r\n7;FALSE;\r\nTotal;;\r\n",
        'x\ty\tnote\n"1,234"\t2\t"two\nlines, ""quoted"""\n9223372036854775808\t3\t5" pipe\n',
        '"x" "y"\n"1" NA 2\n"2" 3 #N/A\n',
        "# a title\n#  x     y\n  [m]   [s]\n 1.0D+03  2\n# a remark\n -3.5  null\n",
        "x,y\n1-2j,3\n4,(1e-3+infj)\n,2j\n",
        "X|net price|\r1 000|\u22122|\r+.5|1e999|\r",
    ]
    # The last bytes are: whether to lengthen the table, the columns, and the settings.
    seeds = [table.encode() + end for table in tables for end in (b"\0\0\3\0", b"\0\0\x82\x28")]
    seeds.append(tables[2].encode() + b"LL\2\0")
    words = ['""', "\r\n", "true", "inf", "-0", ",000", ".000", "e-400", "\u00a0", "\u202f", "Sum:"]
    words += ["NA", "#N/A", "None", "\n#", "D+03", "(m/s)", "   "]
    return seeds, words


def main(target, folder):
    seeds, words = {"formula": formula, "npy": npy, "npz": npz, "csv": csv}[target]()
    corpus = Path(folder, "corpus")
    corpus.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(seeds):
        (corpus / f"seed-{index}").write_bytes(seed)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words)
    Path(folder, "dictionary").write_text("".join(f'"{word}"\n' for word in escaped))


if __name__ == "__main__":
    main(*sys.argv[1:])
