"""Run by an environment that holds only an installed cuexpr: checks the files, and computes."""

import contextlib
import importlib.metadata
import io
import sys
from pathlib import Path

import numpy as np

import cuexpr
import cuexpr.numexpr

version, has_sleef = sys.argv[1], sys.argv[2] == "ON"
package = Path(cuexpr.__file__).resolve().parent
assert package.is_relative_to(Path(sys.prefix).resolve()), package

distribution = importlib.metadata.distribution("cuexpr")
assert distribution.version == version, distribution.version
assert [need for need in distribution.requires if "extra" not in need] == ["numpy>=2"]
folders = {file.parts[0] for file in distribution.files}
assert folders == {"cuexpr", f"cuexpr-{version}.dist-info"}, folders
assert (package / "py.typed").exists()

a, b = np.linspace(0, 1, 100_003), np.linspace(-5, 5, 100_003)
result = cuexpr.evaluate("a*sin(b) + c", {"a": a, "b": b, "c": 2.0})
np.testing.assert_allclose(result, a * np.sin(b) + 2.0, rtol=1e-14)
losses = cuexpr.Batch(["a", "a + 1"]).loss({"a": a}, a)
np.testing.assert_allclose(losses, [0, 1], atol=1e-14)

line = cuexpr.fit("k*a + c", {"a": a}, b, {"k": 1, "c": 0})
np.testing.assert_allclose(list(line.values.values()), [10, -5])

np.testing.assert_array_equal(cuexpr.numexpr.evaluate("a*b"), a * b)

if any(importlib.metadata.distributions(name="nvidia-cuda-nvrtc")):
    with contextlib.redirect_stdout(io.StringIO()) as config:
        cuexpr.show_config()
    assert f"{package.parent}/nvidia/cu13/lib/libnvrtc.so.13\n" in config.getvalue()

if has_sleef:
    # The machine that built the wheel has a SLEEF of its own, which would hide a missing one.
    mapped = Path("/proc/self/maps").read_text().split()
    assert {word for word in mapped if "libsleef" in word} == {str(package / "libsleef.so.3")}
    assert "Boost Software License" in distribution.read_text("licenses/sleef.txt")

print(f"cuexpr {version} in {package} is right")
