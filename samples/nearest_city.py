"""Finds the nearest city to each of many places, with a formula that could come from a user."""

import numpy as np

import cuexpr

CITIES = {
    "Cairo": (30.04, 31.24),
    "Lima": (-12.05, -77.04),
    "Oslo": (59.91, 10.75),
    "Sydney": (-33.87, 151.21),
}

NEAREST = cuexpr.Formula("""
    haversine(degrees) = sin(deg2rad(degrees) / 2)^2
    across = cos(deg2rad(lat)) * cos(deg2rad(city_lat)) * haversine(lon - city_lon)
    km = 12742 * asin(sqrt(haversine(lat - city_lat) + across))
    city = argmin(km, axis=1)
    distance = min(km, axis=1)
""")


def main(places: int = 1_000_000) -> None:
    random = np.random.default_rng(1)
    city_lat, city_lon = np.array(list(CITIES.values())).T
    # A column of places against a row of cities. CuPy, PyTorch or JAX arrays would do as well.
    inputs = {
        "lat": np.rad2deg(np.arcsin(random.uniform(-1, 1, (places, 1)))),
        "lon": random.uniform(-180, 180, (places, 1)),
        "city_lat": city_lat,
        "city_lon": city_lon,
    }
    nearest = NEAREST.evaluate(inputs, outputs=["city", "distance"])

    for index, name in enumerate(CITIES):
        distances = nearest["distance"][nearest["city"] == index]
        share = distances.size / places
        print(
            f"{name} is nearest to {share:.0%} of the globe, {distances.mean():.0f} km on average"
        )


if __name__ == "__main__":
    main()
