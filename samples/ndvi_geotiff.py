"""Takes a GeoTIFF of a red and a near-infrared band, with no-data cells, to one of vegetation.

python samples/ndvi_geotiff.py bands.tif ndvi.tif
"""

import sys

import numpy as np
import rioxarray

import cuexpr

# A cell without data is left out of the mean, and has none in the result.
GREENER_THAN_USUAL = cuexpr.Formula(
    """
    present(band) = where(band == no_data, missing, band)
    ndvi = (present(nir) - present(red)) / (present(nir) + present(red))
    ndvi - nanmean(ndvi, axis=(y, x))
    """,
    dtype="float32",
)


def main(source: str, target: str) -> None:
    with rioxarray.open_rasterio(source) as bands:
        red, nir = bands.sel(band=1, drop=True), bands.sel(band=2, drop=True)
        no_data = np.nan if bands.rio.nodata is None else bands.rio.nodata
        result = GREENER_THAN_USUAL(red=red, nir=nir, no_data=no_data)
    # The result has the bands' coordinates, and so their place on the map.
    result.rio.write_nodata(np.nan).rio.to_raster(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
