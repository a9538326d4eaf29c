"""Benchmarks. Each module here is a suite with a function measure(bench); lib/ serves them."""
