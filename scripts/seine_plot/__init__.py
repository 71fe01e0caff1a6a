"""The pictures of `seine plot`. They need matplotlib, and the heat map also needs SciPy."""
