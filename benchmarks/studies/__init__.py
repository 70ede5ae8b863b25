"""Each study's protocol on the nearest real data, and the speed of its methods."""
